package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A server that is starting answers 401 or 403 until its caches of accounts and roles are filled.
// This file tells those answers from real refusals.

// errStarting stands in for such an answer. It is [Transient].
var errStarting = errors.New("the API server is starting")

// longestStart is how long after an outage a server may refuse even the question whether it is ready.
const longestStart = time.Minute

// serverState is when the server was last found wanting. All clients on a connection share it.
type serverState struct {
	mu sync.Mutex
	// unanswered is the last time that a request got no answer or a watch was cut off, and unready the last time that /readyz said no.
	unanswered, unready time.Time
	// started is when /readyz first said yes after either of those.
	started time.Time
}

// byAuthorizer matches the message of an authorizer's 403, and not those of admission or of a quota.
var byAuthorizer = regexp.MustCompile(`forbidden: User "[^"]*" cannot `)

func isAuthRefusal(err error) bool {
	return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) && byAuthorizer.MatchString(err.Error())
}

// unlessStarting returns a request's error or, if that only comes of the server's starting, one that is [Transient].
func (c *Client) unlessStarting(ctx context.Context, err error) error {
	c.noteIfUnanswered(ctx, err)
	if !isAuthRefusal(err) {
		return err
	}
	readiness := do(ctx, c.rest.Get().AbsPath("/readyz")).Error()
	if c.server.noteReadiness(readiness, time.Now()) {
		return fmt.Errorf("%w: %s", errStarting, err.Error())
	}
	return err
}

// noteIfUnanswered takes the outcome of any request. At rest, only the watches notice that the server is down.
func (c *Client) noteIfUnanswered(ctx context.Context, err error) {
	if isUnanswered(err) && ctx.Err() == nil {
		c.server.noteUnanswered(time.Now())
	}
}

// isUnanswered reports whether a request has not got to the API server. A proxy or a load balancer may have answered in its place.
// A proxy's answer is a 5xx with no Status in its body. A 503 does not count: the server itself sends that for an aggregated API that is down.
func isUnanswered(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.ErrStatus.Code
		return code >= http.StatusInternalServerError && code != http.StatusServiceUnavailable && apierrors.IsUnexpectedServerError(err)
	}
	_, failed := errors.AsType[net.Error](err)
	return failed
}

func (s *serverState) noteUnanswered(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unanswered = now
}

// noteReadiness takes the outcome of a request for /readyz. It reports whether the server is starting, or has only just started.
func (s *serverState) noteReadiness(outcome error, now time.Time) (starting bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isRecent := func(t time.Time) bool { return now.Sub(t) <= longestStart }
	// A cluster may keep /readyz from its users for good, so a refusal means no only after an outage.
	if outcome != nil && (Transient(outcome) || isRecent(s.unanswered)) {
		s.unready = now
		return true
	}
	// The server may have become ready only between its refusal and this answer.
	leavesDoubt := func(t time.Time) bool { return isRecent(t) && t.After(s.started) }
	if leavesDoubt(s.unanswered) || leavesDoubt(s.unready) {
		s.started = now
	}
	return now.Sub(s.started) <= refusalGrace
}
