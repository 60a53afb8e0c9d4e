package kube

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/internal/backoff"
)

// How long a watch that has ended waits before it lists again.
var (
	watchBackoff = backoff.Policy{First: time.Second / 4, Max: 15 * time.Second}
	// Writes wait for the list of a guarded watch.
	guardedBackoff   = backoff.Policy{First: time.Second / 10, Max: 2 * time.Second}
	forbiddenBackoff = backoff.Policy{First: time.Second, Max: 5 * time.Minute}
	optionalBackoff  = backoff.Policy{First: 30 * time.Minute, Max: 30 * time.Minute}
)

func (c *Cache) start(scope Scope, changed func(name string)) *watchCache {
	w := newWatchCache(scope, changed)
	ctx, stop := context.WithCancel(c.lifetime)
	w.stop = stop
	go c.fill(ctx, w)
	return w
}

// fill keeps a watch cache filled until ctx ends.
func (c *Cache) fill(ctx context.Context, w *watchCache) {
	defer w.settle(failing)
	from := &source{client: c.client, scope: w.scope, parse: w.scope.parse, broke: w.invalidate}
	from.reflect(ctx, &Snapshot{}, w, func(err error, isFirst bool) {
		log, instead := c.log, "reading on each reconcile instead"
		if apierrors.IsForbidden(err) && w.scope.View.Optional {
			log, instead = c.log.V(1), "the status will say less"
		}
		if isFirst {
			log.Info("Cannot watch; "+instead, "resource", w.scope.Ref.Plural, "namespace", w.scope.Ref.Namespace, "cause", err.Error())
		}
		w.settle(failing)
	})
}

// reflect keeps a store filled until ctx ends. It reports each failure, and whether that is the first in a row.
func (s *source) reflect(ctx context.Context, example runtime.Object, store cache.ReflectorStore, failed func(err error, isFirst bool)) {
	if s.scope.View.Guarded {
		s.guard = &watchGuard{guard: s.client.guard, plural: s.scope.Ref.Plural}
		defer s.guard.close()
	}
	// The reflector's own messages would repeat on every try.
	quiet := logr.Discard()
	reflector := cache.NewReflectorWithOptions(s, example, store, cache.ReflectorOptions{Logger: &quiet})
	var err error
	var streak failureStreak
	for {
		err = s.listAndWatch(logr.NewContext(ctx, quiet), reflector, isBarred(err))
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			failed(err, streak.length == 0)
		}
		streak = streak.after(s.scope.View, err)
		if !backoff.Sleep(ctx, streak.delay()) {
			return
		}
	}
}

// failureStreak counts the failures in a row that have the same back-off.
// Otherwise an outage would make the first refusal after it wait as long as the hundredth.
type failureStreak struct {
	policy backoff.Policy
	length int
}

func (f failureStreak) after(view *View, err error) failureStreak {
	policy := view.backoffAfter(err)
	switch {
	case err == nil:
		return failureStreak{policy, 0}
	case policy != f.policy:
		return failureStreak{policy, 1}
	}
	return failureStreak{policy, f.length + 1}
}

func (f failureStreak) delay() time.Duration {
	return f.policy.After(f.length + 1)
}

// listAndWatch runs a reflector until its watch ends. It returns nil if that has only broken: whether the server can be reached, the next list will tell.
func (s *source) listAndWatch(ctx context.Context, reflector *cache.Reflector, wasBarred bool) error {
	if wasBarred {
		if err := s.probe(ctx); err != nil {
			return err
		}
	}
	err := reflector.ListAndWatchWithContext(ctx)
	switch {
	case ctx.Err() != nil:
		// A cancelled reflector does not wait for its list, which may still be writing lastError.
		return ctx.Err()
	case isBarred(s.lastError):
		// The reflector keeps the errors of a watch to itself.
		return s.lastError
	case apierrors.IsResourceExpired(err):
		return nil
	}
	return err
}

func (v *View) backoffAfter(err error) backoff.Policy {
	switch {
	case apierrors.IsForbidden(err) && v.Optional:
		return optionalBackoff
	case isBarred(err):
		return forbiddenBackoff
	case v.Guarded && !isRefusal(err):
		return guardedBackoff
	}
	return watchBackoff
}

// isBarred reports whether a watch is not allowed, or not possible: some kinds have none.
func isBarred(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}

// probe finds out whether a watch is allowed. A list is of no use without it, and costs the server far more.
func (s *source) probe(ctx context.Context) error {
	stream, err := s.open(ctx, metav1.ListOptions{Watch: true, ResourceVersion: "0"})
	if err != nil {
		return err
	}
	return stream.Close()
}

// digestSeed is for the digests that a [View] puts in place of an object's own.
var digestSeed = maphash.MakeSeed()

// parse makes the snapshot to cache of an object that the scope's watch or list sent.
func (s Scope) parse(text []byte) (runtime.Object, error) {
	snapshot, err := parseSnapshot(s.Ref.Resource, text)
	switch {
	case err != nil:
		return nil, err
	case s.View.MetadataOnly:
		snapshot.JSON, snapshot.Digest = nil, maphash.String(digestSeed, snapshot.ResourceVersion)
	case s.View.Summarize != nil:
		snapshot.JSON, snapshot.Digest = nil, s.View.Summarize(text)
	case s.View.Reason != nil:
		snapshot.JSON, snapshot.Reason = nil, s.View.Reason(text)
		snapshot.Digest = maphash.Comparable(digestSeed, snapshot.Reason)
	}
	return snapshot, nil
}
