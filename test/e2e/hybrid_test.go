package e2e

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/skeg-operator/skeg"
	"github.com/skeg-operator/skeg/test/harness"
)

func TestAHybridOperatorTranslatesValuesAndRunsItsHooks(t *testing.T) {
	t.Parallel()
	var (
		mu        sync.Mutex
		calls     []string
		mailWorks atomic.Bool
	)
	record := func(call ...any) {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, fmt.Sprint(call...))
	}
	w := newWatch(t)
	r := w.release(t)
	mgr := startManager(t, w, skeg.Options{
		// The runaway below must run out of memory before it runs out of time, on a busy machine too.
		RenderMemory:  128 << 20,
		RenderTimeout: 10 * time.Minute,
		Translator: values.TranslatorFunc(func(_ context.Context, resource *unstructured.Unstructured) (chartutil.Values, error) {
			city, _ := harness.Field(resource, "/spec/city").(string)
			if city == "atlantis" {
				return nil, errors.New("no such city")
			}
			if city == "babel" {
				return chartutil.Values{"templates": map[string]string{"only": "{{ tpl .Values.templates.only . }}"}}, nil
			}
			return chartutil.Values{"region": "near-" + city, "templates": map[string]string{"only": tuning}}, nil
		}),
		PreHooks: []hook.PreHook{hook.PreHookFunc(func(_ *unstructured.Unstructured, given chartutil.Values, _ logr.Logger) error {
			if given["region"] == "near-troy" {
				return errors.New("the city has fallen")
			}
			record("before ", given["region"])
			given["region"] = "changed by the hook"
			return nil
		})},
		PostHooks: []hook.PostHook{hook.PostHookFunc(func(_ *unstructured.Unstructured, deployed helmrelease.Release, _ logr.Logger) error {
			record("after ", deployed.Version)
			return nil
		}), hook.PostHookFunc(func(*unstructured.Unstructured, helmrelease.Release, logr.Logger) error {
			if !mailWorks.Load() {
				return errors.New("the mail is down")
			}
			return nil
		})},
	})

	r.install("city: oslo, region: unused")
	// A hook that fails is reported, and tried again alone.
	r.ExpectCondition(r.cr, "ExtensionFailed", "True", "PostHook", "the mail is down")
	r.ExpectEvent("ExtensionFailed", "the mail is down")
	mailWorks.Store(true)
	r.Expect(r.cr, fields{"/status/conditions/[type=ExtensionFailed]": nil})
	r.Patch("cm/tuning", "{data: {region: scribbled}}")
	r.Expect("cm/tuning", fields{"/data/region": "near-oslo"})
	for city, complaint := range map[string]string{"atlantis": "no such city", "troy": "the city has fallen"} {
		r.set("city: " + city)
		r.wantComplaint(complaint)
		r.expectHistory("1 deployed")
	}
	r.set("city: lima")
	r.wantRevision(2)
	r.Expect(r.cr, healthy)
	r.Expect("cm/tuning", fields{"/data/region": "near-lima"})
	mu.Lock()
	if want := []string{"before near-oslo", "after 1", "before near-lima", "after 2"}; !slices.Equal(calls, want) {
		t.Errorf("the hooks saw %q, want %q", calls, want)
	}
	mu.Unlock()

	// The renders of a program that only imports the package run in a process that can be killed.
	r.set("city: babel")
	r.wantComplaint("memory")

	// The manager's other controllers still see objects that are no release's.
	r.Create(note("stranger"))
	harness.Eventually(t, func() error {
		return mgr.GetCache().Get(t.Context(), client.ObjectKey{Namespace: r.Name, Name: "stranger"}, &corev1.ConfigMap{})
	})
}

// startManager runs a watch in a manager of this process, until the test ends.
func startManager(t *testing.T, w watch, options skeg.Options) manager.Manager {
	log.SetLogger(logr.Discard())
	mgr, err := manager.New(cluster.Admin.Config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	harness.Must(t, err)
	options.WatchesFile = filepath.Join(harness.WriteFiles(t, t.TempDir(), map[string]string{"watches.yaml": w.String()}), "watches.yaml")
	// Without a namespace, the operator would look for one in the user's own kubeconfig.
	options.StrategyDirs, options.OperatorNamespace = []string{harness.Bin(t)}, "default"
	harness.Must(t, skeg.AddToManager(mgr, options))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { harness.Must(t, <-stopped) })
	return mgr
}
