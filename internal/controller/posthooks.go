package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/status"
)

// postHooks are the Go hooks that have failed after the last release, and are still to be tried again.
type postHooks struct {
	// failed has their errors by their indexes. It is nil until a job, or the stored status, has told of them.
	failed map[int]error
	tries  int
	next   time.Time
}

// afterRelease reports the hooks that have failed and, if the release is settled, runs what follows it. It returns when to try a hook again.
func (in *instance) afterRelease(ctx context.Context, s *situation, settled bool) (time.Time, error) {
	switch err := in.retryPostHooks(ctx, s, settled); {
	case err != nil, !settled:
		return time.Time{}, err
	case len(in.postHooks.failed) > 0:
		return in.postHooks.next, nil
	}
	return time.Time{}, in.extend(ctx, s, After)
}

func (in *instance) retryPostHooks(ctx context.Context, s *situation, settled bool) error {
	p, helm := &in.postHooks, &in.kind.operator.options.Helm
	reported := status.FailedStage(s.resource) == string(postHook)
	if p.failed == nil && !reported || !settled && (p.failed == nil || p.tries > 0) {
		return nil
	}
	// After a restart, nothing says which of them had failed.
	if p.failed == nil || len(p.failed) > 0 && p.tries > 0 && !s.now.Before(p.next) {
		records, err := in.tools.store.Read(ctx)
		if err != nil || records.Deployed == nil {
			return err
		}
		err = in.call(ctx, func(context.Context) error {
			p.failed = helm.After(in.reporter.log, s.resource, records.Deployed, slices.Collect(maps.Keys(p.failed)))
			return nil
		})
		if err != nil {
			return err
		}
	}
	var failure error
	for _, i := range slices.Sorted(maps.Keys(p.failed)) {
		failure = errors.Join(failure, fmt.Errorf("post hook %d: %w", i+1, p.failed[i]))
	}
	if failure != nil && !s.now.Before(p.next) {
		p.tries++
		p.next = s.now.Add(postHookBackoff.After(p.tries))
		in.reporter.Log("A hook after the release failed", failure)
	}
	if failure == nil && !reported {
		return nil
	}
	return in.noteStage(ctx, s, postHook, failure, func(*status.Status) {})
}

var postHookBackoff = backoff.Policy{First: time.Second, Max: 5 * time.Minute}
