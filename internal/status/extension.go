package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// ExtensionFailed is the condition for a failure of a hybrid operator's own code. Its reason is the stage.
const ExtensionFailed = "ExtensionFailed"

// These are Skeg's own, which no extension can change.
var (
	ownFields = []string{
		"attempts", "conditions", "deployedRelease", "drift", "eventScaled", "expiring", "observedGeneration", "outputs", "retained", "rollout", "tolerated",
	}
	ownConditions = []string{
		initialized, deployed, releaseFailed, irreconcilable, paused, drifted, definitionsOutdated, upToDate, ready, stalled, reconciling, ExtensionFailed,
	}
)

// Extend takes all that is not Skeg's own from the status that an extension has left.
func (s *Status) Extend(left map[string]any) {
	for _, key := range jsonvalue.Keys(s.fields, left) {
		switch {
		case slices.Contains(ownFields, key):
		case left[key] == nil:
			delete(s.fields, key)
		default:
			s.fields[key] = left[key]
		}
	}
	given, _ := left["conditions"].([]any)
	var merged []any
	// Each keeps its place, so that a status that means the same is not written again.
	for _, condition := range slices.Concat(s.conditions(), given) {
		name := textAt(jsonvalue.Map(condition), "type")
		from := given
		if slices.Contains(ownConditions, name) {
			from = s.conditions()
		}
		if at := slices.IndexFunc(from, ofType(name)); at >= 0 && !slices.ContainsFunc(merged, ofType(name)) {
			merged = append(merged, from[at])
		}
	}
	setList(s.fields, "conditions", merged)
}

// DescribeExtension notes how one stage went, and reports whether it has a failure that the status did not show.
func (s *Status) DescribeExtension(stage string, failure error) bool {
	shown, message := s.get(ExtensionFailed), s.cause(failure)
	isNew := failure != nil && (shown["reason"] != stage || shown["message"] != message)
	if failure != nil || shown["reason"] == stage {
		s.raise(ExtensionFailed, stage, message)
	}
	return isNew
}

// FailedStage returns the stage whose failure a resource's status shows, or "".
func FailedStage(resource *unstructured.Unstructured) string {
	return textAt((&Status{fields: jsonvalue.Map(resource.Object, "status")}).get(ExtensionFailed), "reason")
}
