package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	helmaction "helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
)

const uninstallWaitAnnotation = "helm.sdk.operatorframework.io/uninstall-wait"

// uninstallPoll is how often an uninstall that waits looks for its objects.
const uninstallPoll = 2 * time.Second

// Removal is how far an uninstall has come. It is complete if Retry is zero.
type Removal struct {
	// Waiting are the objects that the resource asks to wait for.
	Waiting []cluster.Ref
	Failure *Failure
	Retry   time.Time
}

// Uninstall removes the release, unless its name belongs to another resource.
func (r *Release) Uninstall(ctx context.Context, resource *unstructured.Unstructured) Removal {
	if f := r.failure; f != nil && f.Step == Uninstall && time.Now().Before(f.retry) && f.attempt == r.attemptDigest(resource) {
		return Removal{Failure: f, Retry: f.retry}
	}
	a := r.newAction(ctx, resource)
	defer a.close()
	a.step = Uninstall
	remaining, err := a.uninstall()
	if r.conclude(a, err); err != nil {
		return Removal{Failure: r.failure, Retry: r.failure.retry}
	}
	if len(remaining) > 0 && Flag(resource, uninstallWaitAnnotation) {
		return Removal{Waiting: remaining, Retry: time.Now().Add(uninstallPoll)}
	}
	return Removal{}
}

// uninstall returns the objects that it found still there.
func (a *action) uninstall() ([]cluster.Ref, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	h, err := a.readHistory(a.ctx, a.resource)
	if err != nil {
		return nil, fmt.Errorf("reading the release's records: %w", err)
	}
	if a.keeper.Expect(nil); h.foreign != nil {
		return nil, nil
	}
	revisions := slices.Clone(h.unfinished)
	if h.deployed != nil {
		revisions = append(revisions, h.deployed)
	}
	if err := a.kube.recall(revisions); err != nil {
		return nil, err
	}
	if len(revisions) > 0 {
		err := a.helmUninstall(revisions[len(revisions)-1], h)
		if a.observer.Finished(Uninstall, 0, err); err != nil {
			return nil, err
		}
	}
	// Helm deletes only the last revision's objects, and none if the records are lost.
	if err := a.kube.recallReported(); err != nil {
		return nil, err
	}
	found, err := a.sweep(a.ctx, append(a.kube.reported, a.kube.leftovers...))
	for _, record := range h.replaceable {
		if err == nil {
			err = a.deleteRecord(record)
		}
	}
	return found, err
}

// helmUninstall uninstalls one revision, and deletes its record and those before it.
func (a *action) helmUninstall(last *revision, h *history) error {
	for _, record := range h.replaceable {
		if record.Name != last.record.Name {
			a.records.hidden = append(a.records.hidden, record.Name)
		}
	}
	run := func(withHooks bool) error {
		_, err := a.helm.Uninstall(a.name, append(annotationOptions(a.resource, a.options.UninstallAnnotations, annotation.Uninstall.UninstallOption),
			func(uninstall *helmaction.Uninstall) error {
				uninstall.Timeout, uninstall.DisableHooks = a.options.Timeout, uninstall.DisableHooks || !withHooks
				return nil
			})...)
		return err
	}
	err := run(true)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		// No hook can be created there any more, and the namespace is waiting for this.
		err = run(false)
	}
	if err == nil || errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	}
	return errors.Join(err, a.kube.deleteErr)
}
