package e2e

import (
	"path/filepath"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func noteIn(namespace string) string { return note("page, namespace: " + namespace) }

func lookupIn(kind, namespace string) string {
	return object("ConfigMap", "found", `data: {count: "{{ (lookup "v1" "`+kind+`" "`+namespace+`" "").items | len }}"}`)
}

func TestWhichNamespacesValuesMayName(t *testing.T) {
	t.Parallel()
	fixed, granted, other := cluster.Namespace(t), cluster.Namespace(t), cluster.Namespace(t)
	w := newWatch(t, "adopt: true", "allowNamespaces: ["+granted.Name+"*]")
	harness.WriteFiles(t, w.chart, map[string]string{
		"templates/fixed.yaml": note(scoped+", namespace: "+fixed.Name) + `# {{ lookup "v1" "ServiceAccount" "` + fixed.Name + `" "robot" }}`,
	})
	w.operate(t, withoutTimer)
	for name, c := range map[string]struct {
		templates []string
		refused   bool
	}{
		"nothing but the chart's own":            {},
		"an allowed namespace":                   {objects(noteIn(granted.Name), lookupIn("Secret", granted.Name)), false},
		"the chart's own kind and namespace":     {objects(noteIn(fixed.Name), lookupIn("ConfigMap", fixed.Name)), false},
		"one that it creates":                    {objects(object("Namespace", scoped+"-own"), noteIn(scoped+"-own")), false},
		"a cluster-scoped object that names one": {objects(object("ClusterRole", scoped+", namespace: "+other.Name)), false},
		"another namespace":                      {objects(noteIn(other.Name)), true},
		"a hook there":                           {objects(noteIn(other.Name + ", annotations: {helm.sh/hook: post-delete}")), true},
		"a lookup there":                         {objects(lookupIn("Secret", other.Name)), true},
		"a lookup in all":                        {objects(lookupIn("Secret", "")), true},
		"another kind in the chart's namespace":  {objects(object("Secret", "s, namespace: "+fixed.Name)), true},
		"a kind that the chart only looks up":    {objects(object("ServiceAccount", "s, namespace: "+fixed.Name)), true},
		"one that it would only adopt":           {objects(object("Namespace", other.Name), noteIn(other.Name)), true},
		"a missing one that it does not create":  {objects(noteIn(scoped + "-missing")), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := w.release(t).create("", c.templates...)
			if !c.refused {
				r.ExpectCondition(r.cr, "Ready", "True", "")
				return
			}
			r.wantComplaint("allowNamespaces")
			other.ExpectGone("cm/page")
			fixed.ExpectGone("cm/" + r.Name)
		})
	}
	t.Run("the chart's own object opens its namespace to no other kind", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).install("")
		r.setTemplate(0, object("Secret", "late, namespace: "+fixed.Name))
		r.wantComplaint("allowNamespaces")
		fixed.ExpectGone("secret/late")
	})
}

func TestAReleaseThatRunsInAnotherNamespaceGoesOnThere(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "allowNamespaces: []")
	operator := cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), Program: filepath.Join(harness.Released(t, "v0.2.0"), "skeg"), Args: []string{withoutTimer}})
	written, read, other := cluster.Namespace(t), cluster.Namespace(t), cluster.Namespace(t)
	r := w.release(t).install("", tuning, noteIn(written.Name), lookupIn("Secret", read.Name))
	operator.Stop(t)
	operator.Program = filepath.Join(harness.Bin(t), "skeg")
	operator.Start(t)

	r.set("region: west")
	r.setTemplate(3, object("Secret", "new, namespace: "+written.Name))
	written.Expect("secret/new", fields{"/type": "Opaque"})
	written.Expect("cm/page", repaired)
	r.Expect("cm/tuning", fields{"/data/region": "west"})
	r.setTemplate(4, noteIn(other.Name))
	r.wantComplaint("allowNamespaces")
}

func TestAForgedRecordOpensNoNamespace(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	other := cluster.Namespace(t)
	r := w.release(t).install("", tuning)
	operator.Stop(t)
	r.setTemplate(1, noteIn(other.Name))
	record := r.history()[0]
	record.Config, _ = r.field(r.cr, "/spec").(map[string]any)
	record.Manifest += "---\n" + noteIn(other.Name)
	harness.Must(t, r.records().Update(record))
	operator.Start(t)
	r.wantComplaint("allowNamespaces")
	operator.AwaitIdle(t)
	other.ExpectGone("cm/page")
}
