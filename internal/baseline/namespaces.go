// Package baseline decides what a resource's values may not bring about. It goes by the baseline:
// what the chart renders with none of the resource's values. The package is pure.
package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object"
)

// AllNamespaces is the namespace of a lookup across all of them.
const AllNamespaces = "*"

// Use is a release's writing, or looking up, of one kind in a namespace that is not its own.
type Use struct {
	// Resource has the kind in place of the plural if the kind is not served.
	Resource  schema.GroupResource
	Namespace string
	IsLookup  bool
}

// UseOf returns the use that writing an object, or looking one up, is.
func UseOf(ref object.Ref, isLookup bool) Use {
	return Use{
		Resource:  schema.GroupResource{Group: ref.Group, Resource: cmp.Or(ref.Plural, ref.Kind)},
		Namespace: cmp.Or(ref.Namespace, AllNamespaces),
		IsLookup:  isLookup,
	}
}

// covers reports whether one use allows another. What a release may write, it may also look up.
func (u Use) covers(other Use) bool {
	inNamespace := u.Namespace == other.Namespace || u.Namespace == AllNamespaces
	return u.Resource == other.Resource && inNamespace && (!u.IsLookup || other.IsLookup)
}

// Namespaces is what is known so far of the other namespaces that a release may use. More facts only ever allow more.
type Namespaces struct {
	// Allowed is `allowNamespaces`.
	Allowed []string
	// Creatable are the namespaces that do not exist, or that the release has made.
	Creatable []string
	// Running are the uses of the revision that is running.
	Running []Use
	// Baseline are those of the baseline. There are none if the chart does not render so.
	Baseline        []Use
	IsBaselineKnown bool
}

// NamespacesFor returns what a watch allows a resource's release. It returns nil where the values may name any namespace as far
// as this rule goes: for a cluster-scoped resource, under a service account, whose rights are the limit, and under `confine`, which is stricter.
func NamespacesFor(watch *config.Watch, resource metav1.Object) *Namespaces {
	if resource.GetNamespace() == "" || watch.ServiceAccountName != "" || watch.Confine {
		return nil
	}
	return &Namespaces{Allowed: watch.AllowNamespaces}
}

// Allows reports whether a release may make a use. Rendered are the Namespace objects that its render has.
func (n Namespaces) Allows(use Use, rendered []string) bool {
	covers := func(known Use) bool { return known.covers(use) }
	switch {
	case n.isListed(use.Namespace), slices.ContainsFunc(n.Running, covers), slices.ContainsFunc(n.Baseline, covers):
		return true
	case slices.Contains(n.Creatable, use.Namespace) && (use.IsLookup || slices.Contains(rendered, use.Namespace)):
		// A lookup comes before it is known what is rendered. It can find nothing of anyone else's there.
		return true
	}
	return n.runsBeyondBaseline(use.Namespace)
}

func (n Namespaces) isListed(namespace string) bool {
	if namespace == AllNamespaces {
		return slices.Contains(n.Allowed, AllNamespaces)
	}
	return config.MatchesAny(n.Allowed, namespace)
}

// runsBeyondBaseline reports whether the running revision has an object in a namespace that the baseline does not account for.
// Such a release may go on using the whole namespace. One that only has the chart's own RoleBinding in kube-system may not.
func (n Namespaces) runsBeyondBaseline(namespace string) bool {
	return n.IsBaselineKnown && slices.ContainsFunc(n.Running, func(running Use) bool {
		isInBaseline := slices.ContainsFunc(n.Baseline, func(known Use) bool { return known.covers(running) })
		return running.Namespace == namespace && !running.IsLookup && !isInBaseline
	})
}

// RefusedAtInstall returns those objects in other namespaces that a new release may not have, as far as can be told with no cluster.
// Given are the baseline's objects in other namespaces, and created the namespaces that the render has.
func RefusedAtInstall(elsewhere, given []object.Ref, created, allowed []string) []object.Ref {
	n := Namespaces{Allowed: allowed, Creatable: created, IsBaselineKnown: true}
	for _, ref := range given {
		n.Baseline = append(n.Baseline, UseOf(ref, false))
	}
	return slices.DeleteFunc(slices.Clone(elsewhere), func(ref object.Ref) bool { return n.Allows(UseOf(ref, false), created) })
}

// ErrNamespace is in the error for a use that is not allowed.
var ErrNamespace = errors.New("a resource's values may name another namespace only if `allowNamespaces`, in watches.yaml or a policy, lists it")

// Refusal returns the error for an object or a lookup that is not allowed.
func Refusal(ref object.Ref, use Use) error {
	switch {
	case !use.IsLookup:
		return fmt.Errorf("%s is outside the release's namespace: %w", ref, ErrNamespace)
	case use.Namespace == AllNamespaces:
		return fmt.Errorf(`the chart looks up %s in all namespaces, which count as "*": %w`, use.Resource, ErrNamespace)
	}
	return fmt.Errorf("the chart looks up %s in the namespace %s: %w", use.Resource, use.Namespace, ErrNamespace)
}

// NamespacesIn returns the names of the Namespace objects among some.
func NamespacesIn(objects []*unstructured.Unstructured) []string {
	var names []string
	for _, o := range objects {
		if o.GroupVersionKind().GroupKind() == object.Namespaces.GroupKind() {
			names = append(names, o.GetName())
		}
	}
	return names
}
