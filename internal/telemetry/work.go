package telemetry

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Actions count in controller-runtime's own metrics, as if a controller named <kind>-helm ran them.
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

// Work counts one kind's work that controller-runtime does not see: actions, drift checks and slow reconciles.
type Work struct {
	queued, running, checking       prometheus.Gauge
	adds, succeeded, failed, errors prometheus.Counter
	seconds                         prometheus.Observer
	// reconcileErrors is the controller's own count.
	reconcileErrors prometheus.Counter
}

func newWork(kind string, workers int) Work {
	name := kind + "-helm"
	maxWorkers.WithLabelValues(name).Set(float64(workers))
	return Work{
		queued:          queueDepths.WithLabelValues(name, name, "0"),
		running:         activeWorkers.WithLabelValues(name),
		checking:        activeWorkers.WithLabelValues(kind + "-check"),
		adds:            queueAdds.WithLabelValues(name, name),
		succeeded:       reconciles.WithLabelValues(name, "success"),
		failed:          reconciles.WithLabelValues(name, "error"),
		errors:          reconcileErrors.WithLabelValues(name),
		seconds:         reconcileTimes.WithLabelValues(name),
		reconcileErrors: reconcileErrors.WithLabelValues(kind + "-controller"),
	}
}

// ActionQueued counts an action that has begun to wait for a permit, until [Work.ActionDequeued].
func (w Work) ActionQueued() {
	w.adds.Inc()
	w.queued.Inc()
}

// ActionDequeued counts an action that has started, or is no longer wanted.
func (w Work) ActionDequeued() {
	w.queued.Dec()
}

// ActionRunning counts an action as running, until end is called.
func (w Work) ActionRunning() (end func()) {
	w.running.Inc()
	return w.running.Dec
}

// ActionFinished counts an action's outcome.
func (w Work) ActionFinished(took time.Duration, err error) {
	w.seconds.Observe(took.Seconds())
	if err == nil {
		w.succeeded.Inc()
		return
	}
	w.failed.Inc()
	w.errors.Inc()
}

// SlowReconcile counts a reconcile that has left its worker, until end is called.
func (w Work) SlowReconcile() (end func()) {
	w.checking.Inc()
	return w.checking.Dec
}

// SlowReconcileFailed counts an error that controller-runtime was not told of.
func (w Work) SlowReconcileFailed() {
	w.reconcileErrors.Inc()
}
