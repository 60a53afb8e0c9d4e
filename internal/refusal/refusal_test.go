package refusal

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOf(t *testing.T) {
	const invalid, forbidden = metav1.StatusReasonInvalid, metav1.StatusReasonForbidden
	for _, c := range []struct {
		reason  metav1.StatusReason
		message string
		want    Reason
	}{
		{invalid, "spec.selector: field is immutable", Invalid},
		{invalid, "ValidatingAdmissionPolicy 'freeze' with binding 'b' denied request: no changes in December", Denied},
		{invalid, "ValidatingAdmissionPolicy 'immutable-infra' with binding 'b' denied request: not today", Denied},
		{metav1.StatusReasonBadRequest, `admission webhook "db.test" denied the request: spec.engine is Immutable`, DeniedAsImmutable},
		{forbidden, "exceeded quota: services", NoRoom},
		{invalid, "nodePort: provided port is already allocated", NoRoom},
		{forbidden, `User "tenant" cannot create resource "roles"`, Forbidden},
		{metav1.StatusReasonNotFound, `namespaces "later" not found`, Absent},
		{metav1.StatusReasonInternalError, `failed calling webhook "db.test"`, WebhookDown},
		{metav1.StatusReasonConflict, "the object has been modified", NotRefused},
	} {
		err := fmt.Errorf("writing: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Reason: c.reason, Message: c.message}})
		if got := Of(err); got != c.want {
			t.Errorf("%s: got %d, want %d", c.message, got, c.want)
		}
	}
	if got := Of(errors.New("a proxy denied the request")); got != NotRefused {
		t.Errorf("an error that is not the server's is the refusal %d", got)
	}
}
