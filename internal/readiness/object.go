package readiness

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// maxOutput bounds one output, as JSON.
const maxOutput = 4 << 10

// tracked is one object, with the watch's expressions that match it.
type tracked struct {
	// rule is nil where package health judges.
	rule    *config.HealthRule
	outputs []config.Output
	// podSelector is empty unless the object is a workload.
	podSelector   string
	isStatefulSet bool
	last          evaluation
}

// evaluation is what has been worked out of one version of an object.
type evaluation struct {
	of     *kube.Snapshot
	health health.State
	// outputs has a nil for each that has no value.
	outputs map[string]any
	// set is nil unless the object is a StatefulSet. It has no pod template.
	set *appsv1.StatefulSet
}

func track(o inventory.Object, watch *config.Watch) *tracked {
	t := &tracked{podSelector: podSelector(o), isStatefulSet: statefulset.Is(o.Ref), rule: watch.HealthRuleFor(o.Body)}
	for _, output := range watch.Outputs {
		if output.Match.Matches(o.Body) {
			t.outputs = append(t.outputs, output)
		}
	}
	return t
}

func (t *tracked) hasExpressions() bool {
	return t.rule != nil || len(t.outputs) > 0
}

func (t *tracked) health(reading drift.Reading) health.State {
	switch {
	case reading.Err != nil:
		return health.State{Verdict: health.Unreadable, Outage: kube.Transient(reading.Err)}
	case reading.Live != nil && t.rule != nil:
		return t.evaluate(reading.Live).health
	case reading.Live != nil:
		return reading.Live.Health()
	case reading.Expires:
		return health.State{}
	}
	return health.State{Verdict: health.Missing}
}

// setIn returns nil unless the object is a StatefulSet that has been read.
func (t *tracked) setIn(reading drift.Reading) *appsv1.StatefulSet {
	if !t.isStatefulSet || reading.Live == nil {
		return nil
	}
	return t.evaluate(reading.Live).set
}

// evaluate runs the object's expressions, unless it has for this version.
func (t *tracked) evaluate(live *kube.Snapshot) evaluation {
	if t.last.of == live {
		return t.last
	}
	e := evaluation{of: live, health: live.Health()}
	// An object that cannot be decoded makes every expression fail, which they allow for.
	decoded, _ := live.Decode()
	if t.rule != nil && !live.Terminating {
		e.health = healthByRule(t.rule, decoded.Object)
	}
	if t.isStatefulSet {
		e.set = outlineOf(live)
	}
	e.outputs = outputsOf(t.outputs, decoded.Object)
	t.last = e
	return e
}

// healthByRule takes an error for a no: the field may just not be there yet.
func healthByRule(rule *config.HealthRule, live map[string]any) health.State {
	variables := map[string]any{config.ObjectVariable: live}
	if rule.Failed != nil {
		if failed, _ := rule.Failed.Bool(variables); failed {
			return health.State{Verdict: health.Failed, Cause: rule.Failed.String() + " holds"}
		}
	}
	if healthy, _ := rule.Healthy.Bool(variables); !healthy {
		return health.State{Verdict: health.InProgress, Cause: rule.Healthy.String() + " does not hold"}
	}
	return health.State{}
}

// outputsOf takes a Secret's data out of the live object first.
func outputsOf(outputs []config.Output, live map[string]any) map[string]any {
	if object.IsSecret(live) {
		delete(live, "data")
		// kubectl notes the data there too.
		delete(jsonvalue.Map(live, "metadata", "annotations"), corev1.LastAppliedConfigAnnotation)
	}
	values := map[string]any{}
	for _, output := range outputs {
		// An error is a field that is not there yet.
		value, _ := output.Value.JSON(map[string]any{config.ObjectVariable: live})
		if text, _ := jsonvalue.Encode(value); value == "" || len(text) > maxOutput {
			value = nil
		}
		values[output.Name] = value
	}
	return values
}

// outlineOf returns a live StatefulSet without its bulky parts, or nil if it cannot be read.
func outlineOf(live *kube.Snapshot) *appsv1.StatefulSet {
	var set appsv1.StatefulSet
	if jsonvalue.DecodeInto(live.JSON, &set) != nil {
		return nil
	}
	set.Spec.Template = corev1.PodTemplateSpec{}
	for i := range set.ManagedFields {
		set.ManagedFields[i].FieldsV1 = nil
	}
	return &set
}
