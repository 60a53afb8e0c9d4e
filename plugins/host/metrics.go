package host

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	duration *prometheus.HistogramVec
	restarts *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) (*metrics, error) {
	m := &metrics{
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "skeg_strategy_call_duration_seconds",
			Help:    "Time that a strategy took over a batch of objects or a set of options.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10},
		}, []string{"strategy"}),
		restarts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "skeg_strategy_restarts_total",
			Help: "Times that a strategy's program was started again after a failure.",
		}, []string{"strategy"}),
	}
	if registerer == nil {
		return m, nil
	}
	return m, errors.Join(register(registerer, &m.duration), register(registerer, &m.restarts))
}

// register registers a collector, or replaces it by the one that another host did.
func register[C prometheus.Collector](registerer prometheus.Registerer, collector *C) error {
	err := registerer.Register(*collector)
	if already, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if existing, ok := already.ExistingCollector.(C); ok {
			*collector = existing
			return nil
		}
	}
	return err
}
