package skeg_test

import (
	"context"
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skeg-operator/skeg"
)

// A hybrid operator's main function. It needs a cluster, and the strategy programs
// beside its executable.
func ExampleAddToManager() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		panic(err)
	}
	err = skeg.AddToManager(mgr, skeg.Options{
		WatchesFile: "watches.yaml",
		Namespaces:  skeg.NamespacesFromEnv(),
		// The resource says `size: large`, and the chart wants a number.
		Translator: values.TranslatorFunc(func(_ context.Context, resource *unstructured.Unstructured) (chartutil.Values, error) {
			size, _, err := unstructured.NestedString(resource.Object, "spec", "size")
			if size == "large" {
				return chartutil.Values{"replicaCount": 5}, err
			}
			return chartutil.Values{"replicaCount": 1}, err
		}),
		PostHooks: []hook.PostHook{hook.PostHookFunc(func(_ *unstructured.Unstructured, deployed release.Release, log logr.Logger) error {
			log.Info("Released", "revision", deployed.Version)
			return nil
		})},
	})
	if err != nil {
		panic(err)
	}
	// Go controllers are added to the same manager here.
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		panic(err)
	}
}

func ExampleNamespacesFromEnv() {
	_ = os.Setenv("WATCH_NAMESPACE", "shop, blog,")
	fmt.Println(skeg.NamespacesFromEnv())
	// Output: [shop blog]
}
