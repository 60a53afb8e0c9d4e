package drift

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/pointer"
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

// Patch takes one object through an upgrade or rollback: from the versions that may
// have been written, of which there is at least one, to after. An ignored or co-owned field keeps its
// live value unless its rendered one changes. With replace, nothing else of the live
// object is kept.
func (m *Monitor) Patch(ctx context.Context, before []*unstructured.Unstructured, after *unstructured.Unstructured, replace bool) error {
	o := m.newObject(after)
	unchanged := false
	if known := m.find(o.ref); known != nil {
		o.scope = known.scope
		unchanged = bytes.Equal(known.desired, o.desired) && !slices.ContainsFunc(before, func(version *unstructured.Unstructured) bool {
			return !strategy.Equal(version.Object, after.Object)
		})
	}
	live, err := m.read(ctx, o, false)
	for conflicts := 0; err == nil; conflicts++ {
		var written *cluster.Snapshot
		switch {
		case live == nil && unchanged && o.transient:
		case live == nil:
			written, err = m.create(ctx, o)
		case unchanged && !replace && min(o.policy.Mode, m.ceiling) == watches.Correct:
			// The check that follows puts right whatever differs, by the object's own strategy.
		default:
			written, err = m.patch(ctx, o, live, before, after, replace)
		}
		if written != nil {
			m.remember(o, written)
			m.patched = append(m.patched, o.ref)
		}
		raced := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || live != nil && apierrors.IsNotFound(err)
		if !raced || conflicts == maxPatchConflicts {
			break
		}
		live, err = m.fetch(ctx, o)
	}
	return err
}

// maxPatchConflicts is generous, since giving up means a rollback.
const maxPatchConflicts = 20

func (m *Monitor) patch(ctx context.Context, o *object, live *cluster.Snapshot, before []*unstructured.Unstructured, after *unstructured.Unstructured, replace bool) (*cluster.Snapshot, error) {
	described, err := m.engine.describe(ctx, o.policy)
	if err != nil {
		// The strategy must not hold up the upgrade. What it leaves to others is not known, so that is everything.
		described.leaves = []pointer.Pattern{{{Any: true}}}
	}
	p, err := m.newPair(ctx, o, after.Object, live, described)
	if err != nil {
		return nil, err
	}
	known := m.find(o.ref)
	merged, returning := p.live, known != nil && bytes.Equal(known.desired, o.desired)
	for _, version := range before {
		p.hidden = p.heldSince(version.Object, returning)
		merged = fields.Merge(version.Object, p.desired, merged, p.schema)
	}
	if replace {
		merged = p.desired
	}
	object := p.withHidden(merged)
	if strategy.Equal(object, p.live) {
		return nil, nil
	}
	written, refusal := m.engine.Cluster.Update(ctx, o.ref, object, cluster.Store)
	if !apierrors.IsInvalid(refusal) {
		return written, refusal
	}
	// An addition or an old default may contradict the new version.
	candidate := p.whole(fields.Candidate(p.view(p.desired), p.view(p.live), p.owners, p.schema))
	candidate["metadata"] = object["metadata"]
	if written, err = m.engine.Cluster.Update(ctx, o.ref, candidate, cluster.Store); !apierrors.IsInvalid(err) {
		return written, err
	}
	if !o.policy.Recreate {
		return nil, refusal
	}
	replacement := p.replacement(object)
	if immutable, err := m.isImmutable(ctx, o.ref, replacement); !immutable {
		return nil, errors.Join(refusal, err)
	}
	if reason := ruleFor(holdsData, o.ref.GroupKind(), p.live); reason != "" {
		return nil, fmt.Errorf("%w; it is not recreated, because %s", refusal, reason)
	}
	return m.recreate(ctx, o.ref, live.UID, replacement)
}

// withHidden returns a copy of an object with live's hidden fields, status and resource version.
func (p *pair) withHidden(source map[string]any) map[string]any {
	object := strategy.Clone(source)
	// A value is replaced where it stands. An item is taken out first, since it is put back by position.
	fields.Remove(object, slices.DeleteFunc(slices.Clone(p.hidden), func(path fields.Path) bool {
		return lastIndex(path) < 0 && fields.Get(p.live, path, p.schema) != nil
	}), p.desired, p.schema)
	fields.Copy(object, append(slices.Clone(p.hidden), statusPath, resourceVersionPath), p.live, p.schema)
	return object
}

var (
	statusPath          = fields.Path{fields.Key("status")}
	resourceVersionPath = fields.Path{fields.Key("metadata"), fields.Key("resourceVersion")}
)

// heldSince narrows the hidden fields to those whose rendered value is what it was
// before. On returning from a failed revision, those that it did not set are held too.
func (p *pair) heldSince(before map[string]any, returning bool) []fields.Path {
	var held []fields.Path
	for _, path := range p.hidden {
		untouched := returning && !strategy.Equal(fields.Get(p.live, path, p.schema), fields.Get(before, path, p.schema))
		if untouched || fields.Get(p.desired, path, p.schema) == nil && slices.ContainsFunc(p.lasting, path.Equals) {
			held = append(held, path)
		} else {
			held = p.unchangedParts(held, path, before)
		}
	}
	return held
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
