package kube

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func forbidden(message string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: "jobs"}, "migrate", errors.New(message))
}

func TestWhichRefusalsAStartingServerGives(t *testing.T) {
	for err, want := range map[error]bool{
		apierrors.NewUnauthorized("Unauthorized"):         true,
		forbidden(`User "op" cannot get resource "jobs"`): true,
		forbidden("exceeded quota: small"):                false,
		forbidden("a webhook denied the request: no"):     false,
	} {
		if got := isAuthRefusal(err); got != want {
			t.Errorf("%v: got %t", err, got)
		}
	}
}

func TestWhenAServerCountsAsStarting(t *testing.T) {
	now := time.Unix(100000, 0)
	for name, c := range map[string]struct {
		unanswered, unready time.Duration
		readyz              error
		want                bool
	}{
		"it has long been ready":          {time.Hour, time.Hour, nil, false},
		"it is not ready":                 {time.Hour, time.Hour, apierrors.NewInternalError(errors.New("not ready")), true},
		"it has only just become ready":   {time.Hour, 4 * time.Second, nil, true},
		"the five seconds are over":       {10 * time.Second, 6 * time.Second, nil, false},
		"it has only just come back":      {time.Second, time.Hour, nil, true},
		"it refuses /readyz as it starts": {20 * time.Second, time.Hour, forbidden(""), true},
		"it always refuses /readyz":       {time.Hour, time.Hour, forbidden(""), false},
	} {
		state := serverState{unanswered: now.Add(-c.unanswered), unready: now.Add(-c.unready)}
		if got := state.noteReadiness(c.readyz, now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
