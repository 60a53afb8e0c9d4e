package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/skeg-operator/skeg/internal/operator"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // for kubeconfigs that use OIDC
	"k8s.io/klog/v2"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/memory"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/version"
)

func newRunCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Long: `Run the operator: keep a Helm release for each custom resource that the watches file
names, and repair drift in its objects. WATCH_NAMESPACE limits it to a list of namespaces.`,
		Example: `  # Run against the current kubeconfig context
  skeg run --watches-file watches.yaml

  # Report drift in one namespace, and repair nothing
  WATCH_NAMESPACE=shop skeg run --max-drift-mode warn`,
		Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, arguments []string) error {
			if err := flags.complete(command.Flags()); err != nil {
				return err
			}
			return run(command.Context(), &flags, arguments)
		},
	}
	flags.bind(command.Flags())
	return command
}

func run(ctx context.Context, flags *runFlags, arguments []string) error {
	logger := mask.Logger(zap.New(zap.UseFlagOptions(&flags.zap)))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	// Libraries that use the standard logger then keep to the log's format.
	slog.SetDefault(slog.New(logr.ToSlogHandler(logger)))
	logger.Info("Starting", "version", version.Version(), "namespaces", flags.operator.Namespaces)
	if len(arguments) > 0 {
		// helm-operator passes over them too, so Deployments in use have them.
		logger.Info("Warning: these arguments have no effect; a Boolean flag takes its value after =, as in --leader-elect=false", "arguments", arguments)
	}
	registerBuildInfo()
	tendMemory(logger)
	if address := flags.manager.PprofBindAddress; address == "" || address == "0" {
		// Nobody could read the samples that Go takes of allocations.
		runtime.MemProfileRate = 0
	}

	watches := config.Input{Path: cmp.Or(flags.watchesFile, operator.DefaultWatchesFile)}
	cluster, err := clientconfig.GetConfig()
	if err != nil {
		// A fault in the watches file is the more useful of the two to hear about first.
		_, _, fileErr := recipe.Load(watches)
		return errors.Join(fileErr, fmt.Errorf("finding the cluster: %w", err))
	}
	mgr, err := manager.New(cluster, flags.manager)
	if err != nil {
		return err
	}
	options, err := flags.operator.Resolve()
	if err != nil {
		return err
	}
	err = errors.Join(mgr.AddHealthzCheck("healthz", healthz.Ping), mgr.AddReadyzCheck("readyz", healthz.Ping), operator.Add(mgr, watches, options))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// leastGarbage is what a few installs leave.
const leastGarbage = 16 << 20

func tendMemory(logger logr.Logger) {
	if limit, err := memory.FitContainer(); err != nil {
		logger.V(1).Info("The container's memory limit is unknown", "cause", err.Error())
	} else if limit < math.MaxInt64 {
		logger.Info("Keeping under the container's memory limit", "ownMiB", limit>>20)
	}
	memory.Pace(leastGarbage)
}

// registerBuildInfo keeps the stock operator's metric, which dashboards select on.
func registerBuildInfo() {
	labels := prometheus.Labels{"version": version.Version(), "commit": "unknown"}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				labels["commit"] = setting.Value
			}
		}
	}
	metrics.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "helm_operator_build_info", Help: "The version of the operator.", ConstLabels: labels,
	}, func() float64 { return 1 }))
}
