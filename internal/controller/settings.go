package controller

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/watches"
)

// Annotations of a custom resource.
const (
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

func (k *kind) settingsOf(resource *unstructured.Unstructured) settings {
	annotations := resource.GetAnnotations()
	ceiling, err := watches.CeilingOf(annotations)
	s := settings{paused: ceiling.Paused, ceiling: min(ceiling.Mode, k.options.MaxMode), period: k.options.ReconcilePeriod, err: err}
	if k.watch.ReconcilePeriod != nil {
		s.period = *k.watch.ReconcilePeriod
	}
	if text, ok := annotations[periodAnnotation]; ok {
		if period, err := time.ParseDuration(text); err == nil {
			s.period = period
		} else {
			s.err = errors.Join(s.err, fmt.Errorf("the annotation %s is %q: write a duration, such as 5m", periodAnnotation, text))
		}
	}
	if s.period <= 0 {
		s.period = untimedPeriod
	}
	return s
}
