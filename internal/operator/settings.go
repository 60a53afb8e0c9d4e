package operator

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/plugins/host"
)

// The defaults of the flags, and of a hybrid operator's options.
const (
	DefaultWatchesFile     = "./watches.yaml"
	DefaultReconcilePeriod = time.Minute
	DefaultHelmTimeout     = 5 * time.Minute
)

// Settings are what the flags of `skeg run` and a hybrid operator's options have in common. Each is documented in skeg.Options.
type Settings struct {
	Namespaces                         []string
	OperatorNamespace, PolicyConfigMap string
	ReconcilePeriod                    time.Duration
	MaxConcurrentReconciles            int
	StrategyDirs, StrategyImages       []string
	MaxDriftMode                       string
	SuppressOverrideValues             bool
	HelmTimeout, RenderTimeout         time.Duration
	RenderMemory                       int64
}

// Resolve checks the settings, and fills in their defaults.
func (s Settings) Resolve() (engine.Options, error) {
	mode, err := config.ParseMode(cmp.Or(s.MaxDriftMode, os.Getenv("SKEG_MAX_DRIFT_MODE"), config.Correct.String()))
	if err != nil {
		return engine.Options{}, fmt.Errorf("the maximum drift mode: %w", err)
	}
	if s.MaxConcurrentReconciles < 0 || s.HelmTimeout < 0 || s.RenderTimeout < 0 || s.RenderMemory < 0 {
		return engine.Options{}, errors.New("the number of concurrent reconciles, the time-outs and the render memory cannot be negative")
	}
	policy := cmp.Or(s.PolicyConfigMap, os.Getenv("SKEG_POLICY_CONFIGMAP"))
	if policy != "" && len(validation.IsDNS1123Subdomain(policy)) > 0 {
		return engine.Options{}, fmt.Errorf("the policy's ConfigMap cannot have the name %q; it is looked for in the operator's namespace", policy)
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values(s.Namespaces)))
	if slices.Contains(namespaces, "") {
		namespaces = nil
	}
	return engine.Options{
		Namespaces:              namespaces,
		OperatorNamespace:       s.OperatorNamespace,
		PolicyConfigMap:         policy,
		ReconcilePeriod:         cmp.Or(s.ReconcilePeriod, DefaultReconcilePeriod),
		MaxConcurrentReconciles: cmp.Or(s.MaxConcurrentReconciles, runtime.GOMAXPROCS(0)),
		StrategyDirs:            slices.Concat(s.StrategyDirs, host.DirsFromEnv()),
		StrategyImages:          slices.Concat(s.StrategyImages, listFromEnv("SKEG_STRATEGY_IMAGES")),
		MaxMode:                 mode,
		SuppressOverrideValues:  s.SuppressOverrideValues,
		Render:                  render.Limits{Timeout: cmp.Or(s.RenderTimeout, render.DefaultTimeout), Memory: s.RenderMemory},
		Kinds:                   map[schema.GroupVersionKind]engine.Hybrid{},
		Helm:                    helm.Extensions{Timeout: cmp.Or(s.HelmTimeout, DefaultHelmTimeout), Annotations: helm.StockAnnotations{}},
	}, nil
}

// NamespacesFromEnv returns the namespaces in WATCH_NAMESPACE, a list with commas.
// It returns none, which means all, if the variable is empty or not set.
func NamespacesFromEnv() []string {
	return listFromEnv("WATCH_NAMESPACE")
}

func listFromEnv(variable string) []string {
	return strings.Fields(strings.ReplaceAll(os.Getenv(variable), ",", " "))
}
