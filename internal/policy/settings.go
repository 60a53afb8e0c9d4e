package policy

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// PeriodAnnotation is the stock operator's, for the time between two reconciles.
const PeriodAnnotation = "helm.sdk.operatorframework.io/reconcile-period"

const (
	// minPeriod bounds the work that one resource can ask for.
	minPeriod = time.Second
	// untimedPeriod is the period where none is wanted. Verdicts still have to expire.
	untimedPeriod = 30 * time.Minute
	// bunchesPerPeriod is how often in a period the timed reconciles of any resources are due.
	bunchesPerPeriod = 20
)

// Settings are what the flags, the watch and a resource's annotations come to.
type Settings struct {
	// Pause is nil unless something stops upgrades and repairs.
	Pause *status.Pause
	// Ceiling is the highest drift mode that any object may have.
	Ceiling config.Mode
	// Mode is that of most objects, when the resource is not paused.
	Mode   config.Mode
	Pin    string
	Period time.Duration
	// Regeneration is the resource's [release.AnnotationDigest].
	Regeneration string
	// ReconcileNow is that of skeg.dev/reconcile-now.
	ReconcileNow string
	// Err names the annotations that cannot be read, and Ignored those that have no effect.
	Err     error
	Ignored []string
}

// settingsOf may change the annotations. PolicyFault is [KindConfig.Fault].
func settingsOf(annotations map[string]string, watch *config.Watch, options *engine.Options, policyFault error, now time.Time) Settings {
	alias := options.Kinds[watch.GVK].PauseAnnotation
	byAlias := annotations[alias] == "true"
	if byAlias {
		annotations[config.PausedAnnotation] = "true"
	}
	asked, err := watch.CeilingOf(annotations, now)
	if byAlias && asked.PausedBy != "" {
		asked.PausedBy = alias
	}
	period, periodErr := periodOf(annotations, ptr.Deref(watch.ReconcilePeriod, options.ReconcilePeriod))
	s := Settings{
		Ceiling:      min(asked.Mode, options.MaxMode),
		Mode:         min(asked.Unpaused, options.MaxMode, watch.Drift.Mode()),
		Pin:          asked.Pin,
		Period:       period,
		Regeneration: release.AnnotationDigest(annotations[config.RegenerateAnnotation]),
		ReconcileNow: release.AnnotationDigest(annotations[config.ReconcileNowAnnotation]),
		Err:          errors.Join(err, periodErr),
		Ignored:      asked.Idle,
	}
	switch {
	case policyFault != nil:
		s.Pause = &status.Pause{Policy: policyFault}
		s.Ceiling = min(s.Ceiling, config.Warn)
	case asked.PausedBy != "":
		s.Pause = &status.Pause{Annotation: asked.PausedBy, Until: asked.Until}
	}
	return s
}

// periodOf returns a period even with an error.
func periodOf(annotations map[string]string, period time.Duration) (_ time.Duration, err error) {
	if text, isGiven := annotations[PeriodAnnotation]; isGiven {
		if given, malformed := time.ParseDuration(text); malformed == nil {
			period = given
		} else {
			err = fmt.Errorf("the annotation %s is %q: write a duration, such as 5m", PeriodAnnotation, text)
		}
	}
	if period <= 0 {
		period = untimedPeriod
	}
	return max(period, minPeriod), err
}

// NextReconcile returns when the settings call for a reconcile, if nothing else does.
func (s Settings) NextReconcile(now time.Time) time.Time {
	next := now.Add(s.Period)
	// Rounding down has reconciles come in bunches, since waking the process costs more than one at rest does.
	next = next.Add(-next.Sub(next.Truncate(s.Period / bunchesPerPeriod)))
	if s.Pause != nil && !s.Pause.Until.IsZero() && s.Pause.Until.Before(next) {
		return s.Pause.Until
	}
	return next
}
