package statefulset

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Resize is a claim template that asks for another size than before.
type Resize struct {
	Template string
	From, To resource.Quantity
}

// Grows reports whether the new size is the larger.
func (r Resize) Grows() bool {
	return r.To.Cmp(r.From) > 0
}

// Resizes compares the claim templates that two versions of a set both have.
func Resizes(live, wanted *appsv1.StatefulSet) []Resize {
	var resizes []Resize
	for _, after := range wanted.Spec.VolumeClaimTemplates {
		for _, before := range live.Spec.VolumeClaimTemplates {
			from, to := SizeOf(&before), SizeOf(&after)
			if before.Name == after.Name && !from.Equal(to) {
				resizes = append(resizes, Resize{after.Name, from, to})
			}
		}
	}
	return resizes
}

// SizeOf returns the size that a claim or a template asks for.
func SizeOf(claim *corev1.PersistentVolumeClaim) resource.Quantity {
	return *claim.Spec.Resources.Requests.Storage()
}

// Undone returns a copy of a set's content in which some templates have their former sizes.
func Undone(content map[string]any, resizes []Resize) map[string]any {
	undone := jsonvalue.Clone(content)
	templates, _ := jsonvalue.Map(undone, "spec")["volumeClaimTemplates"].([]any)
	for _, template := range templates {
		for _, resize := range resizes {
			requests := jsonvalue.Map(template, "spec", "resources", "requests")
			if jsonvalue.Map(template, "metadata")["name"] == resize.Template && requests != nil {
				requests["storage"] = resize.From.String()
			}
		}
	}
	return undone
}

// Growth is a claim that is to get a larger size.
type Growth struct {
	Claim *corev1.PersistentVolumeClaim
	To    resource.Quantity
}

// String says what happens to the claim.
func (g Growth) String() string {
	from := SizeOf(g.Claim)
	return fmt.Sprintf("%s grows from %s to %s", g.Claim.Name, &from, &g.To)
}

// Growths picks the claims of a namespace that are smaller than their templates have become.
// Those of pods that the set does not want for now are among them, since it may want them again.
func Growths(set *appsv1.StatefulSet, resizes []Resize, claims []corev1.PersistentVolumeClaim) []Growth {
	var growths []Growth
	for i := range claims {
		claim := &claims[i]
		prefix, ordinal := SplitOrdinal(claim.Name)
		for _, resize := range resizes {
			isOfTemplate := ordinal >= 0 && prefix == ClaimPrefix(set, resize.Template)
			if isOfTemplate && resize.Grows() && claim.DeletionTimestamp == nil && resize.To.Cmp(SizeOf(claim)) > 0 {
				growths = append(growths, Growth{claim, resize.To})
			}
		}
	}
	return growths
}

// Outgrown picks the claims that an earlier set has left, and that are smaller than the templates of a new one.
// Kubernetes gives the claims that it makes the labels of the set's selector. A claim without them has the size that a person chose.
func Outgrown(set *appsv1.StatefulSet, claims []corev1.PersistentVolumeClaim) []Growth {
	if set.Spec.Selector == nil {
		return nil
	}
	var resizes []Resize
	for _, template := range set.Spec.VolumeClaimTemplates {
		// The earlier set's size is not known, so each template counts as grown from nothing.
		resizes = append(resizes, Resize{Template: template.Name, To: SizeOf(&template)})
	}
	selector := labels.SelectorFromValidatedSet(set.Spec.Selector.MatchLabels)
	isMadeByHand := func(g Growth) bool { return selector.Empty() || !selector.Matches(labels.Set(g.Claim.Labels)) }
	return slices.DeleteFunc(Growths(set, resizes, claims), isMadeByHand)
}
