package cli

import (
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"

	"github.com/skeg-operator/skeg/internal/operator"
	"github.com/skeg-operator/skeg/internal/render"
)

// runFlags are the flags of `skeg run`: all of the stock operator's, and a few more.
type runFlags struct {
	watchesFile  string
	operator     operator.Settings
	manager      manager.Options
	zap          zap.Options
	enableHTTP2  bool
	requireRBAC  bool
	renderMemory resource.QuantityValue
}

// renamedFlags maps each deprecated flag to the one that replaced it.
var renamedFlags = map[string]string{"metrics-addr": "metrics-bind-address", "enable-leader-election": "leader-elect"}

func (f *runFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.watchesFile, "watches-file", operator.DefaultWatchesFile, "Path of the watches file")
	flags.DurationVar(&f.operator.ReconcilePeriod, "reconcile-period", operator.DefaultReconcilePeriod, "Time between reconciles of a custom resource")
	flags.IntVar(&f.operator.MaxConcurrentReconciles, "max-concurrent-reconciles", runtime.GOMAXPROCS(0), "Reconciles at once for each kind, and installs, upgrades and uninstalls at work in all")
	flags.BoolVar(&f.operator.SuppressOverrideValues, "suppress-override-values", false, "Keep the values out of OverrideValuesInUse events")
	flags.StringArrayVar(&f.operator.StrategyDirs, "strategy-dir", nil, "Directory to search for strategy programs, before skeg's own (repeatable)")
	flags.StringVar(&f.operator.PolicyConfigMap, "policy-configmap", "", "ConfigMap in the operator's namespace that holds a policy (default $SKEG_POLICY_CONFIGMAP)")
	flags.StringVar(&f.operator.MaxDriftMode, "max-drift-mode", "", "Highest drift mode of any object: correct, warn or disabled (default $SKEG_MAX_DRIFT_MODE, else correct)")
	flags.DurationVar(&f.operator.HelmTimeout, "helm-timeout", operator.DefaultHelmTimeout, "Time allowed for each of a chart's hooks")
	flags.DurationVar(&f.operator.RenderTimeout, "render-timeout", render.DefaultTimeout, "Time allowed for rendering a chart")
	flags.Var(&f.renderMemory, "render-memory", "Memory for all renders together, such as 256Mi (default what fits under the container's limit, at most 512Mi)")

	flags.StringVar(&f.manager.Metrics.BindAddress, "metrics-bind-address", ":8080", "Address of the metrics endpoint, or 0 for none")
	flags.BoolVar(&f.manager.Metrics.SecureServing, "metrics-secure", false, "Serve metrics over HTTPS")
	flags.BoolVar(&f.requireRBAC, "metrics-require-rbac", false, "Authenticate and authorize requests for metrics (needs --metrics-secure)")
	flags.BoolVar(&f.enableHTTP2, "enable-http2", false, "Allow HTTP/2 on the metrics endpoint")
	flags.StringVar(&f.manager.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz")
	flags.StringVar(&f.manager.PprofBindAddress, "pprof-bind-address", "", "Address of Go's profiler, which has no authentication (default off)")
	flags.BoolVar(&f.manager.LeaderElection, "leader-elect", false, "Work only while holding a lease, so that a second replica can stand by")
	flags.StringVar(&f.manager.LeaderElectionID, "leader-election-id", "", "Name of the lease")
	flags.StringVar(&f.manager.LeaderElectionNamespace, "leader-election-namespace", "", "Namespace of the lease (needed outside a cluster)")

	for old, current := range renamedFlags {
		alias := *flags.Lookup(current)
		alias.Name, alias.Deprecated, alias.Hidden = old, "use --"+current, true
		flags.AddFlag(&alias)
	}
	standard := flag.NewFlagSet("run", flag.ContinueOnError)
	f.zap.BindFlags(standard)
	flags.AddGoFlagSet(standard)
	flags.AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
}

// complete checks the parsed flags, and fills in what follows from them and the environment.
func (f *runFlags) complete(flags *pflag.FlagSet) error {
	for old, current := range renamedFlags {
		if flags.Changed(old) && flags.Changed(current) {
			return fmt.Errorf("--%s and --%s are one setting: give only --%s", old, current, current)
		}
	}
	if f.requireRBAC {
		if !f.manager.Metrics.SecureServing {
			return errors.New("--metrics-require-rbac needs --metrics-secure, or tokens would travel in the clear")
		}
		f.manager.Metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	if !f.enableHTTP2 {
		f.manager.Metrics.TLSOpts = append(f.manager.Metrics.TLSOpts, func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} })
	}
	if !flags.Changed("leader-election-id") {
		f.manager.LeaderElectionID = os.Getenv("OPERATOR_NAME")
	}
	if f.operator.ReconcilePeriod == 0 {
		f.operator.ReconcilePeriod = -1
	}
	// The process ends with the manager, so a successor need not wait for the lease to run out.
	f.manager.LeaderElectionReleaseOnCancel = true
	f.operator.Namespaces, f.operator.RenderMemory = operator.NamespacesFromEnv(), f.renderMemory.Value()
	return nil
}
