package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// writeSuite writes a chart with two optional subcharts, one of them under an alias, and a CRD.
func writeSuite(t *testing.T, version string, crd harness.Kind) string {
	t.Helper()
	return harness.WriteFiles(t, filepath.Join(cluster.TempDir(t), "suite"), map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: suite, version: " + version + `, dependencies: [
  {name: part, version: 1.0.0, alias: left, condition: left.enabled}, {name: part, version: 1.0.0, alias: right, condition: right.enabled}]}`,
		"values.yaml":                     "{left: {enabled: false}, right: {enabled: true}}",
		"crds/widget.yaml":                "---\n" + crd.CRD(),
		"templates/widget.yaml":           fmt.Sprintf("apiVersion: %s/v1\nkind: %s\nmetadata: {name: one}\nspec: {chart: {{ .Chart.Version }}}", harness.Group, crd.Name),
		"charts/part/Chart.yaml":          "{apiVersion: v2, name: part, version: 1.0.0}",
		"charts/part/values.yaml":         "text: default",
		"charts/part/templates/note.yaml": object("ConfigMap", "{{ .Chart.Name }}", "data: {text: {{ .Values.text }}}"),
	})
}

func TestAnArchiveWithSubchartsAndCRDs(t *testing.T) {
	t.Parallel()
	w, widget := newWatch(t), harness.Kind{Name: cluster.Unique("Widget")}
	archives := cluster.TempDir(t)
	cluster.In(t, "").Helm("package", writeSuite(t, "1.0.0", widget), "--destination", archives)
	w.chart = filepath.Join(archives, "suite-1.0.0.tgz")
	operator := w.operate(t, withoutTimer, "--max-concurrent-reconciles=8")

	// The renders run at the same time, and each has its own set of subcharts.
	var releases []*release
	for range 8 {
		releases = append(releases, w.release(t))
	}
	for i, r := range releases {
		r.create(fmt.Sprintf("left: {enabled: %t, text: %s}, right: {enabled: %t}", i&1 != 0, r.Name, i&2 != 0))
	}
	for i, r := range releases {
		r.Expect(r.cr, healthy)
		var left, right any
		if i&1 != 0 {
			left = r.Name
		}
		if i&2 != 0 {
			right = "default"
		}
		if gotLeft, gotRight := r.field("cm/left", "/data/text"), r.field("cm/right", "/data/text"); gotLeft != left || gotRight != right {
			t.Errorf("release %d has the subcharts %v and %v, want %v and %v", i, gotLeft, gotRight, left, right)
		}
	}

	// No spec, like an emptied one, means the chart's defaults.
	bare := w.release(t)
	bare.Create(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: main}}", harness.Group, w.kind))
	bare.Expect("cm/right", fields{"/data/text": "default"})
	emptied := releases[1]
	emptied.Patch(emptied.cr, "[{op: replace, path: /spec, value: {}}]")
	emptied.Expect("cm/right", nil)
	emptied.ExpectGone("cm/left")

	// A new chart upgrades each release, but not the CRD.
	crd := "crd/" + strings.ToLower(widget.Name) + "s." + harness.Group
	bare.Expect(crd, fields{"/metadata/labels/helm.sdk.operatorframework.io~1chart": "suite"})
	bare.keep(crd, uid, "/spec")
	operator.AwaitIdle(t)
	operator.Stop(t)
	widget.Schema = "{type: object}"
	w.chart = writeSuite(t, "1.1.0", widget)
	operator.Watches = w.String()
	operator.Start(t)
	bare.Expect(bare.cr, fields{"/status/deployedRelease/chartVersion": "1.1.0", "/status/deployedRelease/revision": 2})
	bare.Expect(widget.Name+"/one", fields{"/spec/chart": "1.1.0"})
	bare.Delete(bare.cr)
	bare.ExpectGone(bare.cr)
	bare.verify()
}

func TestAnEditedChartIsANewInputAtTheSameVersion(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t)
	r := w.release(t).install("", tuning)
	operator.Stop(t)
	harness.WriteFiles(t, w.chart, map[string]string{"values.yaml": "region: redrawn"})
	operator.Start(t)
	r.Expect("cm/tuning", fields{"/data/region": "redrawn"})
	r.expectHistory("2 deployed")
}

func TestAClusterScopedResource(t *testing.T) {
	t.Parallel()
	w := watch{kind: cluster.Unique("App"), chart: writeStencil(t, "planet"), keys: []string{"drift: {strategy: spec-hash}"}}
	cluster.DefineKind(t, harness.Kind{Name: w.kind, ClusterScoped: true})
	w.operate(t, withoutTimer)
	ns := cluster.Namespace(t)
	r := w.releaseIn(t, ns, ns.Name)
	role := "clusterrole/" + r.name
	r.install("", note("page, namespace: {{ .Release.Name }}"), object("ClusterRole", `{{ .Release.Name }}, labels: {region: "{{ .Values.region }}"}`))
	r.Expect("cm/page", r.ownedBy(true))
	r.Expect(role, r.ownedBy(true))
	r.scribble("page")
	r.Expect("cm/page", bySpecHash)
	r.set("region: west")
	r.Expect(role, fields{"/metadata/labels/region": "west"})
	r.wantRevision(2)
	r.Delete(r.cr)
	for _, ref := range []string{r.cr, role, "cm/page"} {
		r.ExpectGone(ref)
	}
}
