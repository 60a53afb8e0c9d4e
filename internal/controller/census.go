package controller

import (
	"cmp"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/status"
)

var (
	resourceCounts = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "skeg_resources", Help: "Custom resources, by readiness, the reason of their UpToDate condition, pause and deployed chart version.",
	}, []string{"kind", "ready", "up_to_date", "paused", "chart_version"})
	// Prometheus gives every series a label called namespace, which is the operator's.
	unreadyResources = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "skeg_resource_unready", Help: "1 for each custom resource that is not ready, with the reason of its Ready condition.",
	}, []string{"kind", "resource_namespace", "resource_name", "reason"})
)

// census is the labels under which one resource counts.
type census struct {
	group                   censusGroup
	namespace, name, reason string
}

type censusGroup struct{ kind, ready, upToDate, paused, chartVersion string }

// groupSizes lets a series go with its last resource, since chart versions come and go.
var groupSizes = struct {
	sync.Mutex
	of map[censusGroup]int
}{of: map[censusGroup]int{}}

func censusOf(resource *unstructured.Unstructured) census {
	summary := status.Summarize(resource)
	return census{
		group: censusGroup{
			resource.GetKind(), strconv.FormatBool(summary.Unready == ""), cmp.Or(summary.UpToDate, "Unknown"), strconv.FormatBool(summary.Paused), summary.ChartVersion,
		},
		namespace: resource.GetNamespace(), name: resource.GetName(), reason: summary.Unready,
	}
}

// count adds the resource to the gauges, with 1, or takes it out, with -1. A nil census is in none.
func (c *census) count(change int) {
	if c == nil {
		return
	}
	g := c.group
	switch {
	case c.reason == "":
	case change > 0:
		unreadyResources.WithLabelValues(g.kind, c.namespace, c.name, c.reason).Set(1)
	default:
		unreadyResources.DeleteLabelValues(g.kind, c.namespace, c.name, c.reason)
	}
	groupSizes.Lock()
	defer groupSizes.Unlock()
	groupSizes.of[g] += change
	labels := []string{g.kind, g.ready, g.upToDate, g.paused, g.chartVersion}
	if size := groupSizes.of[g]; size > 0 {
		resourceCounts.WithLabelValues(labels...).Set(float64(size))
		return
	}
	delete(groupSizes.of, g)
	resourceCounts.DeleteLabelValues(labels...)
}
