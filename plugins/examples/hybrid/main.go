// Hybrid is an operator for the kind Wiki that uses each of Skeg's extension points. Its chart and its
// watch are built in. Apply crd.yaml, and run it with no arguments, or with `diff` or `plan`.
package main

import (
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg"
)

func main() {
	ctrl.SetLogger(zap.New())
	if args := os.Args[1:]; skeg.IsCommand(args) {
		os.Exit(skeg.RunCommand(ctrl.SetupSignalHandler(), args, func(cluster *rest.Config) (skeg.Options, error) {
			c, err := client.New(cluster, client.Options{})
			return wikis{c}.options(), err
		}))
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run() error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	direct, noClient := client.New(cluster, client.Options{})
	if err := errors.Join(err, noClient); err != nil {
		return err
	}
	w := wikis{direct}
	namespaces := source.Kind(mgr.GetCache(), &corev1.Namespace{}, handler.TypedEnqueueRequestsFromMapFunc(w.inNamespace))
	if err := skeg.AddToManager(mgr, w.options(namespaces)); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
