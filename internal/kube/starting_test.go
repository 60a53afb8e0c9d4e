package kube

import (
	"errors"
	"net"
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
		// These say how long ago each was.
		unanswered, unready, started time.Duration
		readyz                       error
		want                         bool
	}{
		"it has long been ready":             {time.Hour, time.Hour, time.Hour, nil, false},
		"it is not ready":                    {time.Hour, time.Hour, time.Hour, apierrors.NewInternalError(errors.New("not ready")), true},
		"it has only just become ready":      {time.Hour, 4 * time.Second, time.Hour, nil, true},
		"the five seconds are not over":      {20 * time.Second, 10 * time.Second, 4 * time.Second, nil, true},
		"the five seconds are over":          {20 * time.Second, 10 * time.Second, 6 * time.Second, nil, false},
		"it has only just come back":         {time.Second, time.Hour, time.Hour, nil, true},
		"it may have only just become ready": {20 * time.Second, time.Hour, time.Hour, nil, true},
		"also if it has said no before":      {20 * time.Second, 8 * time.Second, time.Hour, nil, true},
		"it has gone down a second time":     {10 * time.Second, 40 * time.Second, 30 * time.Second, nil, true},
		"the outage is long past":            {2 * time.Minute, time.Hour, time.Hour, nil, false},
		"it refuses /readyz as it starts":    {20 * time.Second, time.Hour, time.Hour, forbidden(""), true},
		"it always refuses /readyz":          {time.Hour, time.Hour, time.Hour, forbidden(""), false},
	} {
		state := serverState{unanswered: now.Add(-c.unanswered), unready: now.Add(-c.unready), started: now.Add(-c.started)}
		if got := state.noteReadiness(c.readyz, now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhichErrorsComeFromAServerThatIsUp(t *testing.T) {
	plain := func(code int) error {
		return apierrors.NewGenericServerResponse(code, "get", schema.GroupResource{}, "", "text", 0, true)
	}
	for name, c := range map[string]struct {
		err                 error
		unanswered, refusal bool
	}{
		"no connection":               {&net.OpError{Op: "dial", Err: errors.New("refused")}, true, false},
		"a bad gateway":               {plain(502), true, false},
		"a proxy's own failure":       {plain(500), true, false},
		"a gateway's time-out":        {plain(504), true, false},
		"an aggregated API is down":   {plain(503), false, false},
		"a kind is gone":              {plain(404), false, true},
		"a conversion webhook fails":  {apierrors.NewInternalError(errors.New("conversion failed")), false, true},
		"the role does not allow it":  {forbidden(""), false, true},
		"the server is only starting": {errStarting, false, false},
	} {
		if unanswered, refusal := isUnanswered(c.err), isRefusal(c.err); unanswered != c.unanswered || refusal != c.refusal {
			t.Errorf("%s: unanswered is %t, and refusal %t", name, unanswered, refusal)
		}
	}
}

func TestAnOutageDoesNotLengthenTheWaitAfterARefusal(t *testing.T) {
	var streak failureStreak
	fail := func(err error, times int) time.Duration {
		for range times {
			streak = streak.after(&View{}, err)
		}
		return streak.delay()
	}
	fail(ErrUnreachable, 20)
	if delay := fail(forbidden(""), 1); delay > 5*time.Second {
		t.Errorf("the first refusal waits %s", delay)
	}
	if delay := fail(forbidden(""), 20); delay < time.Minute {
		t.Errorf("lasting refusals wait only %s", delay)
	}
}
