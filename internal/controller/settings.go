package controller

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/status"
)

const periodAnnotation = "helm.sdk.operatorframework.io/reconcile-period"

const (
	// minPeriod bounds the work that one resource can ask for.
	minPeriod = time.Second
	// untimedPeriod is the period where none is wanted. Verdicts still have to expire.
	untimedPeriod = 30 * time.Minute
	// bunchesPerPeriod is how often in a period the timed passes of any resources are due.
	bunchesPerPeriod = 20
)

// settings are what the flags, the watch and a resource's annotations come to.
type settings struct {
	// pause is nil unless something stops upgrades and repairs.
	pause *status.Pause
	// ceiling is the highest mode that any object may have.
	ceiling config.Mode
	pin     string
	period  time.Duration
	// err names the annotations that cannot be read, and idle those that have no effect.
	err  error
	idle []string
}

func (o *operator) settingsOf(t *terms, watch *config.Watch, resource *unstructured.Unstructured, now time.Time) settings {
	annotations := resource.GetAnnotations()
	alias := o.options.Kinds[watch.GVK].PauseAnnotation
	byAlias := annotations[alias] == "true"
	if byAlias {
		annotations[config.PausedAnnotation] = "true"
	}
	asked, err := watch.CeilingOf(annotations, now)
	if byAlias && asked.PausedBy != "" {
		asked.PausedBy = alias
	}
	s := settings{ceiling: min(asked.Mode, o.options.MaxMode), pin: asked.Pin, period: o.options.ReconcilePeriod, err: err, idle: asked.Idle}
	switch {
	case t.frozen != nil:
		s.pause, s.ceiling = &status.Pause{Policy: t.frozen}, min(s.ceiling, config.Warn)
	case asked.PausedBy != "":
		s.pause = &status.Pause{Annotation: asked.PausedBy, Until: asked.Until}
	}
	if watch.ReconcilePeriod != nil {
		s.period = *watch.ReconcilePeriod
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
	s.period = max(s.period, minPeriod)
	return s
}

// nextPass returns when the settings call for a pass, if nothing else does.
func (s settings) nextPass(now time.Time) time.Time {
	next := now.Add(s.period)
	// Rounding down has passes come in bunches, since waking the process costs more than a pass at rest does.
	next = next.Add(-next.Sub(next.Truncate(s.period / bunchesPerPeriod)))
	if s.pause != nil {
		return earliest(next, s.pause.Until)
	}
	return next
}

// inputsOf returns the digest of all that an attempt goes by. It is shown in the
// status, so it is keyed: the values may come from Secrets.
func (in *instance) inputsOf(resource *unstructured.Unstructured, valuesDigest string) string {
	k := in.kind
	options := &k.operator.options
	annotations, hybrid := resource.GetAnnotations(), options.Helm.AnnotationNames()
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		setsHelm := strings.HasPrefix(name, helm.StockPrefix) && name != periodAnnotation || slices.Contains(hybrid, name)
		return !setsHelm && name != config.ReconcileNowAnnotation && name != config.RegenerateAnnotation
	})
	hash := hmac.New(sha256.New, k.operator.key.secret)
	_, _ = fmt.Fprintf(hash, "%s %s %s %v %v %q", in.recipe().Digest, valuesDigest, in.tools.job.Watch.Digest, options.Helm.Timeout, options.Render, annotations)
	_, _ = fmt.Fprint(hash, k.operator.shapingOf(resource))
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
