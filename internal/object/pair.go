package object

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// FieldManager is the name under which the operator writes. It is the stock operator's,
// so that fields keep their owner through a hand-over.
const FieldManager = "helm-operator"

// The managers that the API server makes up.
const (
	// mergedManager stands for the oldest managers of an object that has had more than ten.
	mergedManager = "ancient-changes"
	// unknownManager gets all the fields of an object that had no managers, at its first server-side apply.
	unknownManager = "before-first-apply"
)

// Manager is one entry of an object's managedFields.
type Manager struct {
	Name        string         `json:"manager"`
	Operation   string         `json:"operation"`
	APIVersion  string         `json:"apiVersion"`
	Subresource string         `json:"subresource"`
	Fields      jsontext.Value `json:"fieldsV1"`
}

// writesReleases reports whether the manager is this operator, the stock one or the Helm CLI.
func (m Manager) writesReleases() bool {
	return m.Name == FieldManager || m.Name == "helm"
}

func (m Manager) isOperator() bool {
	return m.Name == FieldManager
}

// isAutoscaler goes by the subresource, since each distribution of Kubernetes has its own name for the autoscaler's manager.
func (m Manager) isAutoscaler() bool {
	return m.Subresource == "scale" && !strings.HasPrefix(m.Name, "kubectl")
}

// Ignore names fields that others may change. If both parts are set, both must hold.
type Ignore struct {
	Path    pointer.Pattern
	Manager string
}

// Sharing is all that says which of an object's fields are left to others, besides [CoOwners].
type Sharing struct {
	Ignore []Ignore
	// Leaves are the paths that the object's strategy leaves to others.
	Leaves []pointer.Pattern
	// Count is the field that the kind's `scale` subresource writes. Nil stands for /spec/replicas.
	Count pointer.Pattern
	// Autoscaled is set if a HorizontalPodAutoscaler targets the object.
	Autoscaled bool
	// EventScaled is set if one that KEDA has made does, or did until lately.
	EventScaled bool
}

// Live is an object in a cluster, with its field managers apart.
type Live struct {
	Object   map[string]any
	Managers []Manager
}

// ScaledByController is the sign of an autoscaler where those cannot be listed.
func (l Live) ScaledByController() bool {
	return slices.ContainsFunc(l.Managers, Manager.isAutoscaler)
}

// ScaledField returns the field that has been written through the `scale` subresource, or nil if none has.
func (l Live) ScaledField() pointer.Pattern {
	for _, manager := range l.Managers {
		set := &fieldpath.Set{}
		if manager.Subresource != "scale" || set.FromJSON(bytes.NewReader(manager.Fields)) != nil {
			continue
		}
		for path := range set.Leaves().All() {
			if pattern, err := pointer.Parse(fields.Format(path)); err == nil {
				return pattern
			}
		}
	}
	return nil
}

// Pair is an object as desired and as it is, with who set which of its fields.
type Pair struct {
	Ref Ref
	// View hides the fields that are ignored, co-owned, or left to others by the strategy.
	View fields.View

	// owners[i] holds the fields of managers[i].
	managers []Manager
	owners   fields.Owners
	// lasting are the hidden paths that keep their live value when the chart drops them.
	lasting []fields.Path
}

// NewPair works out what is hidden of an object. It keeps its arguments, and never changes them.
func NewPair(ref Ref, desired map[string]any, live Live, schema *strategy.Schema, sharing Sharing) (*Pair, error) {
	p := &Pair{Ref: ref, View: fields.View{Desired: desired, Live: live.Object, Schema: schema}, managers: live.Managers}
	for _, manager := range live.Managers {
		set := &fieldpath.Set{}
		if err := set.FromJSON(bytes.NewReader(manager.Fields)); err != nil && len(manager.Fields) > 0 {
			return nil, fmt.Errorf("reading the managedFields of %s: %w", manager.Name, err)
		}
		// An apply of a Secret's stringData is recorded as such, though it is stored as data.
		if plain, ok := set.Children.Get(fields.Key("stringData")); ok && IsSecret(live.Object) {
			data := set.Children.Descend(fields.Key("data"))
			*data = *data.Union(plain)
		}
		p.owners = append(p.owners, fields.Owner{Fields: set, Applied: manager.Operation == string(metav1.ManagedFieldsOperationApply)})
	}
	paths, patterns := p.coOwned(sharing), slices.Clone(sharing.Leaves)
	for _, entry := range sharing.Ignore {
		if entry.Manager == "" {
			patterns = append(patterns, entry.Path)
		} else {
			paths = append(paths, p.ignoredOf(entry)...)
		}
	}
	p.View = fields.NewView(desired, live.Object, schema, paths, patterns)
	return p, nil
}

func (p *Pair) desiredAt(path fields.Path) any {
	return fields.Get(p.View.Desired, path, p.View.Schema)
}
func (p *Pair) liveAt(path fields.Path) any { return fields.Get(p.View.Live, path, p.View.Schema) }

// ignoredOf returns the fields of an entry's manager that lie within its path.
func (p *Pair) ignoredOf(entry Ignore) []fields.Path {
	// Any manager may be among the merged ones. So are the chart's own fields, which are told by their values.
	merged := slices.DeleteFunc(p.ownedBy(mergedManager), func(path fields.Path) bool { return jsonvalue.Equal(p.liveAt(path), p.desiredAt(path)) })
	var paths []fields.Path
	limits := p.View.Expand(entry.Path)
	for _, owned := range append(p.ownedBy(entry.Manager), merged...) {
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
func (p *Pair) ownedBy(manager string) []fields.Path {
	var paths []fields.Path
	for i, owner := range p.owners {
		if p.managers[i].Name != manager {
			continue
		}
		leaves := owner.Fields.Leaves()
		for path := range owner.Fields.All() {
			isItem := path[len(path)-1].FieldName == nil
			if isItem && p.desiredAt(path) == nil || !isItem && leaves.Has(path) {
				paths = append(paths, path.Copy())
			}
		}
	}
	return paths
}

// setBy reports whether one of the chosen managers has set the field at a path.
func (p *Pair) setBy(path fields.Path, chosen func(Manager) bool) bool {
	return slices.ContainsFunc(p.ownersWhere(chosen), func(owner fields.Owner) bool { return owner.Touches(path) })
}

func (p *Pair) ownersWhere(chosen func(Manager) bool) fields.Owners {
	var owners fields.Owners
	for i, manager := range p.managers {
		if chosen(manager) {
			owners = append(owners, p.owners[i])
		}
	}
	return owners
}

// ChangedBy returns the managers, other than the operator, of the fields at the paths.
// Nobody owns a field that was removed, so a removal has no name.
func (p *Pair) ChangedBy(paths []fields.Path) []string {
	var managers []string
	for i, owner := range p.owners {
		name := p.managers[i].Name
		if name != FieldManager && slices.ContainsFunc(paths, owner.Touches) {
			managers = append(managers, name)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

// IsTakenOver reports whether others have set the field at a path, and the operator has no share in it.
func (p *Pair) IsTakenOver(path fields.Path) bool {
	return len(p.ChangedBy([]fields.Path{path})) > 0 && !p.setBy(path, Manager.isOperator)
}

// OwnershipUnknown reports whether the live object has no managedFields.
func (p *Pair) OwnershipUnknown() bool {
	return len(p.managers) == 0
}
