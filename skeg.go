// Package skeg adds Helm-based controllers, with drift strategies, to a
// controller-runtime manager. It is the API for hybrid operators, in which charts and
// Go controllers share one process; `skeg run` is built on it.
package skeg

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/skeg-operator/skeg/internal/controller"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/watches"
)

// The defaults of [Options].
const (
	DefaultWatchesFile     = "./watches.yaml"
	DefaultReconcilePeriod = time.Minute
	DefaultHelmTimeout     = 5 * time.Minute
	DefaultRenderTimeout   = 30 * time.Second
)

// Options configure [AddToManager]. The zero value works.
type Options struct {
	// WatchesFile is the path of watches.yaml.
	WatchesFile string

	// Namespaces limits the custom resources to these. Empty means all namespaces.
	// See [NamespacesFromEnv].
	Namespaces []string

	// OperatorNamespace holds the Secret with the hash key. The default is the namespace
	// of the pod's service account, else of the kubeconfig's context, else "default".
	OperatorNamespace string

	// ReconcilePeriod is the time between passes over a resource, unless its watch or
	// an annotation sets one. A negative period means that only changes bring a pass.
	ReconcilePeriod time.Duration

	// MaxConcurrentReconciles is the number of passes at once for each kind, and of Helm
	// actions at once in all. The default is the number of CPUs.
	MaxConcurrentReconciles int

	// StrategyDirs are searched for strategy programs, before the directory of the
	// running executable.
	StrategyDirs []string

	// MaxDriftMode lowers every object's mode: "correct", "warn" or "disabled". The
	// default is the environment's SKEG_MAX_DRIFT_MODE, else "correct".
	MaxDriftMode string

	// SuppressOverrideValues keeps the values out of OverrideValuesInUse events.
	SuppressOverrideValues bool

	// HelmTimeout bounds each of a chart's hooks, and RenderTimeout each render.
	HelmTimeout, RenderTimeout time.Duration

	// Translator makes a chart's values of a custom resource, in place of its spec. It
	// is called on every pass, and a different result is an upgrade.
	Translator values.Translator

	// PreHooks run before each install and upgrade, with a copy of the values. An error
	// fails the attempt.
	PreHooks []hook.PreHook

	// PostHooks run after each successful install and upgrade. An error is logged.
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
	file, err := watches.Load(cmp.Or(options.WatchesFile, DefaultWatchesFile))
	if err != nil {
		return err
	}
	for _, warning := range file.Warnings {
		mgr.GetLogger().Info("The watches file has a problem", "warning", warning.String())
	}
	mode, err := watches.ParseMode(cmp.Or(options.MaxDriftMode, os.Getenv("SKEG_MAX_DRIFT_MODE"), watches.Correct.String()))
	if err != nil {
		return fmt.Errorf("the maximum drift mode: %w", err)
	}
	if options.MaxConcurrentReconciles < 0 || options.HelmTimeout < 0 || options.RenderTimeout < 0 {
		return errors.New("the number of concurrent reconciles and the time-outs cannot be negative")
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values(options.Namespaces)))
	if slices.Contains(namespaces, "") {
		namespaces = nil
	}
	return controller.Add(mgr, file, controller.Options{
		Namespaces:              namespaces,
		KeyNamespace:            options.OperatorNamespace,
		ReconcilePeriod:         cmp.Or(options.ReconcilePeriod, DefaultReconcilePeriod),
		MaxConcurrentReconciles: cmp.Or(options.MaxConcurrentReconciles, runtime.GOMAXPROCS(0)),
		StrategyDirs:            options.StrategyDirs,
		MaxMode:                 mode,
		SuppressOverrideValues:  options.SuppressOverrideValues,
		Release: release.Options{
			Timeout:              cmp.Or(options.HelmTimeout, DefaultHelmTimeout),
			RenderTimeout:        cmp.Or(options.RenderTimeout, DefaultRenderTimeout),
			Translator:           options.Translator,
			PreHooks:             options.PreHooks,
			PostHooks:            options.PostHooks,
			InstallAnnotations:   slices.Concat(annotation.DefaultInstallAnnotations, options.InstallAnnotations),
			UpgradeAnnotations:   slices.Concat(annotation.DefaultUpgradeAnnotations, options.UpgradeAnnotations),
			UninstallAnnotations: slices.Concat(annotation.DefaultUninstallAnnotations, options.UninstallAnnotations),
		},
	})
}

// NamespacesFromEnv returns the namespaces in WATCH_NAMESPACE, a list with commas.
// It returns none, which means all, if the variable is empty or not set.
func NamespacesFromEnv() []string {
	return strings.Fields(strings.ReplaceAll(os.Getenv("WATCH_NAMESPACE"), ",", " "))
}
