package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// DryRun dry-runs every write, and returns what the server refuses. It passes over what the
// change itself may put right, and what the hooks that run next may; those objects are tried
// again by [Change.DryRunAgain].
func (c *Change) DryRun(ctx context.Context, hooksAhead []Object) error {
	c.doubtful = make([]int, len(c.Wanted))
	for i := range c.doubtful {
		c.doubtful[i] = i
	}
	return c.dryRun(ctx, hooksAhead)
}

// DryRunHooks returns what validation refuses of the hooks that the change will run. Any other
// refusal may well end before a hook's turn comes.
func (c *Change) DryRunHooks(ctx context.Context, hooks []Object) error {
	for _, hook := range hooks {
		if !hook.Ref.Served() {
			continue
		}
		_, err := c.Release.Create(ctx, hook, kube.DryRun)
		redefined := slices.ContainsFunc(slices.Concat(c.Wanted, hooks), func(other Object) bool { return helps(other, create, hook, err) })
		if RefusalOf(err) == Invalid && !redefined {
			return fmt.Errorf("the hook %s: %w", hook.Ref, err)
		}
	}
	return nil
}

// DryRunAgain judges, once the hooks have run, what they might have put right.
func (c *Change) DryRunAgain(ctx context.Context) error {
	for _, i := range c.doubtful {
		delete(c.absent, c.Wanted[i].Ref.Key())
	}
	// The cache may not show yet what a hook has done.
	cached, uncached := c.Release, *c.Release
	c.Release, uncached.Uncached = &uncached, true
	defer func() { c.Release = cached }()
	return c.dryRun(ctx, nil)
}

func (c *Change) dryRun(ctx context.Context, hooksAhead []Object) error {
	refusals, writes := map[int]error{}, map[int]write{}
	maps.Copy(writes, c.writes)
	for _, i := range c.doubtful {
		writes[i], refusals[i] = c.write(ctx, i, kube.DryRun)
		if err := refusals[i]; err != nil && RefusalOf(err) == NotRefused {
			return err
		}
	}
	c.writes = writes
	var failures []error
	blocked := &BlockedError{}
	c.doubtful = slices.DeleteFunc(c.doubtful, func(i int) bool {
		err := refusals[i]
		if err == nil || c.helpedByItself(i, err) {
			return true
		}
		if helpedByHooks(c.Wanted[i], err, hooksAhead) {
			return false
		}
		if one, ok := errors.AsType[*BlockedError](err); ok && len(blocked.Blockers) < maxBlockers {
			blocked.Blockers = append(blocked.Blockers, one.Blockers...)
		}
		failures = append(failures, err)
		return true
	})
	if len(failures) == 0 {
		return nil
	}
	blocked.Err = errors.Join(failures...)
	return blocked
}

// helpedByItself reports whether a refusal may end once the change's other objects are written, or its leftovers deleted.
func (c *Change) helpedByItself(i int, refusal error) bool {
	refused := c.Wanted[i]
	for j, other := range c.Wanted {
		// Without a rehearsal, any object may be new.
		extent, known := c.writes[j]
		if !known {
			extent = create
		}
		if j != i && helps(other, extent, refused, refusal) {
			return true
		}
	}
	if slices.ContainsFunc(c.CRDsAhead, func(crd Object) bool { return helps(crd, create, refused, refusal) }) {
		return true
	}
	return slices.ContainsFunc(c.dropped(), func(dropped Former) bool {
		return dropped.IsMade() && standsInWay(dropped.Object, refused, refusal)
	})
}

// helpedByHooks reports whether a refusal may end once some hooks have run.
func helpedByHooks(refused Object, refusal error, hooks []Object) bool {
	_, immutable := errors.AsType[*BlockedError](refusal)
	if kind := RefusalOf(refusal); immutable || kind == Unserved || kind == Absent || kind == NoRoom {
		// A hook can delete an object or make one, and nothing in its manifest need say so.
		return len(hooks) > 0
	}
	return slices.ContainsFunc(hooks, func(hook Object) bool { return helps(hook, create, refused, refusal) })
}

// helps reports whether a write of one object may end the refusal of another.
func helps(other Object, extent write, refused Object, refusal error) bool {
	kind, otherKind := RefusalOf(refusal), other.Ref.GroupKind()
	defined, isCRD := object.Defines(other.Body)
	switch {
	case kind == WebhookDown:
		// The webhook may be the release's own, and this the change that mends it.
		return object.IsWebhook(otherKind)
	case extent == nothing, kind == NotRefused:
		return false
	case otherKind == object.Namespaces.GroupKind():
		return other.Ref.Name == refused.Ref.Namespace && kind != Invalid
	case extent == relabel:
		return false
	case isCRD:
		return defined == refused.Ref.GroupKind()
	case kind == NoRoom:
		return otherKind.String() == "ResourceQuota" || otherKind == refused.Ref.GroupKind() && extent == update
	case kind == Invalid, kind == Unserved:
		return false
	case kind == Forbidden && object.GrantsOrLimits(otherKind), kind != Forbidden && kind != Absent && object.IsAdmissionRule(otherKind):
		return true
	}
	// A Pod needs its service account, say, and a binding its role.
	message := strings.ToLower(refusal.Error())
	return extent == create && otherKind != refused.Ref.GroupKind() &&
		strings.Contains(message, strings.ToLower(otherKind.Kind)) && strings.Contains(message, other.Ref.Name)
}

// standsInWay reports whether deleting a leftover ahead of its time may end the refusal of an object.
// That is how a renamed object gets its own node port, or its share of a quota.
func standsInWay(dropped, refused Object, refusal error) bool {
	switch kind := dropped.Ref.GroupKind(); RefusalOf(refusal) {
	case NoRoom:
		return !dropped.MayBeRetained() && (kind == refused.Ref.GroupKind() || kind.String() == "ResourceQuota")
	case Denied, DeniedAsImmutable, WebhookDown:
		return object.IsAdmissionRule(kind)
	default:
		return false
	}
}
