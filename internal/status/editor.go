package status

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
)

// maxMessage is the limit that Kubernetes conventions set on a condition's message.
const maxMessage = 32768

// Editor is a resource's status while it is being worked out.
type Editor struct {
	Status
	// stored is the status as the server has it, and others the one whose foreign fields and conditions are kept.
	stored, others map[string]any

	name       string
	generation int64
	masks      *mask.Set
	now        time.Time
}

// Edit begins with a resource's stored status. Masks apply to every error that goes into it.
func Edit(resource *unstructured.Unstructured, masks *mask.Set, now time.Time) *Editor {
	stored := jsonvalue.Map(resource.Object, "status")
	return &Editor{
		Status:     Of(resource),
		stored:     stored,
		others:     stored,
		name:       resource.GetName(),
		generation: resource.GetGeneration(),
		masks:      masks,
		now:        now,
	}
}

// Result returns the whole status, and the JSON merge patch that leads to it. The patch is empty if nothing has changed.
func (s *Editor) Result() (whole, patch map[string]any) {
	whole = s.over(s.others)
	return whole, mergePatch(s.stored, whole)
}

// set adds or updates a condition, and returns it. The message must be masked already.
func (s *Editor) set(conditionType string, value metav1.ConditionStatus, reason, message string) *Condition {
	if s.indexOf(conditionType) < 0 {
		s.Conditions = append(s.Conditions, Condition{Type: conditionType})
	}
	condition := &s.Conditions[s.indexOf(conditionType)]
	if condition.Status != value || condition.LastTransitionTime == "" {
		condition.LastTransitionTime = timestamp(s.now)
	}
	condition.Status = value
	condition.Reason = reason
	condition.Message = Clip(message, maxMessage)
	return condition
}

// raise sets a condition that is either True or absent. It is absent if there is no message.
func (s *Editor) raise(conditionType, reason, message string) {
	if message == "" {
		s.remove(conditionType)
		return
	}
	s.set(conditionType, metav1.ConditionTrue, reason, message)
}

func (s *Editor) remove(conditionType string) {
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c Condition) bool { return c.Type == conditionType })
}

func timestamp(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}
