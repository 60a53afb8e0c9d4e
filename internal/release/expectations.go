package release

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Expectation is how the health gate treats an object, where that is not simply by its health. Its text is stored.
type Expectation string

// The expectations.
const (
	// Excused objects were unhealthy before the upgrade, which leaves them as they are. They cannot fail it.
	Excused Expectation = "excused"
	// Recovering objects were unhealthy before, and have been changed. A failure that one reports may be the old one, so it gets the whole time.
	Recovering Expectation = "recovering"
	// Finishing objects are Jobs that the upgrade has started. They have to end.
	Finishing Expectation = "finishing"
)

// Expectations are those of one revision, by the text of each object's key.
type Expectations map[string]Expectation

// ObjectChange is what an upgrade does to one object.
type ObjectChange struct {
	Key object.Key
	// Before is the object as the deployed revision has it, or nil, and After as the new one does.
	Before, After map[string]any
	// Attempted is the object as the latest unfinished revision may have written it, or nil.
	Attempted map[string]any
	// Absent is set if it does not exist, and Unhealthy if it is not healthy.
	Absent, Unhealthy bool
}

// Expect returns the expectations of an upgrade.
//
// If the objects are not those of a revision that has succeeded, earlier must not be nil. It holds the expectations of the revision
// that has written them. Their health now may be that revision's doing, and so excuses nothing.
func Expect(changes []ObjectChange, earlier Expectations) Expectations {
	expectations := Expectations{}
	for _, c := range changes {
		key := c.Key.String()
		wasUnhealthy := c.Unhealthy && c.Before != nil
		wasExcusable := wasUnhealthy
		if earlier != nil {
			wasExcusable = earlier[key] == Excused
		}
		switch {
		case c.startsJob(), earlier[key] == Finishing:
			expectations[key] = Finishing
		case wasExcusable && haveSameContent(c.Before, c.After):
			expectations[key] = Excused
		case wasUnhealthy && c.bringsNewContent(), earlier[key] != "":
			expectations[key] = Recovering
		}
	}
	return expectations
}

// bringsNewContent reports whether the upgrade differs both from the deployed revision and from an interrupted attempt.
// Only then may a failure that the object reports be left over from other content.
func (c ObjectChange) bringsNewContent() bool {
	return !haveSameContent(c.Before, c.After) && !haveSameContent(c.Attempted, c.After)
}

// haveSameContent passes over the metadata, which has the chart's version in most charts.
func haveSameContent(a, b map[string]any) bool {
	return !slices.ContainsFunc(jsonvalue.Keys(a, b), func(field string) bool {
		return field != "metadata" && !jsonvalue.Equal(a[field], b[field])
	})
}

func (c ObjectChange) startsJob() bool {
	before, after := jsonvalue.Map(c.Before, "spec"), jsonvalue.Map(c.After, "spec")
	isResumed := before["suspend"] == true && after["suspend"] != true
	return object.IsJob(c.Key.GroupKind) && (c.Absent || isResumed || !jsonvalue.Equal(before["template"], after["template"]))
}
