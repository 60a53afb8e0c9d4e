package release

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	helmclient "github.com/operator-framework/helm-operator-plugins/pkg/client"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// boundTransport gives a context to Helm's requests, which come with none. Once it
// ends, an action that is still running can no longer write.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

// RoundTrip implements [http.RoundTripper].
func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	ctx := t.ctx
	if !request.URL.Query().Has("watch") {
		var cancel context.CancelFunc
		// The body is read after this returns, so the time-out is left to end with t.ctx.
		ctx, cancel = context.WithTimeout(ctx, cluster.RequestTimeout)
		context.AfterFunc(t.ctx, cancel)
	}
	return t.next.RoundTrip(request.WithContext(ctx))
}

// httpClient shares the operator's connection.
func (r *Release) httpClient(ctx context.Context) *http.Client {
	next := r.cluster.HTTP.Transport
	if next == nil {
		next = http.DefaultTransport
	}
	return &http.Client{Transport: boundTransport{ctx: ctx, next: next}}
}

// restConfig returns a configuration whose clients use transport, which does the authentication.
func (r *Release) restConfig(transport http.RoundTripper) *rest.Config {
	server, _, _ := rest.DefaultServerUrlFor(r.cluster.Config)
	return &rest.Config{Host: server.String(), Transport: transport, QPS: -1, WarningHandler: r.cluster.Config.WarningHandler}
}

func (r *Release) newLookupRecorder(next http.RoundTripper) *lookupRecorder {
	recorder := &lookupRecorder{release: r, next: next}
	if server, err := url.Parse(r.restConfig(nil).Host); err == nil {
		recorder.prefix = strings.TrimSuffix(server.Path, "/")
	}
	return recorder
}

func (r *Release) newRecordStore(httpClient *http.Client) (*recordStore, error) {
	core, err := corev1client.NewForConfigAndClient(r.restConfig(nil), httpClient)
	if err != nil {
		return nil, err
	}
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(r.owner, r.owner.GroupVersionKind())}
	secrets := helmclient.NewOwnerRefSecretClient(core.Secrets(r.namespace), owner, helmclient.MatchAllSecrets)
	return &recordStore{SecretInterface: secrets, known: map[string]*corev1.Secret{}}, nil
}

// clientGetter is how Helm asks for clients. Its discovery and mapper read nothing
// until they are used, which happens only after `crds/` has been installed.
type clientGetter struct {
	config *rest.Config
}

func (g clientGetter) ToRESTConfig() (*rest.Config, error) {
	return rest.CopyConfig(g.config), nil
}

func (g clientGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	client, err := discovery.NewDiscoveryClientForConfig(g.config)
	return memory.NewMemCacheClient(client), err
}

func (g clientGetter) ToRESTMapper() (meta.RESTMapper, error) {
	return apiutil.NewDynamicRESTMapper(g.config, &http.Client{Transport: g.config.Transport})
}

// ToRawKubeConfigLoader returns an empty configuration: Helm wants it only for a
// default namespace, and is always given one.
func (g clientGetter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return &clientcmd.DefaultClientConfig
}
