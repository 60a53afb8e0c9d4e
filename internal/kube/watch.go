package kube

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
)

// How long a watch that has ended waits before it lists again.
var (
	watchBackoff     = backoff.Policy{First: time.Second / 4, Max: 15 * time.Second}
	forbiddenBackoff = backoff.Policy{First: time.Second, Max: 5 * time.Minute}
	optionalBackoff  = backoff.Policy{First: 30 * time.Minute, Max: 30 * time.Minute}
)

func (c *Cache) start(scope Scope, changed func(name string)) *feed {
	f := newFeed(scope, changed)
	ctx, stop := context.WithCancel(c.lifetime)
	f.stop = stop
	go c.fill(ctx, f)
	return f
}

// fill keeps a feed filled until ctx ends.
func (c *Cache) fill(ctx context.Context, f *feed) {
	defer f.settle(failing)
	// last is how the latest request went. The reflector keeps the errors of a watch to itself.
	var last error
	from := &source{client: c.client, scope: f.scope, parse: f.scope.parse, broke: f.doubt, tried: func(err error) { last = err }}
	// The reflector's own messages would repeat, on every try, what is logged below once.
	quiet := logr.Discard()
	reflector := cache.NewReflectorWithOptions(from, &Snapshot{}, f, cache.ReflectorOptions{Logger: &quiet})
	for failures := 0; ; {
		var err error
		if apierrors.IsForbidden(last) {
			err = from.probe(ctx)
		}
		if err == nil {
			last = nil
			err = reflector.ListAndWatchWithContext(logr.NewContext(ctx, quiet))
		}
		if ctx.Err() != nil {
			return
		}
		if apierrors.IsResourceExpired(err) {
			// The watch broke. Whether the server can be reached, the list will tell.
			err = nil
		}
		policy, log, instead := watchBackoff, c.log, "reading on each pass instead"
		if apierrors.IsForbidden(last) {
			err, policy = last, forbiddenBackoff
		}
		if apierrors.IsForbidden(last) && f.scope.View.Optional {
			policy, log, instead = optionalBackoff, c.log.V(1), "the status will say less"
		}
		if err == nil {
			failures = 0
		} else {
			if failures == 0 {
				log.Info("Cannot watch; "+instead, "resource", f.scope.Ref.Plural, "namespace", f.scope.Ref.Namespace, "cause", err.Error())
			}
			failures++
			f.settle(failing)
		}
		if !backoff.Sleep(ctx, policy.After(failures+1)) {
			return
		}
	}
}

// probe finds out whether a watch is allowed. A list is of no use without it, and costs the server far more.
func (s *source) probe(ctx context.Context) error {
	stream, err := s.open(ctx, metav1.ListOptions{Watch: true, ResourceVersion: anyResourceVersion})
	if err != nil {
		return err
	}
	return stream.Close()
}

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
	case s.View.Trouble != nil:
		snapshot.JSON, snapshot.trouble = nil, s.View.Trouble(text)
		snapshot.Digest = maphash.String(digestSeed, snapshot.trouble.Cause)
	}
	return snapshot, nil
}

// Await follows one object, from a version of it, until done says so. Each later version is shown to
// done, and then nil if the object goes. The job that ctx belongs to gives up its place meanwhile.
func (c *Client) Await(ctx context.Context, ref object.Ref, from *Snapshot, done func(*Snapshot) (bool, error)) error {
	uid := from.UID
	show := func(s *Snapshot) (bool, error) {
		if s != nil && s.UID != uid {
			s = nil
		}
		finished, err := done(s)
		return finished || err != nil || s == nil, err
	}
	for failures, current := 0, from; ; failures++ {
		if finished, err := show(current); finished {
			return err
		}
		if finished, err := c.watchOne(ctx, ref, current.ResourceVersion, show); finished {
			return err
		}
		// The watch has broken, or is not allowed. Reading makes up for what it has missed.
		for ; ; failures++ {
			if !backoff.Sleep(ctx, pollBackoff.After(failures+1)) {
				return ctx.Err()
			}
			live, err := c.Get(ctx, ref)
			if err == nil {
				current = live
				break
			}
			if !Transient(err) {
				return err
			}
		}
	}
}

var pollBackoff = backoff.Policy{First: time.Second / 10, Max: 2 * time.Second}

func (c *Client) watchOne(ctx context.Context, ref object.Ref, version string, show func(*Snapshot) (bool, error)) (bool, error) {
	defer pool.Waiting(ctx)()
	scope := Scope{Ref: ref, View: &View{}}
	events, err := (&source{client: c, scope: scope, parse: scope.parse}).WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: version})
	if err != nil {
		pool.Leave(ctx)
		return false, nil //nolint:nilerr // the caller reads the object instead
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		snapshot, ok := event.Object.(*Snapshot)
		if !ok {
			break
		}
		finished, err := show(snapshot)
		if !finished && event.Type == watch.Deleted {
			finished, err = show(nil)
		}
		if finished {
			return true, err
		}
	}
	return false, nil
}
