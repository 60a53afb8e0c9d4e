package manifest

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// HookObjects returns the objects of the hooks that run at some events or, with none given, at any but a test.
func (r *Reader) HookObjects(hooks []render.Hook, data release.Data, events ...string) ([]inventory.Object, error) {
	var all []inventory.Object
	for _, hook := range hooks {
		if hook.IsTest() || len(events) > 0 && !hook.RunsAt(events...) {
			continue
		}
		objects, err := r.PlaceHook(hook, data, object.ByReference)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// StoredHookObjects returns the objects of a record's hooks. It skips a hook that cannot be placed, since that was never run.
func (r *Reader) StoredHookObjects(record *helm.Record) []inventory.Object {
	var all []inventory.Object
	data := r.DataOf(record)
	for i := range record.Output.Hooks {
		objects, _ := r.HookObjects(record.Output.Hooks[i:i+1], data)
		all = append(all, objects...)
	}
	return all
}

// SealedHookObjects returns the objects of some records' hooks. Anyone could name an unmarked object as a hook in
// a record that is not sealed, so those are left out.
func (r *Reader) SealedHookObjects(records []*helm.Record) []inventory.Object {
	var all []inventory.Object
	for _, record := range records {
		if record.Revision.Sealed {
			all = append(all, r.StoredHookObjects(record)...)
		}
	}
	return all
}

// PlaceHook returns the objects of one hook.
func (r *Reader) PlaceHook(hook render.Hook, data release.Data, link object.OwnerLink) ([]inventory.Object, error) {
	documents, err := r.Parser.Documents(hook.Manifest)
	if err != nil {
		return nil, &refusal.InvalidError{Err: fmt.Errorf("the hook in %s: %w", hook.Path, err)}
	}
	return r.Release.Placer().PlaceHook(object.ObjectsOf(documents), data, link)
}

// HookRelation says which unmarked objects a hook may replace. The Helm CLI marks none of its hooks,
// so any hook's object may be the release's own if the CLI may have worked on the release.
func HookRelation(records *helm.Records) inventory.Relation {
	if records.Deployed != nil || slices.ContainsFunc(records.Unfinished, func(record *helm.Record) bool { return !record.Revision.Sealed }) {
		return inventory.FormerHook
	}
	return inventory.FirstHook
}

// WithoutOverwritten drops those of a record's objects that its post hooks replace. Some charts have a harmless
// webhook, so that an uninstall removes it, and a hook of the same name that is the real one.
func WithoutOverwritten(objects []inventory.Object, record *helm.Record, namespace string) []inventory.Object {
	event := render.PostUpgrade
	if inputs := record.Revision.Inputs; inputs != nil && inputs.Install || inputs == nil && record.Revision.Number == 1 {
		event = render.PostInstall
	}
	for _, hook := range record.Output.Hooks {
		if hook.RunsAt(event) {
			objects = slices.DeleteFunc(objects, OverwrittenBy(hook, namespace))
		}
	}
	return objects
}

// OverwrittenBy returns a test for the objects that a hook replaces. The namespace is the release's.
func OverwrittenBy(hook render.Hook, namespace string) func(inventory.Object) bool {
	// A hook that cannot be parsed has not run.
	written, _ := object.Parse(hook.Manifest)
	return func(o inventory.Object) bool {
		return slices.ContainsFunc(written, func(other *unstructured.Unstructured) bool {
			inSameNamespace := !o.Ref.Namespaced || o.Ref.Namespace == cmp.Or(other.GetNamespace(), namespace)
			return o.Ref.GroupKind() == other.GroupVersionKind().GroupKind() && o.Ref.Name == other.GetName() && inSameNamespace
		})
	}
}
