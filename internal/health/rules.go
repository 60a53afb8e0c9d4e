package health

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// Rule is how some objects are judged.
type Rule struct {
	// Name is what `skeg explain` shows.
	Name string
	// Kinds are written Kind.group.
	Kinds []string
	// Healthy says when an object is, and Reason why kstatus alone would mislead.
	Healthy, Reason string
	// Source is the code of the controller that writes the status.
	Source string

	// applies, if set, narrows the rule to some objects of its kinds.
	applies func(*unstructured.Unstructured) bool
	judge   func(*unstructured.Unstructured) State
}

// Rules is the table of health rules. The first that fits an object is its rule.
var Rules = []Rule{
	{
		Name: "job", Kinds: []string{"Job.batch"}, judge: typed(ofJob),
		Healthy: "Unless it has failed",
		Reason:  "A Job may run for days, or be suspended. Only the health gate waits for one.",
		Source:  "kubernetes/kubernetes: pkg/controller/job/job_controller.go",
	},
	{
		Name: "pod", Kinds: []string{"Pod"}, judge: ofPod,
		Healthy: "If it is ready, or has succeeded",
		Reason:  "kstatus takes a pod that has failed for one that is done.",
		Source:  "kubernetes/kubernetes: pkg/kubelet/kubelet_pods.go",
	},
	{
		Name: "claim", Kinds: []string{"PersistentVolumeClaim"}, judge: typed(ofClaim),
		Healthy: "If it has the capacity that it asks for, or waits for its first consumer",
		Reason:  "A claim for a nightly backup is not bound until that night.",
		Source:  "kubernetes/kubernetes: pkg/controller/volume/persistentvolume/pv_controller.go",
	},
	{
		Name: "paused", Kinds: []string{"Deployment.apps"}, applies: isPaused, judge: typed(ofPausedDeployment),
		Healthy: "While it is paused: if its pods are ready",
		Reason:  "Its pods keep their version until someone resumes it.",
		Source:  "kubernetes/kubernetes: pkg/controller/deployment/sync.go",
	},
	{
		Name: "on-delete", Kinds: []string{"DaemonSet.apps"}, applies: isOnDelete, judge: typed(ofOnDeleteDaemonSet),
		Healthy: "With `OnDelete`: if its pods are ready",
		Reason:  "Its pods keep their version until someone deletes them.",
		Source:  "kubernetes/kubernetes: pkg/controller/daemon/daemon_controller.go",
	},
	{
		Name: "on-delete", Kinds: []string{"StatefulSet.apps"}, applies: isOnDelete, judge: typed(ofOnDeleteStatefulSet),
		Healthy: "With `OnDelete`: if its pods are ready",
		Reason:  "kstatus does not look at its pods at all.",
		Source:  "kubernetes/kubernetes: pkg/controller/statefulset/stateful_set_control.go",
	},
	{
		Name: "argo-rollout", Kinds: []string{"Rollout.argoproj.io"}, judge: typed(ofArgoRollout),
		Healthy: "In the phase `Healthy`, or with its pods ready while it waits to be promoted. `Degraded` is a failure.",
		Reason:  "It has no `Ready` condition.",
		Source:  "argoproj/argo-rollouts: utils/rollout/rolloututil.go",
	},
}

// The rules for all other objects.
var (
	kstatusRule    = Rule{Name: "kstatus", judge: byKStatus}
	conditionsRule = Rule{Name: "conditions", judge: byConditions}
)

// RuleFor returns the rule of a live or rendered object.
func RuleFor(o *unstructured.Unstructured) Rule {
	kind := o.GroupVersionKind().GroupKind().String()
	for _, rule := range Rules {
		if slices.Contains(rule.Kinds, kind) && (rule.applies == nil || rule.applies(o)) {
			return rule
		}
	}
	if status.GetLegacyConditionsFn(o) != nil {
		return kstatusRule
	}
	return conditionsRule
}

// NeedsStatus reports whether an object of a kind cannot be healthy without a status. Most kinds never have one.
func NeedsStatus(kind schema.GroupKind) bool {
	return slices.ContainsFunc(Rules, func(rule Rule) bool { return slices.Contains(rule.Kinds, kind.String()) })
}

// typed gives a rule its object as a struct.
func typed[T any](judge func(*T) State) func(*unstructured.Unstructured) State {
	return func(live *unstructured.Unstructured) State {
		var o T
		if runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &o) != nil {
			return State{Verdict: Unknown}
		}
		return judge(&o)
	}
}
