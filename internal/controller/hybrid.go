package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

// Hybrid is the Go code that a hybrid operator adds to a kind. The zero value is none. The public type skeg.Kind describes it.
type Hybrid struct {
	Translator   values.Translator
	PostRenderer job.PostRenderer
	// Program is the digest of the executable, if there is a post-renderer.
	Program         string
	Extensions      map[Stage][]Extension
	Watches         []source.Source
	PauseAnnotation string
	BriefStatus     bool
}

// Extension may change the status of its copy of a resource.
type Extension func(ctx context.Context, resource *unstructured.Unstructured) error

// Stage is when a hybrid operator's code runs. It is the reason of the condition that reports a failure.
type Stage string

// The stages.
const (
	Before          Stage = "Before"
	After           Stage = "After"
	BeforeUninstall Stage = "BeforeUninstall"
	AfterUninstall  Stage = "AfterUninstall"
	postHook        Stage = "PostHook"
)

// shapingOf returns the digest of what a post-renderer goes by besides the render, or "" if there is none.
func (o *operator) shapingOf(resource *unstructured.Unstructured) string {
	h := o.options.Kinds[resource.GroupVersionKind()]
	if h.PostRenderer == nil {
		return ""
	}
	content, annotations := maps.Clone(resource.Object), resource.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	content["status"], content["metadata"] = nil, []map[string]string{resource.GetLabels(), annotations}
	// It has been JSON before.
	digest, _ := jsonvalue.Digest([]any{h.Program, content})
	return digest[:32]
}

// extend runs a stage's extensions until one fails, and stores what they have made of the status.
func (in *instance) extend(ctx context.Context, s *situation, stage Stage) error {
	extensions := in.kind.hybrid.Extensions[stage]
	if len(extensions) == 0 && status.FailedStage(s.resource) != string(stage) {
		return nil
	}
	if in.place != nil {
		defer in.place.Waiting()()
	}
	left := jsonvalue.Map(s.resource.Object, "status")
	var failure error
	for i, extension := range extensions {
		given := withVersion(s.resource, s.resource.GetResourceVersion(), map[string]any{}).DeepCopy()
		maps.Copy(jsonvalue.Map(given.Object, "status"), jsonvalue.Clone(left))
		err := in.call(ctx, func(ctx context.Context) error { return extension(ctx, given) })
		changed, malformed := jsonvalue.Normalize(jsonvalue.Map(given.Object, "status"))
		if malformed == nil {
			left = changed
		}
		if err := errors.Join(err, malformed); err != nil {
			// It is not wrapped: a conflict of the extension's own must not pass for one on the resource.
			failure = fmt.Errorf("extension %d of %s: %s", i+1, stage, err.Error())
			break
		}
	}
	err := in.noteStage(ctx, s, stage, failure, func(st *status.Status) { st.Extend(left) })
	return errors.Join(failure, err)
}

// call keeps a slow or panicking extension from holding up any other resource.
func (in *instance) call(ctx context.Context, extension func(context.Context) error) (err error) {
	defer pool.Waiting(ctx)()
	ctx, cancel := context.WithTimeout(logr.NewContext(ctx, in.reporter.log), in.kind.operator.options.Helm.Timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return extension(ctx)
}

// noteStage stores how a stage went, with any other change to the status. A new failure also gets an event.
func (in *instance) noteStage(ctx context.Context, s *situation, stage Stage, failure error, change func(*status.Status)) error {
	isNew := false
	err := in.writeStatus(ctx, s, func(st *status.Status) {
		change(st)
		isNew = st.DescribeExtension(string(stage), failure)
	})
	if err == nil && isNew {
		in.reporter.Warn(status.ExtensionFailed, failure.Error())
	}
	return err
}
