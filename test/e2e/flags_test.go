package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

func TestABadWatchesFileStopsStartUpWithItsLineAndCause(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	entry := fmt.Sprintf("- group: %s\n  version: v1\n  kind: %s\n", harness.Group, w.kind)
	chart := fmt.Sprintf("  chart: %q\n", w.chart)
	for name, c := range map[string]struct {
		watches string
		want    []string
	}{
		"a missing chart":       {entry + "  chart: charts/absent\n", []string{"watches.yaml:4", "charts/absent"}},
		"an unknown strategy":   {entry + chart + "  drift:\n    strategy: guesswork\n", []string{"watches.yaml:6", "guesswork"}},
		"a refused option":      {entry + chart + "  drift: {strategy: spec-hash, options: {replicas: sometimes}}\n", []string{"watches.yaml:5", "sometimes"}},
		"an unknown drift key":  {entry + chart + "  drift:\n    modus: warn\n", []string{"watches.yaml:6", "modus"}},
		"a kind that repeats":   {entry + chart + entry + chart, []string{"watches.yaml:", w.kind}},
		"text that is not YAML": {entry + "  chart: [\n", []string{"watches.yaml:"}},
	} {
		t.Run(name, func(t *testing.T) {
			operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: c.watches})
			operator.Launch(t)
			expectExit(t, operator)
			if code := operator.ExitCode(); code == 0 || !harness.Containing(c.want...).Accepts(operator.Log()) {
				t.Errorf("exit status %d, want a failure that says %q", code, c.want)
			}
		})
	}
}

func expectExit(t *testing.T, operator *harness.Operator) {
	t.Helper()
	harness.Eventually(t, func() error {
		if !operator.Exited() {
			return fmt.Errorf("process %d is still running", operator.PID())
		}
		return nil
	})
}

func TestStockKeysFlagsMetricsAndProbes(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "dryRunOption: server", "reconcilePeriod: 24h", "watchDependentResources: false", "somethingElse: 1",
		`overrideValues: {region: $REGION, version: '{{ default "v7" (env "UNSET") | upper }}', size: "3"}`)
	home := filepath.Dir(w.chart)
	w.chart = filepath.Base(w.chart)
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), Dir: home, Env: []string{"REGION=from-the-environment", "KUBECONFIG=/absent"}})
	operator.Args = []string{withoutTimer, "--kubeconfig=" + operator.User.Kubeconfig, "--metrics-addr=" + operator.MetricsAddress,
		"--max-concurrent-reconciles=3", "--enable-http2", "true", "--zap-encoder=json", "--zap-time-encoding=iso8601", "--zap-stacktrace-level=panic", "--zap-devel=false"}
	operator.Start(t)
	r := w.release(t).install("region: from-the-spec", note("page"),
		object("ConfigMap", "seen", `data: {values: "{{ .Values.region }} {{ .Values.version }} {{ kindOf .Values.size }}"}`))

	r.Expect("cm/seen", fields{"/data/values": "from-the-environment V7 string"})
	if event := r.ExpectEvent("OverrideValuesInUse", "region", "from-the-environment"); event.Type != "Warning" {
		t.Errorf("got %+v, want a warning", event)
	}
	if !harness.Containing("somethingElse", "these arguments have no effect").Accepts(operator.Log()) {
		t.Error("the unknown key or the stray argument gave no warning")
	}
	_, err := operator.Fetch(t, operator.ProbeAddress, "/healthz")
	harness.Must(t, err)
	controller := "controller=" + strings.ToLower(w.kind) + "-controller"
	operator.ExpectMetric(t, 1, "helm_operator_build_info")
	operator.ExpectMetric(t, 1, harness.Reconciles, controller)
	operator.ExpectMetric(t, 3, "controller_runtime_max_concurrent_reconciles", controller)
	operator.ExpectMetric(t, float64(r.Get(r.cr).GetCreationTimestamp().Unix()), "resource_created_at_seconds",
		"name="+r.name, "namespace="+r.Name, "group="+harness.Group, "version=v1", "kind="+w.kind)

	// The objects are not watched, so it is the timer that repairs them. Nothing else brings this many reconciles.
	r.annotate(stockPrefix + "reconcile-period: 1s")
	r.scribble("page")
	r.Expect("cm/page", repaired)
	operator.AwaitReconciles(t, 15)
	if watches := filter(operator.Requests(t), func(q controlplane.Request) bool { return q.Verb == "watch" && q.Resource == "configmaps" }); len(watches) > 0 {
		t.Errorf("the objects are watched: %v", watches)
	}

	operator.Stop(t)
	if code := operator.ExitCode(); code != 0 {
		t.Errorf("exit status %d after SIGTERM", code)
	}
	if left, err := os.ReadDir(operator.TempDir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestThePeriodOfAWatchBeatsTheFlagAndIsAtLeastASecond(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "reconcilePeriod: 1ns")
	operator := w.operate(t, withoutTimer)
	w.release(t).install("")
	operator.AwaitIdle(t)
	start, before := time.Now(), operator.Metrics(t).Sum(harness.Reconciles)
	operator.ExpectMetric(t, before+10, harness.Reconciles)
	// A slow machine only makes fewer. Other tests' new kinds bring a few more.
	if reconciles := operator.Metrics(t).Sum(harness.Reconciles) - before; reconciles > 10*time.Since(start).Seconds() {
		t.Errorf("%v reconciles in %s", reconciles, time.Since(start))
	}
}

func TestOverrideValuesCanBeKeptOutOfEvents(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "overrideValues: {region: classified}")
	w.operate(t, "--suppress-override-values")
	r := w.release(t).install("", tuning)
	r.Expect("cm/tuning", fields{"/data/region": "classified"})
	if event := r.ExpectEvent("OverrideValuesInUse", "region"); strings.Contains(event.Message, "classified") {
		t.Errorf("the value is shown: %s", event.Message)
	}
}

func TestMetricsCanRequireTLSAndAPermission(t *testing.T) {
	t.Parallel()
	operator := newWatch(t).operate(t, "--metrics-secure", "--metrics-require-rbac")
	home := cluster.Namespace(t)
	scraper, err := cluster.ServiceAccount(t.Context(), home.Name, "scraper")
	harness.Must(t, err)
	expectStatus := func(token string, want int) {
		t.Helper()
		// The operator makes up its own certificate.
		client, err := rest.HTTPClientFor(&rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
		harness.Must(t, err)
		harness.Eventually(t, func() error {
			response, err := client.Get("https://" + operator.MetricsAddress + "/metrics")
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != want {
				return fmt.Errorf("got %s, want %d", response.Status, want)
			}
			return nil
		})
	}
	harness.Must(t, cluster.Grant(t.Context(), scraper, "", rbacv1.PolicyRule{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}))
	stranger, err := cluster.ServiceAccount(t.Context(), home.Name, "stranger")
	harness.Must(t, err)
	expectStatus("", http.StatusUnauthorized)
	expectStatus(stranger.Config.BearerToken, http.StatusForbidden)
	expectStatus(scraper.Config.BearerToken, http.StatusOK)
}

func TestTheOperatorCanLowerEveryMode(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {strategy: spec-hash, mode: correct}")
	profiles, err := controlplane.FreeAddress()
	harness.Must(t, err)
	operator := w.operate(t, "--max-drift-mode=warn", "--pprof-bind-address="+profiles)
	r := w.release(t)
	r.metadata = "annotations: {skeg.dev/mode: correct}"
	r.install("", note("page"), tuning).scribble("page")
	r.wantDrifted("True", "DriftDetected")
	r.set("region: west")
	r.Expect("cm/tuning", fields{"/data/region": "west", hashRecord: nil})
	_, err = operator.Fetch(t, profiles, "/debug/pprof/heap")
	harness.Must(t, err)

	operator.Stop(t)
	r.scribble("page")
	operator.Args, operator.Env = []string{quickTimer}, []string{"SKEG_MAX_DRIFT_MODE=disabled"}
	operator.Start(t)
	r.Expect(r.cr, fields{"/status/conditions/[type=Drifted]": nil, "/status/drift": nil})
	operator.AwaitReconciles(t, 2)
	harness.Must(t, r.Check("cm/page", leftAlone))
}
