package controller

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Jobs count in controller-runtime's own metrics, as if a controller named <kind>-helm ran them.
// That library keeps its collectors to itself, but gives them up to whoever registers their like.
var (
	reconciles = libraryMetric(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "controller_runtime_reconcile_total", Help: "Total number of reconciliations per controller",
	}, []string{"controller", "result"}))
	reconcileErrors = libraryMetric(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "controller_runtime_reconcile_errors_total", Help: "Total number of reconciliation errors per controller",
	}, []string{"controller"}))
	reconcileTimes = libraryMetric(prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "controller_runtime_reconcile_time_seconds", Help: "Length of time per reconciliation per controller",
	}, []string{"controller"}))
	maxWorkers = libraryMetric(prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "controller_runtime_max_concurrent_reconciles", Help: "Maximum number of concurrent reconciles per controller",
	}, []string{"controller"}))
	activeWorkers = libraryMetric(prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "controller_runtime_active_workers", Help: "Number of currently used workers per controller",
	}, []string{"controller"}))
	queueDepths = libraryMetric(prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "workqueue_depth", Help: "Current depth of workqueue by workqueue and priority",
	}, []string{"name", "controller", "priority"}))
	queueAdds = libraryMetric(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "workqueue_adds_total", Help: "Total number of adds handled by workqueue",
	}, []string{"name", "controller"}))
)

// libraryMetric returns the registered collector that is like this one. If a later version of the
// library describes its own differently, the series are lost, but the operator runs.
func libraryMetric[T prometheus.Collector](like T) T {
	registered, _ := errors.AsType[prometheus.AlreadyRegisteredError](metrics.Registry.Register(like))
	if existing, ok := registered.ExistingCollector.(T); ok {
		return existing
	}
	return like
}

// jobMetrics are the series of one kind's jobs and checks.
type jobMetrics struct {
	waiting, active, checking       prometheus.Gauge
	adds, succeeded, failed, errors prometheus.Counter
	// passErrors is the controller's own count, for the passes that end without it.
	passErrors prometheus.Counter
	seconds    prometheus.Observer
}

func newJobMetrics(kind string, places int) jobMetrics {
	name := kind + "-helm"
	maxWorkers.WithLabelValues(name).Set(float64(places))
	return jobMetrics{
		waiting: queueDepths.WithLabelValues(name, name, "0"), adds: queueAdds.WithLabelValues(name, name),
		active: activeWorkers.WithLabelValues(name), checking: activeWorkers.WithLabelValues(kind + "-check"),
		succeeded: reconciles.WithLabelValues(name, "success"), failed: reconciles.WithLabelValues(name, "error"),
		errors: reconcileErrors.WithLabelValues(name), seconds: reconcileTimes.WithLabelValues(name),
		passErrors: reconcileErrors.WithLabelValues(kind + "-controller"),
	}
}

func (m jobMetrics) queued() {
	m.adds.Inc()
	m.waiting.Inc()
}

func (m jobMetrics) finished(took time.Duration, err error) {
	m.seconds.Observe(took.Seconds())
	if err == nil {
		m.succeeded.Inc()
		return
	}
	m.failed.Inc()
	m.errors.Inc()
}
