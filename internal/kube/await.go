package kube

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/object"
)

// ErrTimedOut means that an object was read after a deadline, and was not yet as it was to be.
var ErrTimedOut = errors.New("timed out")

// Await follows one object, from a version that has just been read, until done says so. Each version is shown to done,
// and then nil if the object goes. It yields meanwhile. The deadline moves on by any time in which the server cannot be read.
func (c *Client) Await(ctx context.Context, ref object.Ref, from *Snapshot, deadline time.Time, done func(*Snapshot) (bool, error)) error {
	show := func(s *Snapshot) (bool, error) {
		if s != nil && s.UID != from.UID {
			s = nil
		}
		finished, err := done(s)
		return finished || err != nil || s == nil, err
	}
	for tries, current := 1, from; ; tries++ {
		if finished, err := show(current); finished {
			return err
		}
		if !time.Now().Before(deadline) {
			return ErrTimedOut
		}
		if finished, err := c.watchOne(ctx, ref, current.ResourceVersion, deadline, show); finished {
			return err
		}
		// The watch has ended, or is not allowed. Reading makes up for what it has missed.
		live, outage, err := c.poll(ctx, ref, min(pollBackoff.After(tries), time.Until(deadline)))
		if err != nil {
			return err
		}
		current = live
		deadline = deadline.Add(outage)
	}
}

// poll reads an object after a pause, and again until the server answers. It returns for how long that did not.
func (c *Client) poll(ctx context.Context, ref object.Ref, pause time.Duration) (_ *Snapshot, outage time.Duration, _ error) {
	began := time.Now()
	for failures := 1; backoff.Sleep(ctx, pause) && ctx.Err() == nil; failures++ {
		live, err := c.Get(ctx, ref)
		if !Transient(err) {
			return live, outage, err
		}
		pause = pollBackoff.After(failures)
		outage = time.Since(began) + pause
	}
	return nil, 0, ctx.Err()
}

var pollBackoff = backoff.Policy{First: time.Second / 10, Max: 2 * time.Second}

func (c *Client) watchOne(ctx context.Context, ref object.Ref, version string, deadline time.Time, show func(*Snapshot) (bool, error)) (bool, error) {
	defer c.yielder.IfSlow()()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	scope := Scope{Ref: ref, View: &View{}}
	events, err := (&source{client: c, scope: scope, parse: scope.parse}).WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: version})
	if err != nil {
		c.yielder.Yield()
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
