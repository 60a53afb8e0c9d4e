package strategytest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// circumstances are what a scenario's context says, beside what its objects show.
type circumstances struct {
	Time     time.Time         `json:"time"`
	Resource strategy.Resource `json:"resource"`
	// Managers are those of every edit.
	Managers []string `json:"managers"`
}

var sampleTime = time.Date(2030, time.January, 31, 12, 0, 0, 0, time.UTC)

// context takes whatever the stand-in server would not have made of the candidate for someone's edit.
func (s *session) context(sc scenario, request strategy.Request) *strategy.Context {
	given := sc.circumstances
	if given.Managers == nil {
		given.Managers = []string{"kubectl-edit"}
	}
	resource := &given.Resource
	namespace, _ := jsonvalue.Map(sc.live, "metadata")["namespace"].(string)
	resource.APIVersion, resource.Kind = cmp.Or(resource.APIVersion, "example.com/v1"), cmp.Or(resource.Kind, "Example")
	resource.Namespace, resource.Name = cmp.Or(resource.Namespace, namespace), cmp.Or(resource.Name, "example")
	unedited := s.store(sc, request.Candidate)
	changedBy := func(path fields.Path) []string {
		live := fields.Get(request.Live, path, sc.schema)
		if live == nil || request.OwnershipUnknown || strategy.Equal(live, fields.Get(unedited, path, sc.schema)) {
			return nil
		}
		return given.Managers
	}
	return &strategy.Context{
		Time: cmp.Or(given.Time, sampleTime), Resource: *resource,
		Labels: texts(jsonvalue.Map(sc.live, "metadata", "labels")), Annotations: texts(jsonvalue.Map(sc.live, "metadata", "annotations")),
		Changes: fields.Changes(request.Desired, request.Live, sc.schema, request.OwnershipUnknown, changedBy),
	}
}

func texts(values map[string]any) map[string]string {
	converted := map[string]string{}
	for key, value := range values {
		converted[key] = fmt.Sprint(value)
	}
	return converted
}

// tolerating returns an answer's object as the operator would write it.
func tolerating(answer strategy.Answer, request strategy.Request, schema *strategy.Schema) strategy.Object {
	patterns := make([]pointer.Pattern, len(answer.Tolerated))
	for i, path := range answer.Tolerated {
		// The answer has been vetted.
		patterns[i], _ = pointer.Parse(path)
	}
	return fields.Tolerating(answer.Object, request.Desired, request.Live, schema, patterns)
}

// vetWishes checks what an answer asks of the operator, beside its verdict.
func (s *session) vetWishes(answer strategy.Answer, request strategy.Request) error {
	isDeclared := slices.ContainsFunc(s.description.HandsOverTo, func(declared strategy.Successor) bool { return declared.Name == answer.Successor.Name })
	switch {
	case request.Context != nil && !answer.RecheckAt.IsZero() && !answer.RecheckAt.After(request.Context.Time):
		return errors.New("it wants to be asked again at a time that has passed, so the operator would ask every second")
	case answer.Verdict == strategy.HandOver && !isDeclared:
		return fmt.Errorf("it hands over to %q, which its description does not list, so a mistake in that name would not stop the start", answer.Successor.Name)
	}
	return nil
}

// expectations are the parts of a case that bear on an answer's remarks. What is absent is not checked.
type expectations struct {
	Tolerated []string  `json:"tolerated"`
	Reason    string    `json:"reason"`
	RecheckAt time.Time `json:"recheckAt"`
	Successor string    `json:"successor"`
}

func (e expectations) check(answer strategy.Answer) error {
	switch tolerated := slices.Sorted(slices.Values(answer.Tolerated)); {
	case e.Tolerated != nil && !slices.Equal(tolerated, slices.Sorted(slices.Values(e.Tolerated))):
		return fmt.Errorf("it tolerates %q, want %q", tolerated, e.Tolerated)
	case !strings.Contains(answer.Reason, e.Reason):
		return fmt.Errorf("got the reason %q, want one with %q", answer.Reason, e.Reason)
	case !e.RecheckAt.IsZero() && !answer.RecheckAt.Equal(e.RecheckAt):
		return fmt.Errorf("it wants to be asked again at %s, want %s", answer.RecheckAt.Format(time.RFC3339), e.RecheckAt.Format(time.RFC3339))
	case e.Successor != "" && answer.Successor.Name != e.Successor:
		return fmt.Errorf("it hands over to %q, want %q", answer.Successor.Name, e.Successor)
	}
	return nil
}
