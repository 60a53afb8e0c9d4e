package telemetry

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/drift"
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
	heldObjects = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "skeg_held_until_seconds", Help: "For each object under a hold, the Unix time at which that ends.",
	}, []string{"kind", "resource_namespace", "resource_name", "object"})
)

// resourceLabels are the labels under which one resource counts.
type resourceLabels struct {
	group                   groupLabels
	namespace, name, reason string
}

type groupLabels struct{ kind, ready, upToDate, paused, chartVersion string }

// groupSizes lets a series go with its last resource, since chart versions come and go.
var groupSizes = struct {
	sync.Mutex
	of map[groupLabels]int
}{of: map[groupLabels]int{}}

func labelsOf(resource *unstructured.Unstructured) resourceLabels {
	summary := status.Summarize(resource)
	return resourceLabels{
		group: groupLabels{
			resource.GetKind(), strconv.FormatBool(summary.Unready == ""), cmp.Or(summary.UpToDate, "Unknown"), strconv.FormatBool(summary.Paused), summary.ChartVersion,
		},
		namespace: resource.GetNamespace(), name: resource.GetName(), reason: summary.Unready,
	}
}

// count adds the resource to the gauges, with 1, or takes it out, with -1. Nil labels are in none.
func (c *resourceLabels) count(change int) {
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

// Gauges are one resource's share of the gauges. One goroutine owns them.
type Gauges struct {
	kind string
	// labels is nil until the resource has been counted.
	labels  *resourceLabels
	drifted map[drift.Reason]int
	// held are the label values of its held objects.
	held [][]string
	// forgetCreation removes the resource from the stock metric.
	forgetCreation func()
}

// NewGauges counts a resource's creation.
func NewGauges(resource *unstructured.Unstructured) *Gauges {
	return &Gauges{kind: resource.GetKind(), forgetCreation: countCreation(resource)}
}

// SetStatus counts the resource by its status.
func (g *Gauges) SetStatus(resource *unstructured.Unstructured) {
	if labels := labelsOf(resource); g.labels == nil || *g.labels != labels {
		g.labels.count(-1)
		g.labels = &labels
		g.labels.count(1)
	}
}

// SetDrifted counts the resource's objects that are drifted, or cannot be checked.
func (g *Gauges) SetDrifted(findings []drift.Finding) {
	counts := map[drift.Reason]int{}
	for _, finding := range findings {
		counts[finding.Reason]++
	}
	for _, reason := range drift.Reasons {
		if change := counts[reason] - g.drifted[reason]; change != 0 {
			driftedObjects.WithLabelValues(g.kind, string(reason)).Add(float64(change))
		}
	}
	g.drifted = counts
}

// SetHeld shows the resource's objects that are held. With none, the name does not matter.
func (g *Gauges) SetHeld(name types.NamespacedName, holds []drift.Hold) {
	var held [][]string
	for _, hold := range holds {
		labels := []string{g.kind, name.Namespace, name.Name, hold.Ref.String()}
		heldObjects.WithLabelValues(labels...).Set(float64(hold.Until.Unix()))
		held = append(held, labels)
	}
	for _, labels := range g.held {
		if !slices.ContainsFunc(held, func(other []string) bool { return slices.Equal(other, labels) }) {
			heldObjects.DeleteLabelValues(labels...)
		}
	}
	g.held = held
}

// Close takes the resource out of all gauges.
func (g *Gauges) Close() {
	g.SetDrifted(nil)
	g.SetHeld(types.NamespacedName{}, nil)
	g.labels.count(-1)
	g.forgetCreation()
}
