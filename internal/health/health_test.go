package health

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOf(t *testing.T) {
	const (
		job       = "apiVersion: batch/v1, kind: Job"
		claim     = "apiVersion: v1, kind: PersistentVolumeClaim"
		twoGi     = "spec: {storageClassName: disk, resources: {requests: {storage: 2Gi}}}"
		paused    = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {paused: true, replicas: 2}"
		onDelete  = "apiVersion: apps/v1, metadata: {generation: 2}, spec: {updateStrategy: {type: OnDelete}}"
		custom    = "apiVersion: a.example.com/v1, kind: Widget, metadata: {generation: 2}"
		rollout   = "apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {generation: 2}"
		twoPauses = "spec: {strategy: {canary: {steps: [{pause: {duration: 1m}}, {pause: {}}]}}}"
	)
	for name, c := range map[string]struct {
		parts []string
		want  State
	}{
		"a Job that runs":         {[]string{job, "status: {active: 1}"}, State{Running: true}},
		"a suspended Job":         {[]string{job, "spec: {suspend: true}"}, State{}},
		"a complete Job":          {[]string{job, "status: {conditions: [{type: Complete, status: 'True'}]}"}, State{}},
		"a failed Job":            {[]string{job, "status: {conditions: [{type: Failed, status: 'True'}]}"}, State{Verdict: Failed}},
		"a failed pod":            {[]string{"apiVersion: v1, kind: Pod, status: {phase: Failed}"}, State{Verdict: Failed}},
		"an idle claim":           {[]string{claim, twoGi, "status: {phase: Pending}"}, State{Verdict: InProgress, IdleClass: "disk"}},
		"a claim with a consumer": {[]string{claim, twoGi, "metadata: {annotations: {volume.kubernetes.io/selected-node: a}}"}, State{Verdict: InProgress}},
		"a claim that grows":      {[]string{claim, twoGi, "status: {phase: Bound, capacity: {storage: 1Gi}}"}, State{Verdict: InProgress}},
		"a claim that has grown":  {[]string{claim, twoGi, "status: {phase: Bound, capacity: {storage: 2048Mi}}"}, State{}},
		"a claim that cannot grow": {
			[]string{claim, twoGi, "status: {phase: Bound, capacity: {storage: 1Gi}, allocatedResourceStatuses: {storage: ControllerResizeInfeasible}}"},
			State{Verdict: Failed},
		},
		"paused with old pods":         {[]string{paused, "status: {observedGeneration: 2, readyReplicas: 2}"}, State{}},
		"paused with a pod down":       {[]string{paused, "status: {observedGeneration: 2, readyReplicas: 1}"}, State{Verdict: InProgress}},
		"paused, and not observed":     {[]string{paused, "status: {observedGeneration: 1, readyReplicas: 2}"}, State{Verdict: InProgress}},
		"OnDelete with old pods":       {[]string{onDelete, "kind: DaemonSet, status: {observedGeneration: 2, desiredNumberScheduled: 1, numberReady: 1}"}, State{}},
		"OnDelete with no pod":         {[]string{onDelete, "kind: StatefulSet, status: {observedGeneration: 2}"}, State{Verdict: InProgress}},
		"a generation as text":         {[]string{custom, "status: {observedGeneration: '2'}"}, State{}},
		"an earlier one as text":       {[]string{custom, "status: {observedGeneration: '1'}"}, State{Verdict: InProgress}},
		"an earlier Ready":             {[]string{custom, "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}"}, State{Verdict: InProgress}},
		"a present Ready":              {[]string{custom, "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}"}, State{}},
		"a Ready with no generation":   {[]string{custom, "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 0}]}"}, State{}},
		"an earlier Stalled":           {[]string{custom, "status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 1}]}"}, State{}},
		"a present Stalled":            {[]string{custom, "status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 2}]}"}, State{Verdict: Failed}},
		"a healthy Rollout":            {[]string{rollout, "status: {observedGeneration: '2', phase: Healthy}"}, State{}},
		"one that was healthy":         {[]string{rollout, "status: {observedGeneration: '1', phase: Healthy}"}, State{Verdict: InProgress}},
		"a degraded one":               {[]string{rollout, "status: {observedGeneration: '2', phase: Degraded}"}, State{Verdict: Failed}},
		"one in a timed pause":         {[]string{rollout, twoPauses, "status: {observedGeneration: '2', phase: Paused, readyReplicas: 1}"}, State{Verdict: InProgress}},
		"one that waits for promotion": {[]string{rollout, twoPauses, "status: {observedGeneration: '2', phase: Paused, readyReplicas: 1, currentStepIndex: 1}"}, State{}},
	} {
		text, err := yaml.YAMLToJSON([]byte("{" + strings.Join(c.parts, ", ") + "}"))
		var live unstructured.Unstructured
		if err := errors.Join(err, live.UnmarshalJSON(text)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := Of(&live)
		got.Cause = ""
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTheManualShowsTheRules(t *testing.T) {
	var table strings.Builder
	for _, rule := range Rules {
		kind, _, _ := strings.Cut(rule.Kinds[0], ".")
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", rule.Name, kind, rule.Healthy, rule.Reason)
	}
	manual, err := os.ReadFile("../../docs/health.md")
	if err != nil || !strings.Contains(string(manual), table.String()) {
		t.Errorf("docs/health.md (%v) should have these rows:\n%s", err, &table)
	}
}
