package drift

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/pointer"
	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// pair is an object as desired and as it is, whole, with the fields that are not
// enforced: those that are ignored, co-owned, or left to others by the strategy.
// A strategy sees the [pair.view] without them, and [pair.whole] puts them back.
type pair struct {
	ref           cluster.Ref
	desired, live map[string]any
	schema        *strategy.Schema
	// managers names the owner of each set of owners.
	managers []cluster.Ownership
	owners   fields.Owners
	hidden   []fields.Path
	// lasting are the hidden paths that keep their live value when the chart drops them.
	lasting []fields.Path
	// patterns are the ignored paths, which also cover fields that are not there yet.
	patterns []pointer.Pattern
}

func newPair(ref cluster.Ref, desired map[string]any, snapshot *cluster.Snapshot, schema *strategy.Schema) (*pair, error) {
	p := &pair{ref: ref, desired: desired, schema: schema}
	var err error
	if p.live, p.managers, err = snapshot.Decode(); err != nil {
		return nil, err
	}
	for _, manager := range p.managers {
		set := &fieldpath.Set{}
		if err := set.FromJSON(bytes.NewReader(manager.Fields)); err != nil && len(manager.Fields) > 0 {
			return nil, fmt.Errorf("reading the managedFields of %s: %w", manager.Manager, err)
		}
		// An apply of a Secret's stringData is recorded as such, though it is stored as data.
		if plain, ok := set.Children.Get(fields.Key("stringData")); ok && charts.IsSecret(p.live) {
			data := set.Children.Descend(fields.Key("data"))
			*data = *data.Union(plain)
		}
		p.owners = append(p.owners, fields.Owner{Fields: set, Applied: manager.Operation == string(metav1.ManagedFieldsOperationApply)})
	}
	return p, nil
}

// hide works out the hidden fields.
func (p *pair) hide(ignore []watches.Ignore, leaves []pointer.Pattern, scaling scaling) {
	var paths []fields.Path
	known := facts{desired: p.desired, autoscaled: scaling == scalingAutomatic || scaling == scalingUnknown && p.scaledByController()}
	for i := range CoOwners {
		row := &CoOwners[i]
		if !row.covers(p.ref.GroupKind()) {
			continue
		}
		for _, path := range p.expand(row.pattern) {
			if known.declared = fields.Get(p.desired, path, p.schema); row.When.holds(known) {
				paths = append(paths, path)
				if row.outlivesChart {
					p.lasting = append(p.lasting, path)
				}
			}
		}
	}
	p.patterns = slices.Clone(leaves)
	for _, entry := range ignore {
		if entry.Manager == "" {
			p.patterns = append(p.patterns, entry.Path)
		} else {
			paths = append(paths, p.ignoredOf(entry)...)
		}
	}
	for _, pattern := range p.patterns {
		paths = append(paths, p.expand(pattern)...)
	}
	paths = slices.DeleteFunc(paths, func(path fields.Path) bool {
		// An item that has to be put back comes whole, as the chart has it.
		return len(path) == 0 || fields.IsListKey(path) || fields.InMissingItem(p.live, path, p.schema)
	})
	for i, path := range paths {
		covered := slices.ContainsFunc(paths[:i], path.Equals) ||
			slices.ContainsFunc(paths, func(other fields.Path) bool { return len(other) < len(path) && fields.Within(path, other) })
		if !covered {
			p.hidden = append(p.hidden, path)
		}
	}
	// Items that are named by index have to be put back in order.
	slices.SortStableFunc(p.hidden, func(a, b fields.Path) int { return lastIndex(a) - lastIndex(b) })
}

func lastIndex(path fields.Path) int {
	if index := path[len(path)-1].Index; index != nil {
		return *index
	}
	return -1
}

func (p *pair) expand(pattern pointer.Pattern) []fields.Path {
	return append(fields.Expand(p.live, pattern, p.schema), fields.Expand(p.desired, pattern, p.schema)...)
}

// ignoredOf returns the fields of an entry's manager that lie within its path.
func (p *pair) ignoredOf(entry watches.Ignore) []fields.Path {
	var paths []fields.Path
	limits := p.expand(entry.Path)
	for _, owned := range p.ownedBy(entry.Manager) {
		for _, limit := range limits {
			if fields.Within(owned, limit) {
				paths = append(paths, owned)
			} else if fields.Within(limit, owned) {
				paths = append(paths, limit)
			}
		}
	}
	return paths
}

// ownedBy returns the values that a manager has set, and the list items that it has added.
func (p *pair) ownedBy(manager string) []fields.Path {
	var paths []fields.Path
	for i, owner := range p.owners {
		if p.managers[i].Manager != manager {
			continue
		}
		leaves := owner.Fields.Leaves()
		for path := range owner.Fields.All() {
			isItem := path[len(path)-1].FieldName == nil
			if isItem && fields.Get(p.desired, path, p.schema) == nil || !isItem && leaves.Has(path) {
				paths = append(paths, path.Copy())
			}
		}
	}
	return paths
}

// scaledByController is the sign of an autoscaler where those cannot be listed.
func (p *pair) scaledByController() bool {
	return slices.ContainsFunc(p.managers, func(owner cluster.Ownership) bool {
		return owner.Subresource == "scale" && owner.Manager == "kube-controller-manager"
	})
}

// changedBy returns the managers, other than the operator, of the fields at the paths.
// Nobody owns a field that was removed, so a removal has no name.
func (p *pair) changedBy(paths []fields.Path) []string {
	var managers []string
	for i, owner := range p.owners {
		name := p.managers[i].Manager
		if name != cluster.FieldManager && slices.ContainsFunc(paths, owner.Touches) {
			managers = append(managers, name)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

var enforcedMetadata = []string{"labels", "annotations"}

// view returns a copy of the enforced part of a version of the object.
func (p *pair) view(object map[string]any) map[string]any {
	metadata := map[string]any{}
	view := map[string]any{"metadata": metadata}
	for key, value := range object {
		if key != "metadata" && key != "status" {
			view[key] = strategy.Clone(value)
		}
	}
	for _, field := range enforcedMetadata {
		present, enforced := metadataMap(object, field), map[string]any{}
		for key := range metadataMap(p.desired, field) {
			if value, ok := present[key]; ok {
				enforced[key] = value
			}
		}
		if len(enforced) > 0 {
			metadata[field] = enforced
		}
	}
	fields.Remove(view, p.hidden, p.desired, p.schema)
	identity := unstructured.Unstructured{Object: view}
	identity.SetGroupVersionKind(p.ref.GroupVersionKind)
	identity.SetNamespace(p.ref.Namespace)
	identity.SetName(p.ref.Name)
	return view
}

// whole returns the object to write for a view: the view, and all of live that it hides.
func (p *pair) whole(view map[string]any) map[string]any {
	object := strategy.Clone(view)
	liveMetadata, _ := p.live["metadata"].(map[string]any)
	metadata := maps.Clone(liveMetadata)
	for _, field := range enforcedMetadata {
		merged := map[string]any{}
		maps.Copy(merged, metadataMap(p.live, field))
		maps.Copy(merged, metadataMap(view, field))
		metadata[field] = merged
	}
	object["metadata"] = metadata
	if status, ok := p.live["status"]; ok {
		// Where status is no subresource, leaving it out would erase it.
		object["status"] = status
	}
	fields.Copy(object, p.hidden, p.live, p.schema)
	return object
}

// vet refuses a strategy's object if it is another one, or sets what is not enforced.
func (p *pair) vet(answer map[string]any) error {
	var outside []fields.Path
	for _, path := range fields.Diff(answer, p.view(answer), p.schema) {
		// A hidden list index says nothing about a view, which lacks that item.
		byIndex := slices.ContainsFunc(p.hidden, func(hidden fields.Path) bool { return lastIndex(hidden) >= 0 && fields.Within(hidden, path) })
		value := fields.Get(answer, path, p.schema)
		if _, isText := value.(string); !byIndex && (isText || value == nil || !fields.IsEmpty(value)) {
			outside = append(outside, path)
		}
	}
	for _, pattern := range p.patterns {
		for _, path := range fields.Expand(answer, pattern, p.schema) {
			if fields.Get(p.live, path, p.schema) == nil && fields.Get(p.desired, path, p.schema) == nil {
				outside = append(outside, path)
			}
		}
	}
	if len(outside) > 0 {
		return fmt.Errorf("the strategy's answer was refused: it changes %s, which is not the strategy's to change", fields.Format(outside[0]))
	}
	return nil
}

func metadataMap(object map[string]any, field string) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	entries, _ := metadata[field].(map[string]any)
	return entries
}
