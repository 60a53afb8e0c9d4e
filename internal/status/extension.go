package status

import (
	"slices"
)

// Extend takes all that is not Skeg's own from the status that a hybrid operator's extension has left.
func (s *Editor) Extend(left map[string]any) {
	others := map[string]any{}
	for name, value := range left {
		if value != nil {
			others[name] = value
		}
	}
	given := conditionsOf(left)
	var conditions []any
	// Each keeps its position, so that a status that means the same is not written again.
	for _, entry := range slices.Concat(conditionsOf(s.others), given) {
		isSame := func(other any) bool { return typeOf(other) == typeOf(entry) }
		switch at := slices.IndexFunc(given, isSame); {
		case slices.ContainsFunc(conditions, isSame):
		case isOwnCondition(entry):
			conditions = append(conditions, entry)
		case at >= 0:
			conditions = append(conditions, given[at])
		}
	}
	others[conditionsField] = conditions
	s.others = others
}

// DescribeExtension notes how one stage went, and reports whether it has a failure that the status did not show.
func (s *Editor) DescribeExtension(stage string, failure error) bool {
	shown := s.condition(ExtensionFailed)
	message := s.cause(failure)
	if failure != nil || shown.Reason == stage {
		s.raise(ExtensionFailed, stage, message)
	}
	return failure != nil && (shown.Reason != stage || shown.Message != message)
}
