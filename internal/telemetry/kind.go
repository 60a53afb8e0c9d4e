// Package telemetry tells people what the operator does, through events, the log and metrics. It decides nothing.
package telemetry

import (
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/object"
)

// Sinks are what the telemetry of all kinds shares.
type Sinks struct {
	Events   *Events
	Warnings *WarningLog
	History  *history.Store
	// IsStrategy reports whether a strategy exists. A chart can name any, and those must not become labels.
	IsStrategy func(name string) bool
	// HidesOverrides keeps the values out of OverrideValuesInUse events.
	HidesOverrides bool
}

// Kind is the telemetry of one watched kind. It is safe for concurrent use.
type Kind struct {
	Log  logr.Logger
	Work Work

	name  string
	sinks Sinks
}

// NewKind makes a kind's series exist.
func NewKind(kind schema.GroupVersionKind, workers int, sinks Sinks, log logr.Logger) *Kind {
	initMetrics(kind.Kind)
	return &Kind{
		Log:   log.WithValues("apiVersion", kind.GroupVersion().String(), "kind", kind.Kind),
		Work:  newWork(strings.ToLower(kind.Kind), workers),
		name:  kind.Kind,
		sinks: sinks,
	}
}

// SetHalted says whether the kind's rollout is halted.
func (k *Kind) SetHalted(halted bool) {
	rolloutHalted.WithLabelValues(k.name).Set(asNumber(halted))
}

// CountRetained takes a change to the objects that are retained from one resource.
func (k *Kind) CountRetained(before, after []object.Ref) {
	for _, ref := range before {
		retainedObjects.WithLabelValues(k.name, ref.Kind).Dec()
	}
	for _, ref := range after {
		retainedObjects.WithLabelValues(k.name, ref.Kind).Inc()
	}
}
