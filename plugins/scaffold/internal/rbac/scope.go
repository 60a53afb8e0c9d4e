package rbac

import (
	"regexp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/render"
)

// isClusterScoped goes by the name of a kind that neither Kubernetes nor the chart defines.
func (d *derivation) isClusterScoped(gvk schema.GroupVersionKind) bool {
	if defined, known := d.clusterScoped[gvk.GroupKind()]; known {
		return defined
	}
	return render.IsBuiltInClusterScoped(gvk) || clusterScopedName.MatchString(gvk.Kind)
}

var clusterScopedName = regexp.MustCompile(`^(Cluster|Console|SecurityContextConstraints$|VolumeSnapshotContent$)|Class$`)

func (d *derivation) isWide(o object) bool {
	return o.elsewhere || d.isClusterScoped(o.GroupVersionKind())
}

// Split parts some sections of the result, and any others, into what is needed in the release's namespace, and what in the whole cluster.
func (r Result) Split(sections ...Section) (namespaced, clusterWide []Section) {
	granted := permissions{}
	for _, section := range sections {
		all, near, far := permissions{}, permissions{}, permissions{}
		for _, rule := range section.Rules {
			all.add(rule)
		}
		for one := range r.wide {
			// A permission for one name may have been left out as implied.
			if all[one] || all[one.nameless()] {
				far[one] = true
			}
		}
		for one := range all {
			if !r.wide[one] && !r.wide[one.nameless()] {
				near[one] = true
			}
		}
		namespaced = append(namespaced, Section{section.Reason, near.rules()})
		clusterWide = append(clusterWide, Section{section.Reason, far.beyond(granted).rules()})
	}
	return namespaced, clusterWide
}
