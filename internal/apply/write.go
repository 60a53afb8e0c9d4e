package apply

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// write takes one wanted object to its new version, or asks the server whether it would.
func (c *Change) write(ctx context.Context, i int, effect kube.Effect) (refusal.Extent, error) {
	if err := c.resolve(i); err != nil {
		return refusal.Create, fmt.Errorf("%s: %w", c.Wanted[i].Ref, err)
	}
	o := c.Wanted[i]
	key := o.Ref.Key()
	// The rules may take a call to a strategy, and a new object has no use for them.
	rules := sync.OnceValue(func() Rules { return c.Rules(ctx, o) })
	// What was absent is simply created: a conflict then tells if it has come since.
	var live *kube.Snapshot
	var err error
	if !c.absent[key] {
		live, err = c.Release.Read(ctx, o.Ref)
	}
	done := refusal.Nothing
	for conflicts := 0; err == nil; conflicts++ {
		switch {
		case live != nil && live.Terminating:
			done, err = c.awaitGone(ctx, o, live, effect)
		case live != nil:
			// A chart may render an object twice.
			delete(c.Created, key)
			done, err = c.update(ctx, o, live, rules(), effect)
		case c.Former.IsUnchanged(o) && c.staysMissing(key, rules()):
		case effect == kube.Store && c.wasDeletedByOthers(key) && !rules().Expires:
			done, err = refusal.Create, c.undoDeletion(ctx, o)
		default:
			done, err = refusal.Create, c.create(ctx, o, effect)
		}
		raced := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || live != nil && apierrors.IsNotFound(err) && conflicts == 0
		if !raced || conflicts == maxConflicts {
			break
		}
		live, err = c.Release.Fetch(ctx, o.Ref)
		delete(c.absent, key)
	}
	if done != refusal.Nothing && effect == kube.Store {
		c.Written = append(c.Written, key)
	}
	if err != nil {
		return done, fmt.Errorf("%s: %w", o.Ref, err)
	}
	return done, nil
}

// staysMissing reports whether a missing object, which is rendered as it was, is not to be made again.
func (c *Change) staysMissing(key object.Key, rules Rules) bool {
	return rules.Expires || rules.KeepsEdits && !c.Former.MayHaveDropped(key, c.Returning)
}

// awaitGone is for a wanted object that is being deleted. Writing to that would be lost with it.
func (c *Change) awaitGone(ctx context.Context, o inventory.Object, live *kube.Snapshot, effect kube.Effect) (refusal.Extent, error) {
	held, err := c.own(ctx, o.Ref, live)
	switch {
	case held == nil:
		return refusal.Nothing, err
	case effect == kube.DryRun:
		return refusal.Create, nil
	}
	// The cache may still show an object that has gone.
	fresh, err := c.Release.Fetch(ctx, o.Ref)
	switch {
	case err != nil:
		return refusal.Nothing, err
	case fresh != nil && fresh.Terminating:
		return refusal.Nothing, whyTerminating(fresh)
	}
	return refusal.Create, c.create(ctx, o, effect)
}

func (c *Change) create(ctx context.Context, o inventory.Object, effect kube.Effect) error {
	if effect == kube.Store {
		if err := c.prepareLeftClaims(ctx, o); err != nil {
			return err
		}
	}
	created, err := c.Release.Create(ctx, o, effect)
	if refusal.IsOfDryRun(err) {
		return nil
	}
	if err == nil && effect == kube.Store {
		c.Created[o.Ref.Key()] = created
	}
	return err
}

// wasDeletedByOthers reports whether a missing object is a deployed one that no unfinished revision can have dropped, or deleted to recreate it.
func (c *Change) wasDeletedByOthers(key object.Key) bool {
	isUnfinished := func(former inventory.Former) bool { return !former.Deployed }
	return c.Former.IsDeployed(key) && !c.Returning && !slices.ContainsFunc(c.Former, isUnfinished)
}

// undoDeletion creates a deployed object that someone has deleted.
func (c *Change) undoDeletion(ctx context.Context, o inventory.Object) error {
	_, err := c.Release.Undo(Undoing{Edit: history.Edit{Cause: c.cause(), Ref: o.Ref}}, func() (*kube.Snapshot, error) {
		err := c.create(ctx, o, kube.Store)
		return c.Created[o.Ref.Key()], err
	})
	return err
}

// resolve looks again for a kind that was not served. An earlier object may have defined it.
func (c *Change) resolve(i int) error {
	if c.Wanted[i].Ref.Served() {
		return nil
	}
	if _, err := c.Release.Cluster.Discovery.Resource(c.Wanted[i].Ref.GroupVersionKind); err != nil {
		return err
	}
	placed, err := c.Release.Placer().Place([]*unstructured.Unstructured{c.Wanted[i].Rendered()}, release.Data{})
	if err == nil {
		c.Wanted[i] = placed[0]
		delete(c.absent, placed[0].Ref.Key())
	}
	return err
}

// update merges the old, the new and the live version by the cluster's schema, and writes once. Helm's
// own patch cannot keep ignored fields, and fails on a port with two protocols.
func (c *Change) update(ctx context.Context, o inventory.Object, live *kube.Snapshot, rules Rules, effect kube.Effect) (refusal.Extent, error) {
	r := c.Release
	held, err := c.own(ctx, o.Ref, live)
	if held == nil {
		return refusal.Nothing, err
	}
	if config.HoldOf(live.Annotations, o.Body.GetAnnotations(), rules.MaxHold, time.Now()).IsActive() {
		rules.KeepsEdits = true
	}
	if !rules.KeepsEdits && !c.Force && c.Former.IsUnchanged(o) && r.isMarked(o, held) {
		// The check that follows puts right whatever differs, by the object's own strategy.
		return refusal.Nothing, nil
	}
	pair, err := r.Pair(ctx, o.Ref, o.Body.Object, live, rules.Sharing)
	if err != nil {
		return refusal.Nothing, err
	}
	transition := c.transitionOf(o, held, rules)
	var refused map[string]any
	var cause error
	for version := range pair.Upgrades(transition) {
		c.markVersion(version, o, held)
		if jsonvalue.Equal(version, pair.View.Live) {
			return refusal.Nothing, nil
		}
		written, err := c.send(ctx, c.undoing(pair, transition, version, rules), effect)
		if cause == nil || err == nil {
			c.noteUpdate(o, pair, transition, version, written)
		}
		if !refusal.Of(err).IsAboutContent() {
			return refusal.ExtentOf(version, pair.View.Live), err
		}
		if cause == nil {
			refused = version
			cause = err
		}
		// The next versions take a refused difference for drift, and leave it. With no record of the size, a larger one is rather a request to grow.
		if c.isUnrecorded(held) && c.resizingOf(pair, refused) != nil {
			break
		}
	}
	update := refusedUpdate{object: o, held: held, pair: pair, version: refused, cause: cause}
	replacement := c.undoing(pair, transition, pair.Replacement(transition, refused), rules)
	return refusal.Create, c.replace(ctx, update, replacement, rules.Recreate, effect)
}

// isUnrecorded reports whether the release has written an object that no deployed revision lists. One that is being adopted is not such.
func (c *Change) isUnrecorded(held *Held) bool {
	return !c.Former.IsDeployed(held.ref.Key()) && !c.Returning && c.Release.Owner.Judge(held.marks).Standing == object.Own
}

// send updates an object, or asks the server whether it would. It returns nil for a dry run that cannot be made.
func (c *Change) send(ctx context.Context, next Undoing, effect kube.Effect) (*kube.Snapshot, error) {
	r := c.Release
	update := func() (*kube.Snapshot, error) { return r.Client.Update(ctx, next.Ref, next.Restored, effect) }
	if effect == kube.Store {
		written, err := r.Undo(next, update)
		return r.remember(next.Ref, written, err)
	}
	stored, err := update()
	if refusal.IsOfDryRun(err) {
		return nil, nil
	}
	return stored, err
}

func (c *Change) transitionOf(o inventory.Object, held *Held, rules Rules) object.Transition {
	transition := c.Former.Transition(o, c.Force, c.Returning)
	// An object that is being adopted has no edits: it has never been as the chart says.
	transition.KeepsEdits = rules.KeepsEdits && (c.Former.IsDeployed(o.Ref.Key()) || c.Release.Owner.Judge(held.marks).Standing == object.Own)
	if transition.KeepsEdits && c.Returning && len(transition.Before) == 0 {
		// The failed revision has not written it, so there is nothing to take back.
		transition.Before = []map[string]any{o.Body.Object}
	}
	return transition
}

// markVersion gives the next version of a held object its owner references, and the marks that its fate will go by.
func (c *Change) markVersion(version map[string]any, o inventory.Object, held *Held) {
	version["metadata"] = jsonvalue.Clone(version["metadata"])
	marked := &unstructured.Unstructured{Object: version}
	owners, _ := c.Release.references(o, held)
	marked.SetOwnerReferences(nilIfEmpty(owners))
	object.ClearRetained(marked)
	// The operator finds its objects by these, so they are written even where edits are kept.
	fields.Copy(version, object.MarkPaths, o.Body.Object, nil)
	owner := c.Release.Owner
	isNew := owner.Judge(held.marks).Standing == object.Unmarked || !owner.IsNamedBy(held.marks) && !c.Former.IsDeployed(o.Ref.Key())
	if object.IsData(o.Ref.GroupKind()) && isNew || object.IsAdopted(held.marks) {
		object.Annotate(marked, object.AdoptedAnnotation, "true")
	}
}

func nilIfEmpty[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}
