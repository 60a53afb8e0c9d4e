package health

import (
	"fmt"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

var verdicts = map[status.Status]Verdict{
	status.InProgressStatus:  InProgress,
	status.FailedStatus:      Failed,
	status.TerminatingStatus: Terminating,
	status.UnknownStatus:     Unknown,
}

func byKStatus(live *unstructured.Unstructured) State {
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

func (v Verdict) hasCause() bool { return v == InProgress || v == Failed }

// notObserved is an object whose status is about an earlier spec.
var notObserved = State{Verdict: InProgress, Cause: "its controller has not reported on the present spec yet"}

// byConditions is kstatus for a status and conditions that are of the present generation.
func byConditions(live *unstructured.Unstructured) State {
	reported := jsonvalue.Map(live.Object, "status")
	if isEarlier(reported, live) {
		return notObserved
	}
	var present []any
	for _, condition := range conditionsOf(live) {
		switch {
		case !isEarlier(condition, live):
			present = append(present, condition)
		case condition["type"] == "Ready":
			return notObserved
		}
	}
	current := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
	current.Object["status"] = map[string]any{"conditions": present}
	return byKStatus(current)
}

// isEarlier reports whether a status or a condition says that it is about an earlier generation. Some controllers write that as text.
func isEarlier(report map[string]any, live *unstructured.Unstructured) bool {
	observed, err := strconv.ParseInt(fmt.Sprint(report["observedGeneration"]), 10, 64)
	_, isCondition := report["type"]
	// A controller that never sets the field of a condition may write a zero.
	isUnset := err != nil || observed == 0 && isCondition
	return !isUnset && observed < live.GetGeneration()
}

func conditionsOf(live *unstructured.Unstructured) []map[string]any {
	entries, _ := jsonvalue.Map(live.Object, "status")["conditions"].([]any)
	conditions := make([]map[string]any, len(entries))
	for i, entry := range entries {
		conditions[i] = jsonvalue.Map(entry)
	}
	return conditions
}

// complaints are the conditions that say what is wrong, most telling first. kstatus's own messages
// count replicas, and would rewrite the resource's status with each pod that starts.
var complaints = []struct{ condition, status string }{
	{"ReplicaFailure", "True"}, {"Stalled", "True"}, {"Failed", "True"}, {"Progressing", "False"}, {"Ready", "False"},
}

func causeOf(live *unstructured.Unstructured) string {
	for _, complaint := range complaints {
		for _, condition := range conditionsOf(live) {
			message, _ := condition["message"].(string)
			if condition["type"] == complaint.condition && condition["status"] == complaint.status && message != "" {
				return message
			}
		}
	}
	return ""
}
