package inventory

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

// Relation is what an object is to a release. It decides whether one that has no marks is held.
type Relation int

const (
	// Unrelated objects are held only if they are marked as the release's own.
	Unrelated Relation = iota
	// Wanted objects are new to the release. An unmarked one is held if the watch adopts objects.
	Wanted
	// Deployed objects are in its manifest. One that has lost its marks is held, unless it holds data.
	Deployed
	// FirstHook objects are hooks of a release that has no revision yet. An unmarked one is held if a hook of this chart made it.
	FirstHook
	// FormerHook objects are hooks of one that has. An unmarked one is held if any hook made it, since the Helm CLI marks none.
	FormerHook
	// SetClaim objects are the claims of one of its StatefulSets. They have no marks.
	SetClaim
)

// Holding is all that decides whether a release may write a live object.
type Holding struct {
	Kind     schema.GroupKind
	Marks    metav1.Object
	Standing object.Standing
	Relation Relation
	// ListedElsewhere is set for a copied object that the release named in its marks has, or may have.
	ListedElsewhere bool
	// Adopt is the watch's setting, and Chart the chart's name.
	Adopt bool
	Chart string
}

// IsOwn reports whether the release may write the object.
func (h Holding) IsOwn() bool {
	switch h.Standing {
	case object.Own:
		return true
	case object.Unmarked:
		return h.takesUnmarked()
	case object.Copied:
		return !h.ListedElsewhere
	default:
		// A cluster has one CRD for a kind, so whichever release needs a retained one takes it.
		return h.Relation == Wanted && h.Kind == object.CRDs.GroupKind() && object.IsRetained(h.Marks)
	}
}

func (h Holding) takesUnmarked() bool {
	switch h.Relation {
	case Unrelated:
		return false
	case SetClaim:
		return true
	case Deployed:
		return h.Adopt || !object.IsData(h.Kind)
	case FirstHook:
		return h.Adopt || object.IsHook(h.Marks) && h.Marks.GetLabels()[object.ChartLabel] == h.Chart
	case FormerHook:
		return h.Adopt || object.IsHook(h.Marks)
	default:
		// A CRD with the chart's label and no owner is from its crds/.
		return h.Adopt || h.Kind == object.CRDs.GroupKind() && h.Marks.GetLabels()[object.ChartLabel] == h.Chart
	}
}
