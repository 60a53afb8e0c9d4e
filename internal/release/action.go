package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	helmclient "github.com/operator-framework/helm-operator-plugins/pkg/client"
	helmaction "helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

const (
	// shutdownGrace lets an action finish when the operator stops. One that is cut
	// short is picked up by the next operator.
	shutdownGrace = 5 * time.Second
	// maxRunaways bounds the timed-out renders of one release. Go cannot stop a template.
	maxRunaways = 2
)

// action is one step of one release, with the clients that Helm uses for it.
type action struct {
	*Release
	ctx      context.Context //nolint:containedctx // Helm's calls take none
	close    context.CancelFunc
	resource *unstructured.Unstructured
	// before is the history as the step found it.
	before *history
	step   Step

	http    *http.Client
	records *recordStore
	lookups *lookupRecorder
	kube    *kubeClient
	config  *helmaction.Configuration
	helm    helmclient.ActionInterface

	values map[string]any
	// basis is what the render goes by, less its lookups and capabilities.
	basis             inputs
	apis              atomic.Pointer[cluster.APIs]
	readsCapabilities bool
	// rendered is set, and renderDone closed, once the chart has been rendered.
	rendered   atomic.Bool
	renderDone chan struct{}
}

func (r *Release) newAction(parent context.Context, resource *unstructured.Unstructured) *action {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(shutdownGrace, cancel) })
	a := &action{
		Release: r, ctx: ctx, resource: resource, before: r.history, http: r.httpClient(ctx),
		close: func() { stop(); cancel() }, records: &recordStore{}, renderDone: make(chan struct{}),
		basis: inputs{Format: inputsFormat, Chart: r.chartDigest},
	}
	a.lookups = r.newLookupRecorder(a.http.Transport)
	return a
}

// connect sets Helm up for the release.
func (a *action) connect() error {
	records, err := a.newRecordStore(a.http)
	if err != nil {
		return err
	}
	a.records, records.annotation = records, func() string { return a.inputs().String() }
	a.kube = newKubeClient(a)
	a.config = &helmaction.Configuration{
		RESTClientGetter: clientGetter{a.restConfig(a.lookups)},
		Releases:         storage.Init(watchedDriver{driver.NewSecrets(records), a.creating}),
		KubeClient:       a.kube,
		Capabilities:     chartutil.DefaultCapabilities.Copy(),
		// Helm's debug lines quote its errors, and those quote objects.
		Log: func(string, ...any) {},
	}
	configs := actionConfigFunc(func() *helmaction.Configuration { return a.config })
	// The library's own rollbacks are forced, and also follow failures that changed nothing.
	getter, err := helmclient.NewActionClientGetter(configs, helmclient.WithFailureRollbacks(false))
	if err == nil {
		a.helm, err = getter.ActionClientFor(a.ctx, a.resource)
	}
	return err
}

type actionConfigFunc func() *helmaction.Configuration

func (f actionConfigFunc) ActionConfigFor(context.Context, client.Object) (*helmaction.Configuration, error) {
	return f(), nil
}

// prepare connects, and reads the values and capabilities as they are now.
func (a *action) prepare() error {
	if err := a.connect(); err != nil {
		return err
	}
	for _, record := range a.before.replaceable {
		a.records.hidden = append(a.records.hidden, record.Name)
	}
	spec, sources, err := a.givenBy(a.ctx, a.resource)
	if err != nil {
		return err
	}
	if a.values, err = a.readValues(a.ctx, spec, sources); err != nil {
		return err
	}
	a.readsCapabilities = a.usesCapabilities || a.wanted.usesCapabilities
	apis, err := a.cluster.APIs(errorRetry)
	if err == nil {
		a.useAPIs(apis)
	}
	return err
}

func (a *action) useAPIs(apis *cluster.APIs) {
	a.apis.Store(apis)
	a.config.Capabilities.APIVersions = apis.Names
	a.config.Capabilities.KubeVersion = chartutil.KubeVersion{Version: apis.Version.GitVersion, Major: apis.Version.Major, Minor: apis.Version.Minor}
}

// inputs returns what the action's render has gone by so far.
func (a *action) inputs() *inputs {
	in := a.basis
	in.Lookups = a.lookups.recorded()
	if apis := a.apis.Load(); apis != nil && a.readsCapabilities {
		in.Capabilities = apis.Digest
	}
	return &in
}

// creating sees each revision before any of its objects is written.
func (a *action) creating(revision *helmrelease.Release) error {
	a.maskRendered("hooks", nil, revision.Hooks)
	if !a.watch.Confine {
		return nil
	}
	// A hook is otherwise refused only when its turn comes, with the release half applied.
	for _, hook := range revision.Hooks {
		if slices.Equal(hook.Events, []helmrelease.HookEvent{helmrelease.HookTest}) {
			continue
		}
		if _, err := a.kube.objects(hook.Manifest, strict); errors.Is(err, errConfined) {
			return err
		}
	}
	return nil
}

// postRenderer tells the action that the render has ended, and may edit the manifest.
type postRenderer struct {
	action *action
	edit   func(manifest string) (string, error)
}

// Run implements Helm's post-renderer.
func (p postRenderer) Run(manifest *bytes.Buffer) (*bytes.Buffer, error) {
	if err := p.action.ctx.Err(); err != nil {
		return manifest, err
	}
	edited, err := p.edit(manifest.String())
	p.action.rendered.Store(true)
	close(p.action.renderDone)
	return bytes.NewBufferString(edited), err
}

// bounded runs work that begins with a render, and gives it up if the render takes too long.
func (a *action) bounded(work func() error) error {
	if a.runaways.Load() >= maxRunaways {
		return errors.New("earlier renders that timed out are still running; restart the operator to end them")
	}
	a.observer.Rendered()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("helm panicked: %v", cause)
			}
		}()
		done <- work()
	}()
	timer := time.NewTimer(a.options.RenderTimeout)
	defer timer.Stop()
	for rendering := a.renderDone; ; {
		select {
		case err := <-done:
			return err
		case <-rendering:
			timer.Stop()
			rendering = nil
		case <-a.ctx.Done():
			return a.abandon(done, a.ctx.Err())
		case <-timer.C:
			return a.abandon(done, fmt.Errorf("rendering the chart timed out after %s (--render-timeout)", a.options.RenderTimeout))
		}
	}
}

// abandon leaves work to end by itself. With its context cancelled it cannot write.
func (a *action) abandon(done <-chan error, cause error) error {
	a.close()
	a.runaways.Add(1)
	go func() {
		<-done
		a.runaways.Add(-1)
	}()
	return cause
}

// resumed returns the manifest of an unfinished revision with the same inputs, if
// there is one. Rendering anew would change passwords that may be in use already.
func (a *action) resumed() string {
	for _, v := range slices.Backward(a.before.unfinished) {
		if v.inputs == nil || !v.sameChart || v.valuesDigest != a.wanted.digest {
			continue
		}
		if changed, err := a.changedSince(a.ctx, v.inputs); err == nil && !changed {
			return v.manifest
		}
	}
	return ""
}

// deploy runs an install or upgrade between the hooks of a hybrid operator.
func (a *action) deploy(run func() (*helmrelease.Release, error)) (err error) {
	log, revision := logr.FromContextOrDiscard(a.ctx), 0
	defer func() { a.observer.Finished(a.step, revision, err) }()
	for _, hook := range a.options.PreHooks {
		if err := hook.Exec(a.resource.DeepCopy(), strategy.Clone(a.values), log); err != nil {
			return fmt.Errorf("a hook before the release: %w", err)
		}
	}
	if err := a.kube.recall(a.before.unfinished); err != nil {
		return err
	}
	var deployed *helmrelease.Release
	if err := a.bounded(func() (err error) {
		deployed, err = run()
		return err
	}); err != nil {
		return err
	}
	revision = deployed.Version
	if len(a.kube.leftovers) > 0 {
		// An install that adopts nothing makes no update, which would have removed them.
		wanted, err := a.kube.objects(deployed.Manifest, lenient)
		if err == nil {
			err = a.kube.removeLeftovers(wanted)
		}
		if err != nil {
			log.Info("Objects of an unfinished revision remain", "cause", a.masks.Text(err.Error()))
		}
	}
	for _, hook := range a.options.PostHooks {
		if err := hook.Exec(a.resource.DeepCopy(), *deployed, log); err != nil {
			log.Info("A hook after the release failed", "cause", a.masks.Text(err.Error()))
		}
	}
	return nil
}

// prune deletes the records past maxHistory and, after a success, those that the
// action was meant to replace. What it cannot delete waits for the next action.
func (a *action) prune(succeeded bool) {
	h := a.history
	var doomed []metav1.ObjectMeta
	if kept := a.watch.MaxHistory - 1; kept >= 0 && len(h.superseded) > kept {
		doomed = slices.Clone(h.superseded[:len(h.superseded)-kept])
	}
	for _, record := range h.replaceable {
		if succeeded && slices.Contains(a.records.hidden, record.Name) {
			doomed = append(doomed, record)
		}
	}
	for _, record := range doomed {
		h.stale = true
		if err := a.deleteRecord(record); err != nil {
			logr.FromContextOrDiscard(a.ctx).Info("Cannot delete an old release record", "secret", record.Name, "cause", err.Error())
		}
	}
}

func (a *action) deleteRecord(record metav1.ObjectMeta) error {
	return a.cluster.Delete(a.ctx, a.recordRef(record), record.UID)
}

func (a *action) recordRef(record metav1.ObjectMeta) cluster.Ref {
	return cluster.Ref{Resource: cluster.Secrets, Namespace: a.namespace, Name: record.Name}
}

// annotationOptions returns the Helm options that a resource's annotations ask for.
func annotationOptions[A interface{ Name() string }, O any](resource *unstructured.Unstructured, known []A, option func(A, string) O) []O {
	var options []O
	annotations := resource.GetAnnotations()
	for _, annotation := range known {
		if value, ok := annotations[annotation.Name()]; ok {
			options = append(options, option(annotation, value))
		}
	}
	return options
}
