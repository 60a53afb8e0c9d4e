// Package status works out a custom resource's status from what a pass has found. It is pure:
// it makes no request, and is told the time.
package status

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
)

// The conditions. The first four are the stock operator's, and the last three are those that kstatus reads.
const (
	initialized         = "Initialized"
	deployed            = "Deployed"
	releaseFailed       = "ReleaseFailed"
	irreconcilable      = "Irreconcilable"
	paused              = "Paused"
	drifted             = "Drifted"
	definitionsOutdated = "DefinitionsOutdated"
	upToDate            = "UpToDate"
	ready               = "Ready"
	stalled             = "Stalled"
	reconciling         = "Reconciling"
)

// maxMessage is the limit that Kubernetes conventions set on a condition's message.
const maxMessage = 32768

// Status is a resource's status while it is being worked out. It stays untyped so
// that the fields and conditions of other controllers pass through untouched.
type Status struct {
	stored, fields map[string]any
	name           string
	generation     int64
	masks          *mask.Set
	now            time.Time
}

// Of returns a copy of a resource's status. Masks apply to every error that goes into it.
func Of(resource *unstructured.Unstructured, masks *mask.Set, now time.Time) *Status {
	s := &Status{
		stored: jsonvalue.Map(resource.Object, "status"), fields: map[string]any{},
		name: resource.GetName(), generation: resource.GetGeneration(), masks: masks, now: now,
	}
	maps.Copy(s.fields, jsonvalue.Clone(s.stored))
	return s
}

// Fields returns the whole status.
func (s *Status) Fields() map[string]any {
	return s.fields
}

// Patch returns the JSON merge patch from the stored status to this one. It is empty if nothing has changed.
func (s *Status) Patch() map[string]any {
	return mergePatch(s.stored, s.fields)
}

func mergePatch(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for _, key := range jsonvalue.Keys(from, to) {
		before, after := jsonvalue.Map(from, key), jsonvalue.Map(to, key)
		switch {
		case jsonvalue.Equal(from[key], to[key]):
		case before != nil && after != nil:
			patch[key] = mergePatch(before, after)
		default:
			patch[key] = to[key]
		}
	}
	return patch
}

func (s *Status) conditions() []any {
	conditions, _ := s.fields["conditions"].([]any)
	return conditions
}

func ofType(conditionType string) func(any) bool {
	return func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return condition["type"] == conditionType
	}
}

// get returns a condition, or nil.
func (s *Status) get(conditionType string) map[string]any {
	at := slices.IndexFunc(s.conditions(), ofType(conditionType))
	if at < 0 {
		return nil
	}
	condition, _ := s.conditions()[at].(map[string]any)
	return condition
}

// set adds or updates a condition. The message must be masked already.
func (s *Status) set(conditionType string, value metav1.ConditionStatus, reason, message string) {
	condition := s.get(conditionType)
	if condition == nil {
		condition = map[string]any{"type": conditionType}
		s.fields["conditions"] = append(s.conditions(), condition)
	}
	if condition["status"] != string(value) || condition["lastTransitionTime"] == nil {
		condition["lastTransitionTime"] = timestamp(s.now)
	}
	condition["status"], condition["reason"], condition["message"] = string(value), reason, Clip(message, maxMessage)
}

// raise sets a condition that is either True or absent. It is absent if there is no message.
func (s *Status) raise(conditionType, reason, message string) {
	if message == "" {
		s.remove(conditionType)
		return
	}
	s.set(conditionType, metav1.ConditionTrue, reason, message)
}

func (s *Status) remove(conditionType string) {
	if s.get(conditionType) != nil {
		s.fields["conditions"] = slices.DeleteFunc(s.conditions(), ofType(conditionType))
	}
}

// setList sets a field to a list, or removes it if the list is empty.
func setList[T any](fields map[string]any, key string, items []T) {
	delete(fields, key)
	for _, item := range items {
		list, _ := fields[key].([]any)
		fields[key] = append(list, item)
	}
}

func timestamp(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}

func textAt(fields map[string]any, key string) string {
	text, _ := fields[key].(string)
	return text
}
