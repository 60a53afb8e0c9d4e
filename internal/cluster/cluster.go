// Package cluster is the operator's access to the API server: requests, discovery,
// schemas, and a cache fed by watches. Objects stay JSON text until someone needs
// their fields, which keeps both the cache and its upkeep small.
package cluster

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// FieldManager is the name under which everything is written. It is the stock
// operator's, so that fields keep their owner through a hand-over.
const FieldManager = "helm-operator"

// Options configure a [Cluster].
type Options struct {
	// Namespaces limits watches to these. Empty means all namespaces.
	Namespaces []string
	// NoWatches makes every read a request, for a command that runs once.
	NoWatches bool
	Log       logr.Logger
}

// Cluster is one API server, with all that is known about it. It is shared by all releases.
type Cluster struct {
	// Config and HTTP are for libraries that bring their own clients.
	Config *rest.Config
	HTTP   *http.Client

	options Options
	rest    *rest.RESTClient
	apis    apiCache
	schemas schemaCache

	// lifetime ends the watches.
	lifetime context.Context // watches start on demand, and outlive the pass that needs them
	stop     context.CancelFunc
	mu       sync.Mutex
	feeds    map[Scope]*feed
}

// New returns a Cluster. It makes no request.
func New(config *rest.Config, options Options) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// The server's priority and fairness does the limiting.
	config.QPS, config.RateLimiter = -1, nil
	config.DisableCompression = true
	if config.UserAgent == "" {
		config.UserAgent = FieldManager
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	raw := rest.CopyConfig(config)
	raw.ContentConfig = rest.ContentConfig{ContentType: "application/json", NegotiatedSerializer: scheme.Codecs.WithoutConversion()}
	client, err := rest.UnversionedRESTClientForConfigAndClient(raw, httpClient)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	c := &Cluster{Config: config, HTTP: httpClient, options: options, rest: client, feeds: map[Scope]*feed{}}
	c.apis.client, err = discovery.NewDiscoveryClientForConfigAndClient(config, &http.Client{Transport: httpClient.Transport, Timeout: RequestTimeout})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	c.lifetime, c.stop = context.WithCancel(logr.NewContext(context.Background(), options.Log))
	return c, nil
}

// Close ends all watches.
func (c *Cluster) Close() {
	c.stop()
}

// Namespaces returns the namespaces to watch; the empty one stands for all.
func (c *Cluster) Namespaces() []string {
	if len(c.options.Namespaces) == 0 {
		return []string{""}
	}
	return c.options.Namespaces
}

// WatchNamespace returns the namespace of the watch that covers a given one.
func (c *Cluster) WatchNamespace(namespace string) string {
	if len(c.options.Namespaces) == 0 {
		return ""
	}
	return namespace
}
