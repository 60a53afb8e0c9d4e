package release

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	helmclient "github.com/operator-framework/helm-operator-plugins/pkg/client"
	helmaction "helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skeg-operator/skeg/internal/cluster"
)

const (
	// shutdownGrace lets an action finish when the operator stops. One that is cut
	// short is picked up by the next operator.
	shutdownGrace = 5 * time.Second
)

// action is one step of one release, with the clients that Helm uses for it.
type action struct {
	*Release
	ctx      context.Context // Helm's calls take none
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
