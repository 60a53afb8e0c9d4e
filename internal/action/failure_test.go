package action

import (
	"context"
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

func TestCauseOf(t *testing.T) {
	tests := []struct {
		name string
		err  error
		want release.Cause
	}{
		{"a render past its limit", &render.LimitError{}, release.LimitExceeded},
		{"a server that is down", apierrors.NewServiceUnavailable("down"), release.Transient},
		{"throttling", apierrors.NewTooManyRequests("later", 1), release.Transient},
		{"a shutdown", context.Canceled, release.Transient},
		{"a webhook that is down", apierrors.NewInternalError(errors.New("failed calling webhook")), release.Transient},
		{"a conflict", apierrors.NewConflict(schema.GroupResource{}, "quota", errors.New("modified")), release.Transient},
		{"admission's conflict", apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("a webhook denied the request")), release.Transient},
		{"a pause", kube.ErrInterrupted, release.Transient},
		{"a denial with the code 500", apierrors.NewInternalError(errors.New("a webhook denied the request")), release.Refused},
		{"a full quota", apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("exceeded quota")), release.Refused},
		{"a hook past its time-out", kube.ErrTimedOut, release.Refused},
		{"two errors to wait out", errors.Join(apierrors.NewServiceUnavailable("down"), kube.ErrUnreachable), release.Transient},
		{"a wait and a refusal", errors.Join(apierrors.NewServiceUnavailable("down"), errForbidden), release.Refused},
		{"a refusal at a shutdown", errors.Join(errForbidden, context.Canceled), release.Transient},
		{"a broken template", &render.ChartError{}, release.Invalid},
		{"a broken manifest", &refusal.InvalidError{Err: errors.New("bad")}, release.Invalid},
		{"a record that is too large", helm.ErrTooLarge, release.Invalid},
		{"an object outside the namespace", object.ErrConfined, release.Invalid},
		{"an object that the server finds invalid", apierrors.NewBadRequest("bad"), release.Invalid},
		{"a live object in the way", &refusal.BlockedError{Err: errors.New("taken"), Blockers: []release.Blocker{{}}}, release.Invalid},
		{"a block with no object to watch", &refusal.BlockedError{Err: errors.New("taken")}, release.Refused},
		{"a missing permission", errForbidden, release.Refused},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			expect(t, causeOf(fmt.Errorf("wrapped: %w", test.err)), test.want)
		})
	}
}
