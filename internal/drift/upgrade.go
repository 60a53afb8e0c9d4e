package drift

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Restore creates the expected objects that are missing, whatever their mode. An
// upgrade would create them anyway, but only after a render that looks them up and,
// finding no password, makes a new one.
func (m *Monitor) Restore(ctx context.Context) error {
	m.Halt()
	for _, o := range m.objects {
		if o.transient || o.ref.Plural == "" {
			continue
		}
		live, err := m.read(ctx, o, false)
		if err == nil && live == nil {
			_, err = m.create(ctx, o)
		}
		// An object that the server refuses may be just what the upgrade is about to fix.
		if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) &&
			!apierrors.IsBadRequest(err) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("restoring %s before the render: %w", o.ref, err)
		}
	}
	return nil
}

// Carry edits the two sides of an upgrade's or rollback's patch, so that it leaves
// each ignored or co-owned field as it is unless its rendered value changes. With
// replace, after is written whole. Carry reports false if the object needs no patch.
func (m *Monitor) Carry(ctx context.Context, before, after *unstructured.Unstructured, replace bool) (bool, error) {
	o := m.newObject(after)
	known := m.find(o.ref)
	if known != nil {
		o.scope = known.scope
	}
	live, err := m.read(ctx, o, false)
	if err != nil {
		return false, err
	}
	unchanged := known != nil && bytes.Equal(known.desired, o.desired) && strategy.Equal(before.Object, after.Object)
	if live == nil {
		return !unchanged || !o.transient, nil
	}
	if unchanged && !replace && min(o.policy.Mode, m.ceiling) == watches.Correct {
		// The check that follows puts right whatever differs, by the object's own strategy.
		return false, nil
	}
	if !slices.Contains(m.patched, o.ref) {
		m.patched = append(m.patched, o.ref)
	}
	p, err := m.upgradePair(ctx, o, after, live)
	if err != nil {
		return false, err
	}
	var held []fields.Path
	for _, path := range p.hidden {
		if fields.Get(after.Object, path, p.schema) == nil && slices.ContainsFunc(p.lasting, path.Equals) {
			held = append(held, path)
		} else {
			held = p.unchangedParts(held, path, before.Object)
		}
	}
	// A field that is on neither side stays out of the patch, so even a write that
	// comes after live was read survives. That cannot work where the patch sets a parent.
	pinned := slices.DeleteFunc(slices.Clone(held), func(path fields.Path) bool {
		return !replace && !fields.InList(path) && fields.Get(after.Object, path[:len(path)-1], p.schema) != nil
	})
	for _, side := range []map[string]any{before.Object, after.Object} {
		fields.Remove(side, held, strategy.Clone(side), p.schema)
		fields.Copy(side, pinned, p.live, p.schema)
	}
	return true, nil
}

func (m *Monitor) upgradePair(ctx context.Context, o *object, desired *unstructured.Unstructured, live *cluster.Snapshot) (*pair, error) {
	// A strategy that cannot be reached is reported by the check, and must not hold up the upgrade.
	described, _ := m.engine.describe(ctx, o.policy)
	return m.newPair(ctx, o, strategy.Clone(desired.Object), live, described)
}

// unchangedParts adds the parts of a field that are rendered as they were before.
func (p *pair) unchangedParts(found []fields.Path, path fields.Path, before map[string]any) []fields.Path {
	old, rendered := fields.Get(before, path, p.schema), fields.Get(p.desired, path, p.schema)
	if strategy.Equal(old, rendered) {
		return append(found, path)
	}
	oldFields, _ := old.(map[string]any)
	renderedFields, isMap := rendered.(map[string]any)
	liveFields, _ := fields.Get(p.live, path, p.schema).(map[string]any)
	if isMap {
		for _, key := range fields.Keys(oldFields, renderedFields, liveFields) {
			found = p.unchangedParts(found, fields.Child(path, fields.Key(key)), before)
		}
	}
	return found
}

// Patched tells the monitor of an upgrade's write, which its watch may not have seen yet.
func (m *Monitor) Patched(written *unstructured.Unstructured) {
	for _, o := range m.objects {
		if o.scope != nil && o.ref.Name == written.GetName() && o.ref.Namespace == written.GetNamespace() && o.ref.Kind == written.GetKind() {
			m.engine.Cluster.Outdate(o.scope, o.ref.Namespace, o.ref.Name, written.GetResourceVersion())
		}
	}
}

// Recreate replaces an object whose upgrade the server refused, if an immutable
// field is the cause and its policy asks for that. It reports whether it did.
func (m *Monitor) Recreate(ctx context.Context, desired *unstructured.Unstructured) (bool, error) {
	o := m.newObject(desired)
	if !o.policy.Recreate {
		return false, nil
	}
	live, err := m.fetch(ctx, o)
	if live == nil {
		return false, err
	}
	p, err := m.upgradePair(ctx, o, desired, live)
	if err != nil {
		return false, err
	}
	candidate := fields.Candidate(p.view(p.desired), p.view(p.live), p.owners, p.schema)
	if _, err := m.engine.Cluster.Update(ctx, o.ref, p.whole(candidate), cluster.DryRun); !apierrors.IsInvalid(err) {
		return false, nil
	}
	if immutable, err := m.isImmutable(ctx, p); !immutable {
		return false, err
	}
	if refusal := ruleFor(holdsData, o.ref.GroupKind(), p.live); refusal != "" {
		return false, fmt.Errorf("it is not recreated, because %s", refusal)
	}
	_, err = m.recreate(ctx, p, live)
	return err == nil, err
}
