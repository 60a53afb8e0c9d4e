package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

var showsHelm = object("ConfigMap", "{{ .Release.Name }}-helm", `data: {by: "{{ trunc 2 .Capabilities.HelmVersion.Version }}"}`)

func TestAChangeOfHelmIsPacedAndCanBePinned(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, "rollout: {soak: 1h}")
	more := map[string]string{"templates/helm.yaml": showsHelm}
	pinned, first, waiting := f.releases[0], f.releases[1], f.releases[2]
	f.setPolicy("rollout: {soak: 0s}")
	f.offer("2.0.0", "two", more)
	f.expectAll("two")
	pinned.annotate("skeg.dev/pin: 2.0.0")
	f.home.Delete("cm/policy")

	f.watch.keys = append(f.watch.keys, "helm: 4")
	f.offer("2.0.0", "two", more)
	first.Expect("cm/shop1-helm", fields{"/data/by": "v4"})
	pinned.expectStanding("Pinned")
	waiting.expectStanding("Waiting")
	// Their kept recipe is still rendered by Helm 3.
	for _, r := range []*release{pinned, waiting} {
		r.set("part: {text: second}")
		r.Expect("cm/"+r.name, fields{"/data/text": "second"})
		r.Expect("cm/"+r.name+"-helm", fields{"/data/by": "v3"})
	}
}

func TestBothCLIsReadSkegsRecordsAndHandTheirOwnOver(t *testing.T) {
	t.Parallel()
	for helm, cli := range map[string]string{"3": cluster.Programs.Helm, "4": harness.Tool(t, "helm")} {
		t.Run(helm, func(t *testing.T) {
			t.Parallel()
			w := newWatch(t, "helm: "+helm)
			w.chart = harness.WriteFiles(t, filepath.Join(cluster.TempDir(t), "shop"), map[string]string{
				"Chart.yaml":          "{apiVersion: v2, name: shop, version: 1.0.0}",
				"values.yaml":         "{version: v1}",
				"templates/helm.yaml": showsHelm,
				"templates/api.yaml":  front,
			})
			r := w.release(t)
			r.Run(cli, "install", r.name, w.chart)
			operator := w.operate(t, withoutTimer)
			r.install("").ExpectEvent("Adopted")
			operator.AwaitIdle(t)
			r.Expect("deploy/front", fields{"/spec/template/spec/containers/0/image": "app:v1", rollouts: "1"})
			r.wantRevision(1)

			r.set("version: v2")
			r.wantRevision(2)
			r.Expect("cm/main-helm", fields{"/data/by": "v" + helm})
			for _, reader := range []string{cluster.Programs.Helm, harness.Tool(t, "helm")} {
				if all := r.Run(reader, "get", "all", r.name); !strings.Contains(all, "app:v2") || !strings.Contains(all, "STATUS: deployed") {
					t.Errorf("%s shows:\n%s", reader, all)
				}
			}
		})
	}
}

// nullsChart shows what a subchart sees of nulls, and is rendered again whenever the ConfigMap `site` changes.
func nullsChart(t *testing.T) string {
	t.Helper()
	return harness.WriteFiles(t, filepath.Join(cluster.TempDir(t), "shop"), map[string]string{
		"Chart.yaml":              "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: part, version: 1.0.0}]}",
		"values.yaml":             "{global: {mine: null, both: {a: null}}, part: {keys: {parent: null}}}",
		"templates/top.yaml":      `{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "site" }}` + object("ConfigMap", "top", "data: {all: {{ toJson .Values.global | quote }} }"),
		"charts/part/Chart.yaml":  "{apiVersion: v2, name: part, version: 1.0.0}",
		"charts/part/values.yaml": "{keys: {password: null, parent: set, deep: {a: null}}, global: {both: {a: set, b: null}}}",
		"charts/part/templates/a": object("ConfigMap", "part", "data: {all: {{ toJson .Values | quote }} }"),
	})
}

func TestNullsRenderAsUnderHelmOperatorAndRollNoRunningRelease(t *testing.T) {
	stock, old := harness.Tool(t, "helm-operator"), filepath.Join(harness.Released(t, "v0.2.0"), "skeg")
	t.Parallel()
	w := newWatch(t)
	w.chart = nullsChart(t)
	const values = "global: {both: {a: null}}"
	installedBy := func(program string) *release {
		r := w.release(t)
		operator := cluster.StartOperator(t, harness.OperatorOptions{Program: program, Watches: w.String(), Env: []string{"WATCH_NAMESPACE=" + r.Name}})
		defer operator.Stop(t)
		return r.install(values)
	}
	ofStock, ofOld := installedBy(stock), installedBy(old)
	asStock := fields{"/data/all": ofStock.field("cm/part", "/data/all")}
	if ofOld.Check("cm/part", asStock) == nil {
		t.Fatal("v0.2.0 renders the chart as helm-operator does, so it shows nothing")
	}

	operator := w.operate(t, withoutTimer)
	fresh := w.release(t).install(values)
	fresh.Expect("cm/part", asStock)
	fresh.Expect("cm/top", fields{"/data/all": ofStock.field("cm/top", "/data/all")})
	operator.AwaitIdle(t)
	renders := operator.Metrics(t).Sum("skeg_renders_total")
	ofOld.Create(object("ConfigMap", "site"))
	operator.ExpectMetric(t, renders+1, "skeg_renders_total")
	operator.AwaitIdle(t)
	ofOld.expectHistory("1 deployed")
	ofStock.expectHistory("1 deployed")

	ofOld.set("unused: true")
	ofOld.Expect("cm/part", asStock)
}
