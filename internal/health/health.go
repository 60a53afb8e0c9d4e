// Package health says whether a live object is in working order. It is pure.
package health

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Verdict is an object's health, in the words that follow "is" in a message.
type Verdict string

// The verdicts.
const (
	Healthy     Verdict = ""
	InProgress  Verdict = "in progress"
	Failed      Verdict = "failed"
	Terminating Verdict = "terminating"
	Unknown     Verdict = "in an unknown state"
	Missing     Verdict = "missing"
	Unreadable  Verdict = "unreadable"
)

// State is an object's health. Cause is the object's own account of what is wrong, if it gives one.
type State struct {
	Verdict Verdict
	Cause   string
	// Outage is set if it is Unreadable for a transient cause.
	Outage bool
}

var verdicts = map[status.Status]Verdict{
	status.InProgressStatus: InProgress, status.FailedStatus: Failed, status.TerminatingStatus: Terminating, status.UnknownStatus: Unknown,
}

// rules has the kinds for which kstatus alone would mislead. Each row says why.
var rules = map[schema.GroupKind]func(live *unstructured.Unstructured) State{
	// A Pod's conditions only say that it is not ready. Its containers say why.
	{Kind: "Pod"}: ofPod,
}

// Of judges an object by its kind's rule, or else by the kstatus conventions.
func Of(live *unstructured.Unstructured) State {
	if rule, ok := rules[live.GroupVersionKind().GroupKind()]; ok {
		return rule(live)
	}
	return byConvention(live)
}

func ofPod(live *unstructured.Unstructured) State {
	state := byConvention(live)
	var pod corev1.Pod
	if state.Verdict.hasCause() && runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &pod) == nil {
		state.Cause = podCause(&pod.Status)
	}
	return state
}

func (v Verdict) hasCause() bool { return v == InProgress || v == Failed }

func byConvention(live *unstructured.Unstructured) State {
	result, err := status.Compute(live)
	if err != nil {
		return State{Verdict: Unknown}
	}
	state := State{Verdict: verdicts[result.Status]}
	if state.Verdict.hasCause() {
		state.Cause = causeOf(live)
	}
	return state
}

// complaints are the conditions that say what is wrong, most telling first. kstatus's own messages
// count replicas, and would rewrite the resource's status with each pod that starts.
var complaints = []struct{ condition, status string }{
	{"ReplicaFailure", "True"}, {"Stalled", "True"}, {"Failed", "True"}, {"Progressing", "False"}, {"Ready", "False"},
}

func causeOf(live *unstructured.Unstructured) string {
	conditions, _ := jsonvalue.Map(live.Object, "status")["conditions"].([]any)
	for _, complaint := range complaints {
		for _, entry := range conditions {
			condition := jsonvalue.Map(entry)
			message, _ := condition["message"].(string)
			if condition["type"] == complaint.condition && condition["status"] == complaint.status && message != "" {
				return message
			}
		}
	}
	return ""
}
