// Package skeg adds Helm-based controllers, with drift strategies, to a
// controller-runtime manager. It is the API for hybrid operators, in which charts and
// Go controllers share one process.
package skeg

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"time"

	"github.com/go-logr/logr"
	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/operator"
	"github.com/skeg-operator/skeg/internal/render"
)

// The defaults of [Options].
const (
	DefaultWatchesFile     = operator.DefaultWatchesFile
	DefaultReconcilePeriod = operator.DefaultReconcilePeriod
	DefaultHelmTimeout     = operator.DefaultHelmTimeout
	DefaultRenderTimeout   = render.DefaultTimeout
)

// Options configure [AddToManager]. The zero value works.
type Options struct {
	// WatchesFile is the path of watches.yaml.
	WatchesFile string

	// Watches, unless it is nil, is the content of that file, which then need not exist.
	Watches []byte

	// Kinds add Go code to entries of the watches file.
	Kinds []Kind

	// Namespaces limits the custom resources to these. Empty means all namespaces.
	// See [NamespacesFromEnv].
	Namespaces []string

	// OperatorNamespace holds the hash key, the kept recipes and the policy. The default is the namespace
	// of the pod's service account, else of the kubeconfig's context, else "default".
	OperatorNamespace string

	// PolicyConfigMap names a ConfigMap in OperatorNamespace whose key policy.yaml changes the
	// watches while the operator runs. It need not exist. The default is the environment's SKEG_POLICY_CONFIGMAP.
	PolicyConfigMap string

	// ReconcilePeriod is the time between reconciles of a resource, unless its watch or
	// an annotation sets one. A negative period means that only changes trigger a reconcile.
	ReconcilePeriod time.Duration

	// MaxConcurrentReconciles is the number of reconciles at once for each kind, and of installs,
	// upgrades and uninstalls at work in all; those that only wait do not count. The default is the number of CPUs.
	MaxConcurrentReconciles int

	// StrategyDirs are searched for strategy programs, before those in the environment's
	// SKEG_STRATEGY_DIR and the directory of the running executable.
	StrategyDirs []string

	// StrategyImages are OCI images, each named by its digest, whose skeg-strategy-* programs are
	// pulled at the start. The environment's SKEG_STRATEGY_IMAGES adds to them.
	StrategyImages []string

	// MaxDriftMode lowers every object's mode: "correct", "warn" or "disabled". The
	// default is the environment's SKEG_MAX_DRIFT_MODE, else "correct".
	MaxDriftMode string

	// SuppressOverrideValues keeps the values out of OverrideValuesInUse events.
	SuppressOverrideValues bool

	// HelmTimeout bounds each of a chart's hooks and each [Extension], and RenderTimeout each render.
	HelmTimeout, RenderTimeout time.Duration

	// RenderMemory bounds the memory of all renders together, in bytes. The default is what
	// fits beside the program under its container's limit, and at most 512 MiB. Renders run in
	// child processes: the program itself, started again, which never reach its main function.
	RenderMemory int64

	// Translator makes a chart's values of a custom resource, in place of its spec. It
	// is called on every reconcile, and a different result is an upgrade.
	Translator values.Translator

	// PreHooks run before each install and upgrade, with a copy of the values. An error
	// fails the attempt.
	PreHooks []hook.PreHook

	// PostHooks run after each successful install and upgrade. One that fails gives an event
	// and the condition ExtensionFailed, and is tried again with back-off.
	PostHooks []hook.PostHook

	// InstallAnnotations, UpgradeAnnotations and UninstallAnnotations let annotations of
	// a custom resource set Helm's options. They add to the defaults of their package.
	InstallAnnotations   []annotation.Install
	UpgradeAnnotations   []annotation.Upgrade
	UninstallAnnotations []annotation.Uninstall
}

// AddToManager loads a watches file, checks its charts and strategies, and adds a
// controller for each of its entries. The controllers have caches of their own, so
// the manager's cache stays as wide as its other controllers need.
func AddToManager(mgr manager.Manager, options Options) error {
	input, resolved, err := options.resolve()
	if err != nil {
		return err
	}
	return operator.Add(mgr, input, resolved)
}

// resolve checks the options, and fills in their defaults.
func (options Options) resolve() (config.Input, engine.Options, error) {
	input := config.Input{Path: cmp.Or(options.WatchesFile, DefaultWatchesFile), Content: options.Watches, Kinds: map[schema.GroupVersionKind]fs.FS{}}
	resolved, err := options.settings()
	if err != nil {
		return input, resolved, err
	}
	for _, kind := range options.Kinds {
		if _, repeated := input.Kinds[kind.GVK]; repeated {
			return input, resolved, fmt.Errorf("the options have the kind %s twice", kind.GVK)
		}
		input.Kinds[kind.GVK] = kind.Chart
		resolved.Kinds[kind.GVK], err = kind.internal()
		if err != nil {
			return input, resolved, err
		}
	}
	return input, resolved, nil
}

func (options Options) settings() (engine.Options, error) {
	resolved, err := operator.Settings{
		Namespaces:              options.Namespaces,
		OperatorNamespace:       options.OperatorNamespace,
		PolicyConfigMap:         options.PolicyConfigMap,
		ReconcilePeriod:         options.ReconcilePeriod,
		MaxConcurrentReconciles: options.MaxConcurrentReconciles,
		StrategyDirs:            options.StrategyDirs,
		StrategyImages:          options.StrategyImages,
		MaxDriftMode:            options.MaxDriftMode,
		SuppressOverrideValues:  options.SuppressOverrideValues,
		HelmTimeout:             options.HelmTimeout,
		RenderTimeout:           options.RenderTimeout,
		RenderMemory:            options.RenderMemory,
	}.Resolve()
	resolved.Translator = translate(options.Translator)
	resolved.Helm.Annotations = annotations{options.InstallAnnotations, options.UpgradeAnnotations, options.UninstallAnnotations}
	for _, before := range options.PreHooks {
		resolved.Helm.PreHooks = append(resolved.Helm.PreHooks, func(resource *unstructured.Unstructured, values map[string]any, log logr.Logger) error {
			return before.Exec(resource, values, log)
		})
	}
	for _, after := range options.PostHooks {
		resolved.Helm.PostHooks = append(resolved.Helm.PostHooks, after.Exec)
	}
	return resolved, err
}

// translate hides Helm's types from the rest of the operator.
func translate(translator values.Translator) func(context.Context, *unstructured.Unstructured) (map[string]any, error) {
	if translator == nil {
		return nil
	}
	return func(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, error) {
		return translator.Translate(ctx, resource)
	}
}

// NamespacesFromEnv returns the namespaces in WATCH_NAMESPACE, a list with commas.
// It returns none, which means all, if the variable is empty or not set.
func NamespacesFromEnv() []string {
	return operator.NamespacesFromEnv()
}
