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
)

// Annotations of a custom resource.
const (
	reconcileNowAnnotation = "skeg.dev/reconcile-now"
	periodAnnotation       = "helm.sdk.operatorframework.io/reconcile-period"
)

const (
	// minPeriod bounds the work that one resource can ask for.
	minPeriod = time.Second
	// untimedPeriod is the period where none is wanted. Verdicts still have to expire.
	untimedPeriod = 30 * time.Minute
)

// settings are what the flags, the watch and a resource's annotations come to.
type settings struct {
	paused bool
	// ceiling is the highest mode that any object may have.
	ceiling config.Mode
	period  time.Duration
	// err names the annotations that cannot be read.
	err error
}

func (k *kind) settingsOf(resource *unstructured.Unstructured) settings {
	annotations := resource.GetAnnotations()
	ceiling, err := config.CeilingOf(annotations)
	s := settings{paused: ceiling.Paused, ceiling: min(ceiling.Mode, k.operator.options.MaxMode), period: k.operator.options.ReconcilePeriod, err: err}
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
	s.period = max(s.period, minPeriod)
	return s
}

// inputsOf returns the digest of all that an attempt goes by. It is shown in the
// status, so it is keyed: the values may come from Secrets.
func (k *kind) inputsOf(resource *unstructured.Unstructured, valuesDigest string) string {
	options := &k.operator.options
	annotations, hybrid := resource.GetAnnotations(), options.Helm.AnnotationNames()
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		setsHelm := strings.HasPrefix(name, helm.StockPrefix) && name != periodAnnotation || slices.Contains(hybrid, name)
		return !setsHelm && name != reconcileNowAnnotation
	})
	hash := hmac.New(sha256.New, k.operator.key.secret)
	_, _ = fmt.Fprintf(hash, "%s %s %s %v %v %q", k.recipe.Digest, valuesDigest, k.watch.Digest, options.Helm.Timeout, options.Render, annotations)
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
