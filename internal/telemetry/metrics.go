package telemetry

import (
	"context"

	"github.com/operator-framework/operator-lib/handler"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/object"
)

// No label names a resource or an object, so the number of series stays bounded.
var (
	driftChecks = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "skeg_drift_checks_total", Help: "Checks of one object, by result: in_sync, drifted or error.",
	}, []string{"kind", "strategy", "result"})
	driftedObjects = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "skeg_drifted_objects", Help: "Objects that are drifted or cannot be checked, by the reason of the Drifted condition.",
	}, []string{"kind", "reason"})
	driftCorrections = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "skeg_drift_corrections_total", Help: "Repairs of one object, by result: corrected or failed.",
	}, []string{"kind", "strategy", "result"})
	releaseActions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "skeg_release_actions_total", Help: "Installs, upgrades, rollbacks and uninstalls, by result: succeeded or failed.",
	}, []string{"kind", "action", "result"})
	renders = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "skeg_renders_total", Help: "Steps that rendered a chart.",
	}, []string{"kind"})
	retainedObjects = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "skeg_retained_objects", Help: "Objects that are retained from resources of a kind, deleted ones included, by their own kind.",
	}, []string{"kind", "object_kind"})
	rolloutHalted = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "skeg_rollout_halted", Help: "1 while the rollout of a kind's latest recipe is halted.",
	}, []string{"kind"})
	policyUnusable = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "skeg_policy_unusable", Help: "1 while the policy's ConfigMap cannot be read or used.",
	})
)

func asNumber(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// SetPolicyUnusable sets the gauge of that name.
func SetPolicyUnusable(unusable bool) {
	policyUnusable.Set(asNumber(unusable))
}

// initMetrics makes a kind's series exist from the start, so that a first increase shows.
func initMetrics(kind string) {
	renders.WithLabelValues(kind)
	rolloutHalted.WithLabelValues(kind)
	retainedObjects.WithLabelValues(kind, object.Claims.Kind)
	for _, reason := range drift.Reasons {
		driftedObjects.WithLabelValues(kind, string(reason))
	}
}

// countCreation adds a resource to the stock metric resource_created_at_seconds.
// operator-lib owns that metric, and lets only its event handler change it.
func countCreation(resource *unstructured.Unstructured) (forget func()) {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: resource.GetNamespace(), Name: resource.GetName(), CreationTimestamp: resource.GetCreationTimestamp(),
	}}
	object.SetGroupVersionKind(resource.GroupVersionKind())
	var counter handler.InstrumentedEnqueueRequestForObject[client.Object]
	counter.Create(context.Background(), event.CreateEvent{Object: object}, noQueue{})
	return func() { counter.Delete(context.Background(), event.DeleteEvent{Object: object}, noQueue{}) }
}

type noQueue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
}

func (noQueue) Add(reconcile.Request) {}
