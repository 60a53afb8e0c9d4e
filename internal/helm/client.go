package helm

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/render"
)

// Work is all that an action does to a cluster, besides writing records.
type Work struct {
	// Objects writes the release's objects, or deletes them. It is called once, between the hooks.
	Objects func() error
	// Await waits for the objects. Only an option of a hybrid operator asks for it.
	Await func(timeout time.Duration) error
	// Hook prepares one run of a hook.
	Hook func(hook render.Hook) (HookRun, error)
}

// HookRun is one run of one hook. Helm calls its methods as the hook's policies say.
type HookRun interface {
	Create() error
	// Await waits until the hook has run to its end.
	Await(timeout time.Duration) error
	// Delete deletes the hook's objects, or those of its last run, and AwaitGone waits for that.
	Delete() error
	AwaitGone(timeout time.Duration) error
}

// client is Helm's Kubernetes client. It makes no request. What it builds of a manifest is one
// stand-in, for a hook or for all of the release's objects, and whatever Helm then does to a
// stand-in goes to the [Work].
type client struct {
	work  Work
	hooks []render.Hook
	// runs holds each hook's run, by its manifest.
	runs map[string]HookRun
	// cause is the first error of the work. Helm keeps only its text.
	cause error
}

// standInManifest is what Helm is given wherever it would parse the release's own.
const standInManifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: stand-in}\n"

// Build implements [helmkube.Interface]. A hook's stand-in has its manifest as its Source.
func (c *client) Build(reader io.Reader, _ bool) (helmkube.ResourceList, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	standIn, kind := &resource.Info{Name: "stand-in", Object: &unstructured.Unstructured{}}, object.Namespaces
	standIn.Mapping = &meta.RESTMapping{GroupVersionKind: kind.GroupVersionKind, Resource: kind.GroupVersion().WithResource(kind.Plural), Scope: meta.RESTScopeRoot}
	standIn.Client, err = rest.UnversionedRESTClientForConfigAndClient(&rest.Config{
		Host: "http://nowhere.invalid", QPS: -1, ContentConfig: resource.UnstructuredPlusDefaultContentConfig(),
	}, &http.Client{Transport: nothingThere{}})
	if at := slices.IndexFunc(c.hooks, func(hook render.Hook) bool { return hook.Manifest == string(text) }); at >= 0 && err == nil {
		standIn.Source = c.hooks[at].Manifest
		if c.runs[standIn.Source] == nil {
			c.runs[standIn.Source], err = c.work.Hook(c.hooks[at])
		}
	}
	return helmkube.ResourceList{standIn}, c.noted(err)
}

// nothingThere answers Helm's own check for existing objects. That check has been made before, by the release's rule.
type nothingThere struct{}

func (nothingThere) RoundTrip(request *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Request: request, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func (c *client) noted(err error) error {
	if c.cause == nil {
		c.cause = err
	}
	return err
}

// either does one thing to a hook's stand-in, and another to that of the release's objects.
func (c *client) either(standIns helmkube.ResourceList, toHook func(HookRun) error, toObjects func() error) error {
	if run := c.runs[standIns[0].Source]; run != nil {
		return c.noted(toHook(run))
	}
	return c.noted(toObjects())
}

// objects does the work on the release's objects. A hook that runs both before and after it gets a new run.
func (c *client) objects() error {
	clear(c.runs)
	return c.work.Objects()
}

// Create implements [helmkube.Interface].
func (c *client) Create(standIns helmkube.ResourceList) (*helmkube.Result, error) {
	return &helmkube.Result{}, c.either(standIns, HookRun.Create, c.objects)
}

// Update implements [helmkube.Interface].
func (c *client) Update(_, _ helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
	return &helmkube.Result{}, c.noted(c.objects())
}

// Delete implements [helmkube.Interface].
func (c *client) Delete(standIns helmkube.ResourceList) (*helmkube.Result, []error) {
	if err := c.either(standIns, HookRun.Delete, c.objects); err != nil {
		return nil, []error{err}
	}
	return &helmkube.Result{}, nil
}

// WaitForDelete implements [helmkube.InterfaceExt].
func (c *client) WaitForDelete(standIns helmkube.ResourceList, timeout time.Duration) error {
	return c.either(standIns, func(run HookRun) error { return run.AwaitGone(timeout) }, func() error { return c.work.Await(timeout) })
}

// WatchUntilReady implements [helmkube.Interface].
func (c *client) WatchUntilReady(standIns helmkube.ResourceList, timeout time.Duration) error {
	return c.either(standIns, func(run HookRun) error { return run.Await(timeout) }, func() error { return c.work.Await(timeout) })
}

// Wait implements [helmkube.Interface].
func (c *client) Wait(standIns helmkube.ResourceList, timeout time.Duration) error {
	return c.WatchUntilReady(standIns, timeout)
}

// WaitWithJobs implements [helmkube.Interface].
func (c *client) WaitWithJobs(standIns helmkube.ResourceList, timeout time.Duration) error {
	return c.WatchUntilReady(standIns, timeout)
}

// WaitAndGetCompletedPodPhase implements [helmkube.Interface]. No action calls it.
func (c *client) WaitAndGetCompletedPodPhase(string, time.Duration) (corev1.PodPhase, error) {
	return corev1.PodUnknown, errors.ErrUnsupported
}

// IsReachable implements [helmkube.Interface]. It saves a request: the next one finds out.
func (c *client) IsReachable() error { return nil }

// explain gives an action's error back the type of its cause.
func (c *client) explain(err error) error {
	switch {
	case err == nil || c.cause == nil:
		return err
	case !strings.Contains(err.Error(), c.cause.Error()):
		// Helm does not say why it cannot delete a release.
		return c.cause
	}
	return explainedError{err.Error(), c.cause}
}

type explainedError struct {
	message string
	cause   error
}

func (e explainedError) Error() string { return e.message }
func (e explainedError) Unwrap() error { return e.cause }
