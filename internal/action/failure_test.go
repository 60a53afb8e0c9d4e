package action

import (
	"context"
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/helm"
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
		{"a webhook that is down", apierrors.NewInternalError(errors.New("failed calling webhook")), release.Refused},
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

func TestFailureOf(t *testing.T) {
	down := apierrors.NewServiceUnavailable("down")
	blockers := []release.Blocker{{Ref: configMap("a").Ref}}
	tests := []struct {
		name     string
		err      error
		harmless bool
		attempts int
		want     release.Failure
	}{
		{"a second transient error after a write", down, false, 1, release.Failure{Cause: release.Transient}},
		{"a third is a refusal", down, false, 2, release.Failure{Cause: release.Refused}},
		{"with no write it stays transient", down, true, 9, release.Failure{Cause: release.Transient, Harmless: true}},
		{"blockers are kept", &refusal.BlockedError{Err: errForbidden, Blockers: blockers}, false, 9, release.Failure{Cause: release.Invalid, Blockers: blockers}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			expect(t, failureOf(test.err, test.harmless, test.attempts), test.want)
		})
	}
}
