package rbac

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/baseline"
	kubeobject "github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/render"
)

// Reach is how far a chart goes beyond its release's namespace.
type Reach struct {
	// LeavesNamespace is set if it writes or may look up anything else, which `confine` would refuse.
	LeavesNamespace bool
	// Named are the other namespaces that it uses only with values of a resource, sorted. They need `allowNamespaces`.
	Named []string
}

// reachFinder gathers a [Reach] over several renders.
type reachFinder struct {
	Reach
	// given are the objects in other namespaces that the chart's defaults give. HasBaseline is set once those have been tried for the present chart.
	given       []kubeobject.Ref
	hasBaseline bool
}

// add takes the renders of one set of values for two releases. It returns the namespaces that would have to be allowed, and differ between the two.
func (f *reachFinder) add(first, second render.Preview) (varying []string) {
	elsewhere := first.Elsewhere(firstNamespace)
	if !f.hasBaseline {
		f.given = elsewhere
		return nil
	}
	created := baseline.NamespacesIn(slices.Concat(first.Objects, first.Hooks))
	for _, ref := range baseline.RefusedAtInstall(elsewhere, f.given, created, f.Named) {
		isFixed := slices.ContainsFunc(second.Elsewhere(secondNamespace), func(other kubeobject.Ref) bool { return other.Namespace == ref.Namespace })
		if isFixed {
			f.Named = append(f.Named, ref.Namespace)
		} else {
			varying = append(varying, ref.Namespace)
		}
	}
	slices.Sort(f.Named)
	f.Named = slices.Compact(f.Named)
	return varying
}
