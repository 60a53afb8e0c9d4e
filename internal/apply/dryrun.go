package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// DryRun dry-runs every write, and returns what the server refuses. It skips what the
// change itself may put right, and what the hooks that run next may; those objects are tried
// again by [Change.DryRunAgain].
func (c *Change) DryRun(ctx context.Context, hooksAhead []inventory.Object) error {
	c.unverified = make([]int, len(c.Wanted))
	for i := range c.unverified {
		c.unverified[i] = i
	}
	return c.dryRun(ctx, hooksAhead)
}

// DryRunHooks returns what validation refuses of the hooks that the change will run. Any other
// refusal may well end before the hook runs.
func (c *Change) DryRunHooks(ctx context.Context, hooks []inventory.Object) error {
	for _, hook := range hooks {
		if !hook.Ref.Served() {
			continue
		}
		_, err := c.Release.Create(ctx, hook, kube.DryRun)
		redefined := slices.ContainsFunc(slices.Concat(c.Wanted, hooks), func(other inventory.Object) bool {
			return refusal.MayEndByWrite(other, refusal.Create, hook, err)
		})
		if refusal.Of(err) == refusal.Invalid && !refusal.IsOfDryRun(err) && !redefined {
			return fmt.Errorf("the hook %s: %w", hook.Ref, err)
		}
	}
	return nil
}

// DryRunAgain judges, once the hooks have run, what they might have put right.
func (c *Change) DryRunAgain(ctx context.Context) error {
	if len(c.unverified) == 0 {
		return nil
	}
	for _, i := range c.unverified {
		delete(c.absent, c.Wanted[i].Ref.Key())
	}
	// The cache may not show yet what a hook has done.
	cached := c.Release
	uncached := *cached
	uncached.Uncached = true
	c.Release = &uncached
	defer func() { c.Release = cached }()
	return c.dryRun(ctx, nil)
}

func (c *Change) dryRun(ctx context.Context, hooksAhead []inventory.Object) error {
	refusals := map[int]error{}
	writes := map[int]refusal.Extent{}
	maps.Copy(writes, c.writes)
	for _, i := range c.unverified {
		writes[i], refusals[i] = c.write(ctx, i, kube.DryRun)
		if err := refusals[i]; err != nil && refusal.Of(err) == refusal.NotRefused {
			return err
		}
	}
	c.writes = writes
	var failures []error
	blocked := &refusal.BlockedError{}
	c.unverified = slices.DeleteFunc(c.unverified, func(i int) bool {
		err := refusals[i]
		if err == nil || c.mayEndByItself(i, err) {
			return true
		}
		if refusal.MayEndByHooks(c.Wanted[i], err, hooksAhead) {
			return false
		}
		if one, ok := errors.AsType[*refusal.BlockedError](err); ok && len(blocked.Blockers) < maxBlockers {
			blocked.Blockers = append(blocked.Blockers, one.Blockers...)
		}
		failures = append(failures, err)
		return true
	})
	if len(failures) == 0 {
		return nil
	}
	if len(failures) > maxBlockers && !waiting.Helps(errors.Join(failures...)) {
		failures = append(failures[:maxBlockers], fmt.Errorf("and %d more objects", len(failures)-maxBlockers))
	}
	blocked.Err = errors.Join(failures...)
	return blocked
}

// mayEndByItself reports whether a refusal may end once the change's other objects are written, or its dropped objects deleted.
func (c *Change) mayEndByItself(i int, cause error) bool {
	refused := c.Wanted[i]
	reason := refusal.Of(cause)
	for j, other := range c.Wanted {
		// Without a dry run, any object may be new.
		extent, known := c.writes[j]
		if !known {
			extent = refusal.Create
		}
		_, isCRD := object.Defines(other.Body)
		if j == i || reason == refusal.Invalid && !isCRD {
			continue
		}
		if refusal.MayEndByWrite(other, extent, refused, cause) || reason == refusal.Denied && c.isMove(other, refused) {
			return true
		}
	}
	if slices.ContainsFunc(c.CRDsAhead, func(crd inventory.Object) bool { return refusal.MayEndByWrite(crd, refusal.Create, refused, cause) }) {
		return true
	}
	return reason != refusal.Invalid && slices.ContainsFunc(c.Former.Dropped(c.wantedAndHooks()), func(dropped inventory.Former) bool {
		return dropped.IsMade() && refusal.MayEndByDeletion(dropped.Object, refused, cause)
	})
}

// isMove reports whether something moves between two wanted objects of one kind.
func (c *Change) isMove(from, to inventory.Object) bool {
	editOf := func(o inventory.Object) refusal.Edit {
		edit := refusal.Edit{After: o.Body.Object}
		if versions := c.Former.Of(o.Ref.Key()); len(versions) > 0 {
			edit.Before = versions[0].Object.Body.Object
		}
		return edit
	}
	return from.Ref.GroupKind() == to.Ref.GroupKind() && refusal.IsMove(editOf(from), editOf(to))
}
