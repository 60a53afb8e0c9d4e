// Package engine holds what all releases share: the connection to the cluster, the renderer, the strategies and the
// hash key. It makes of those the [Tools] of one release. The operator and the read-only commands each have one engine.
package engine

import (
	"cmp"
	"context"
	"errors"
	"flag"
	stdlog "log"
	"os"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crds"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/fence"
	"github.com/skeg-operator/skeg/internal/hashkey"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/pull"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/recipestore"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/telemetry"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// checksPerAction is how many more drift checks than actions may be at work: they are short, and mostly wait for answers.
const checksPerAction = 4

// Engine is safe for concurrent use, once its Keys are set.
type Engine struct {
	Options Options
	Log     logr.Logger
	Masks   *mask.Registry
	Sinks   telemetry.Sinks

	Fence *fence.Fence
	// Cache is nil in a read-only engine.
	Cache      *kube.Cache
	Cluster    *apply.Cluster
	CRDs       crds.Cache
	Strategies *drift.Strategies
	Renderer   *render.Renderer
	// Keys returns the same keys each time. The first call may have to load them.
	Keys func() hashkey.Keys
	// IsPolicyCurrent asks the server whether the policy in force is the latest. It is nil if there is no policy to follow.
	IsPolicyCurrent func(context.Context) bool

	// Actions and Checks run the work that outlasts a reconcile, with Background as its context.
	Actions, Checks *pool.Pool
	Background      context.Context
	// StopBackground cancels that work.
	StopBackground context.CancelFunc

	// isReadOnly is set for a command. Whoever runs that does so with their own permissions, and not a service account's.
	isReadOnly bool
}

// Releases are the releases that an operator manages.
type Releases interface {
	// Manages reports whether a release may be one of them.
	Manages(release types.NamespacedName) bool
	// Edited is told of one that has an object which others have written, and which has not been reconciled yet.
	Edited(release types.NamespacedName)
}

// New returns the engine of an operator. It makes no request, but to pull images.
func New(access *rest.Config, book recipe.Book, options Options, log logr.Logger, releases Releases) (*Engine, error) {
	e, client, err := connect(access, options, log)
	if err != nil {
		return nil, err
	}
	e.Cache = kube.NewCache(client, options.Namespaces, e.Log)
	return e, e.useClient(client, kube.NewObjects(e.Cache, chartNames(book), releases.Manages, releases.Edited))
}

// NewReadOnly returns an engine that watches nothing, and refuses every write but a dry run.
func NewReadOnly(access *rest.Config, book recipe.Book, options Options) (*Engine, error) {
	e, client, err := connect(access, options, logr.Discard())
	if err != nil {
		return nil, err
	}
	e.isReadOnly = true
	return e, e.useClient(client.ReadOnly(options.OnForbiddenDryRun), kube.NewObjects(nil, chartNames(book), nil, nil))
}

func chartNames(book recipe.Book) []string {
	var names []string
	for _, latest := range book {
		for _, r := range latest.Shipped() {
			names = append(names, r.Name)
		}
	}
	return names
}

// connect makes the client, and all that needs none.
func connect(access *rest.Config, options Options, log logr.Logger) (*Engine, *kube.Client, error) {
	e := &Engine{
		Options:  options,
		Log:      mask.Logger(log),
		Masks:    &mask.Registry{},
		Renderer: render.New(options.Render),
		Actions:  pool.New(options.MaxConcurrentReconciles),
		Checks:   pool.New(options.MaxConcurrentReconciles * checksPerAction),
	}
	// Helm prints its warnings about values, and the values, with the standard logger.
	stdlog.SetOutput(e.Masks.Writer(stdlog.Writer()))
	e.Fence = fence.New(e.Log)
	e.Sinks = telemetry.Sinks{Warnings: telemetry.NewWarningLog(e.Log, e.Masks), HidesOverrides: options.SuppressOverrideValues}
	access = rest.CopyConfig(access)
	access.WarningHandler = e.Sinks.Warnings
	access.WarningHandlerWithContext = nil
	client, err := kube.NewClient(access, e.Fence)
	return e, client, err
}

// useClient makes all that needs the client.
func (e *Engine) useClient(client *kube.Client, objects *kube.Objects) error {
	discovery, err := kube.NewDiscovery(client, e.Cache)
	if err != nil {
		return err
	}
	e.Cluster = &apply.Cluster{Operator: client, Discovery: discovery, Objects: objects}
	e.Background, e.StopBackground = context.WithCancel(context.Background())

	log := e.Log.WithName("strategy")
	images := pull.Start(e.Background, e.Options.StrategyImages, e.pullSecrets, log)
	programs, err := host.New(host.Options{Dirs: e.Options.StrategyDirs, Pulled: images.Programs, Log: log, Redact: e.Masks.Text, Metrics: metrics.Registry})
	if err != nil {
		e.StopBackground()
		return err
	}
	e.Strategies = drift.NewStrategies(programs)
	e.Sinks.IsStrategy = e.Strategies.Exists
	e.Sinks.Events = telemetry.NewEvents(client, e.Log)
	e.Sinks.History = history.NewStore(history.ConfigMaps{Client: client.Retrying(), Namespace: e.Namespace()}, e.Log)
	return nil
}

// Close ends all work, processes and watches.
func (e *Engine) Close() {
	e.StopBackground()
	e.Strategies.Host.Close()
	e.Renderer.Close()
	e.Cache.Close()
}

// StrategyChecker checks the strategies that watches.yaml or a policy names.
func (e *Engine) StrategyChecker(ctx context.Context) config.StrategyChecker {
	return func(name string, options strategy.Options) error {
		err := e.Strategies.Validate(ctx, name, options)
		if errors.Is(err, host.ErrUnavailable) {
			// The program is there, and may come up later. The other strategies need not wait for it.
			e.Log.Error(err, "A strategy is unavailable", "strategy", name)
			return nil
		}
		return err
	}
}

// RecipeSecrets returns the address of a watch's kept recipes.
func (e *Engine) RecipeSecrets(watch *config.Watch) recipestore.Secrets {
	kind := watch.GVK.GroupKind()
	return recipestore.Secrets{
		Client:    e.Cluster.Operator.Retrying(),
		Namespace: e.Namespace(),
		Kind:      kind,
		Key:       e.Keys().Fleet,
		Operator:  e.OperatorID(watch),
	}
}

// OperatorID tells this operator from others that share its namespace and a watch's kind.
func (e *Engine) OperatorID(watch *config.Watch) string {
	return recipestore.OperatorID(watch.GVK.GroupKind(), e.Options.Namespaces, watch.Selector.String())
}

// Namespace is the operator's own: the one given, else that of the pod's service account, else that of the kubeconfig's context.
func (e *Engine) Namespace() string {
	if e.Options.OperatorNamespace != "" {
		return e.Options.OperatorNamespace
	}
	if text, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err == nil && len(text) > 0 {
		return strings.TrimSpace(string(text))
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// controller-runtime registers this flag, and loads the manager's configuration by it.
	if given := flag.Lookup(clientconfig.KubeconfigFlagName); given != nil {
		rules.ExplicitPath = given.Value.String()
	}
	namespace, _, _ := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).Namespace()
	return cmp.Or(namespace, metav1.NamespaceDefault)
}

// KeyStore returns the store of the operator's keys.
func (e *Engine) KeyStore() hashkey.Store {
	return hashkey.Store{Client: e.Cluster.Operator, Namespace: e.Namespace(), Log: e.Log}
}
