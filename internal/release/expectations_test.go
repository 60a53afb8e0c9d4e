package release

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

func TestExpect(t *testing.T) {
	front := object.Key{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Name: "front"}
	job := object.Key{GroupKind: schema.GroupKind{Group: "batch", Kind: "Job"}, Name: "migrate"}
	version := func(label, template string, suspend bool) map[string]any {
		return map[string]any{"metadata": label, "spec": map[string]any{"template": template, "suspend": suspend}}
	}
	one, relabelled, two := version("a", "one", false), version("b", "one", false), version("a", "two", false)
	for name, c := range map[string]struct {
		change  ObjectChange
		earlier Expectations
		want    Expectation
	}{
		"healthy":                          {ObjectChange{Key: front, Before: one, After: one}, nil, ""},
		"unhealthy, and only relabelled":   {ObjectChange{Key: front, Before: one, After: relabelled, Unhealthy: true}, nil, Excused},
		"unhealthy, and changed":           {ObjectChange{Key: front, Before: one, After: two, Unhealthy: true}, nil, Recovering},
		"unhealthy by an untried revision": {ObjectChange{Key: front, Before: two, After: two, Unhealthy: true}, Expectations{}, ""},
		"excused before that revision":     {ObjectChange{Key: front, Before: one, After: one}, Expectations{front.String(): Excused}, Excused},
		"and changed now":                  {ObjectChange{Key: front, Before: one, After: two}, Expectations{front.String(): Excused}, Recovering},
		"broken by an interrupted attempt": {ObjectChange{Key: front, Before: one, Attempted: two, After: two, Unhealthy: true}, Expectations{}, ""},
		"recovering before that attempt":   {ObjectChange{Key: front, Before: one, Attempted: two, After: two, Unhealthy: true}, Expectations{front.String(): Recovering}, Recovering},
		"changed since that attempt":       {ObjectChange{Key: front, Before: one, Attempted: version("a", "typo", false), After: two, Unhealthy: true}, Expectations{}, Recovering},
		"a new Job":                        {ObjectChange{Key: job, After: one, Absent: true}, nil, Finishing},
		"a Job that is made anew":          {ObjectChange{Key: job, Before: one, After: two, Unhealthy: true}, nil, Finishing},
		"a Job that is resumed":            {ObjectChange{Key: job, Before: version("a", "one", true), After: one}, nil, Finishing},
		"a Job from before":                {ObjectChange{Key: job, Before: one, After: relabelled}, nil, ""},
		"a Job of an untried revision":     {ObjectChange{Key: job, Before: one, After: one}, Expectations{job.String(): Finishing}, Finishing},
	} {
		if got := Expect([]ObjectChange{c.change}, c.earlier)[c.change.Key.String()]; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
