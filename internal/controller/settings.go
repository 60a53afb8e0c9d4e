package controller

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/watches"
)

// Annotations of a custom resource.
const (
	pausedAnnotation       = "skeg.dev/paused"
	reconcileNowAnnotation = "skeg.dev/reconcile-now"
	periodAnnotation       = "helm.sdk.operatorframework.io/reconcile-period"
)

// untimedPeriod is the period where none is wanted. Verdicts still have to expire.
const untimedPeriod = 30 * time.Minute

// settings are what the flags, the watch and a resource's annotations come to.
type settings struct {
	paused bool
	// ceiling is the highest mode that any object may have.
	ceiling watches.Mode
	period  time.Duration
	// err names the annotations that cannot be read.
	err error
}

// settingsOf takes an annotation that cannot be read for the cautious choice: whoever
// wrote it wanted the operator to do less.
func (k *kind) settingsOf(resource *unstructured.Unstructured) settings {
	s := settings{ceiling: k.options.MaxMode, period: k.options.ReconcilePeriod}
	if k.watch.ReconcilePeriod != nil {
		s.period = *k.watch.ReconcilePeriod
	}
	annotations := resource.GetAnnotations()
	if text, ok := annotations[periodAnnotation]; ok {
		if period, err := time.ParseDuration(text); err == nil {
			s.period = period
		} else {
			s.err = fmt.Errorf("the annotation %s is %q: write a duration, such as 5m", periodAnnotation, text)
		}
	}
	if s.period <= 0 {
		s.period = untimedPeriod
	}
	if text := annotations[watches.ModeAnnotation]; text != "" {
		mode, err := watches.ParseMode(text)
		if err != nil {
			mode, s.err = watches.Warn, errors.Join(s.err, fmt.Errorf("the annotation %s is taken for warn: %w", watches.ModeAnnotation, err))
		}
		s.ceiling = min(s.ceiling, mode)
	}
	if text := annotations[pausedAnnotation]; text != "" {
		paused, err := strconv.ParseBool(text)
		if s.paused = paused || err != nil; err != nil {
			s.err = errors.Join(s.err, fmt.Errorf(`the annotation %s is %q, and is taken for "true": write "true" or "false"`, pausedAnnotation, text))
		}
	}
	if s.paused {
		s.ceiling = min(s.ceiling, watches.Warn)
	}
	return s
}
