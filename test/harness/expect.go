package harness

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Check reports how an object differs from the fields now, with its conditions as a clue.
func (n *Namespace) Check(ref string, fields Fields) error {
	n.t.Helper()
	_, err := n.check(ref, fields)
	return err
}

func (n *Namespace) check(ref string, fields Fields) (*unstructured.Unstructured, error) {
	n.t.Helper()
	object := n.Get(ref)
	if err := fields.Check(object); err != nil {
		return nil, fmt.Errorf("%s in %q: %w\nconditions: %.3000s", ref, n.Name, err, JSON(Field(object, "/status/conditions")))
	}
	return object, nil
}

// Expect waits until an object exists and has the fields, and returns it.
func (n *Namespace) Expect(ref string, fields Fields) (object *unstructured.Unstructured) {
	n.t.Helper()
	Eventually(n.t, func() (err error) {
		object, err = n.check(ref, fields)
		return err
	})
	return object
}

// ExpectGone waits until an object does not exist.
func (n *Namespace) ExpectGone(ref string) {
	n.t.Helper()
	Eventually(n.t, func() error {
		if object := n.Get(ref); object != nil {
			return fmt.Errorf("%s in %q is still there, with finalizers %q and conditions %s",
				ref, n.Name, object.GetFinalizers(), JSON(Field(object, "/status/conditions")))
		}
		return nil
	})
}

// Condition describes a condition. An empty reason accepts any, and the message must contain each part.
func Condition(conditionType, status, reason string, messageParts ...string) Fields {
	path := "/status/conditions/[type=" + conditionType + "]"
	fields := Fields{path + "/status": status}
	if reason != "" {
		fields[path+"/reason"] = reason
	}
	if len(messageParts) > 0 {
		fields[path+"/message"] = Containing(messageParts...)
	}
	return fields
}

// ExpectCondition waits for a Condition on an object, and returns the object.
func (n *Namespace) ExpectCondition(ref, conditionType, status, reason string, messageParts ...string) *unstructured.Unstructured {
	n.t.Helper()
	return n.Expect(ref, Condition(conditionType, status, reason, messageParts...))
}

// Event is a Kubernetes event.
type Event struct {
	Type, Reason, Message string
	// Kind and Name are those of the object that the event is about.
	Kind, Name string
}

// Events lists the namespace's events.
func (n *Namespace) Events() []Event {
	n.t.Helper()
	var events []Event
	for _, item := range n.List("events.", "") {
		text := func(path string) string {
			value, _ := Field(&item, path).(string)
			return value
		}
		events = append(events, Event{
			Type: text("/type"), Reason: text("/reason"), Message: text("/message"),
			Kind: text("/involvedObject/kind"), Name: text("/involvedObject/name"),
		})
	}
	return events
}

// ExpectEvent waits for an event with the reason, whose message contains each part, and returns it.
func (n *Namespace) ExpectEvent(reason string, messageParts ...string) (found Event) {
	n.t.Helper()
	Eventually(n.t, func() error {
		events := n.Events()
		i := slices.IndexFunc(events, func(e Event) bool { return e.Reason == reason && Containing(messageParts...).Accepts(e.Message) })
		if i < 0 {
			return fmt.Errorf("%q has no %s event with %q, only %+v", n.Name, reason, messageParts, events)
		}
		found = events[i]
		return nil
	})
	return found
}
