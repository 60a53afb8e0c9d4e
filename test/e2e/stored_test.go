package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

var capture = flag.String("capture", "", "write what this build stores to testdata/stored/`VERSION`.yaml")

// TestWhatEarlierReleasesStoredIsOpened restores, as from a backup, what each release of Skeg left
// in a cluster: the resource with its status, the hash key, the release record, and objects with their hashes.
//
// The files and their chart are never edited. When a release changes a stored format, add a file with -capture.
func TestWhatEarlierReleasesStoredIsOpened(t *testing.T) {
	t.Parallel()
	cluster.DefineKind(t, harness.Kind{Name: "Heirloom"})
	if *capture != "" {
		captureStored(t, *capture)
		return
	}
	files, err := filepath.Glob("testdata/stored/*.yaml")
	if len(files) == 0 {
		t.Fatalf("no stored files: %v", err)
	}
	for _, file := range files {
		version := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(version, func(t *testing.T) {
			r, operator := heirloom(t, version)
			restore(r, file)
			r.keep(r.cr, "/status/deployedRelease", "/status/conditions/[type=Deployed]")
			const record, seal = "sh.helm.release.v1.main.v2", "/metadata/labels/skeg.dev~1seal"
			sealed := r.field("secret/"+record, seal) != nil
			operator.Start(t)
			operator.ExpectMetric(t, 3, "skeg_drift_checks_total")
			operator.AwaitPasses(t, 2)
			r.verify()
			r.wantDrifted("False", "InSync")
			// A record without a seal is checked by a render, and sealed. That happens once, and only the recipe is stored beside it.
			r.Expect("secret/"+record, fields{seal: harness.Present})
			r.expectNoObjectWrite(filter(operator.Requests(t), func(q controlplane.Request) bool {
				keepsRecipe := q.Verb == "create" && strings.HasPrefix(q.Name, "skeg-recipe-")
				return !keepsRecipe && (sealed || q.Name != record)
			}))
			operator.Stop(t)
			mark := len(operator.Requests(t))
			operator.Start(t)
			operator.ExpectMetric(t, 3, "skeg_drift_checks_total")
			operator.AwaitPasses(t, 2)
			r.verify()
			r.expectNoObjectWrite(operator.Requests(t)[mark:])
			if dryRuns := filter(operator.Requests(t), controlplane.Request.IsDryRun); len(dryRuns) > 0 {
				t.Errorf("the stored hashes were not accepted: %v", dryRuns)
			}
			if operator.Metrics(t).Sum("skeg_renders_total") > 0 {
				t.Error("the stored inputs were not accepted: the chart was rendered")
			}

			clear(r.kept)
			r.keep("secret/vault", "/data")
			r.Delete("secret/vault")
			r.Create(object("Service", "upstream", "spec: {type: ExternalName, externalName: upstream.test}"))
			r.Expect("cm/gateway", fields{"/data/upstream": "upstream.test"})
			r.verify()
			r.expectHistory("3 deployed")
		})
	}
}

// heirloom prepares the namespace of one version's release, and an operator that keeps its key there.
func heirloom(t *testing.T, version string) (*release, *harness.Operator) {
	chart, err := filepath.Abs("testdata/stored/chart")
	harness.Must(t, err)
	w := watch{kind: "Heirloom", chart: chart, keys: []string{"drift: {strategy: spec-hash}", regionFromSecret}}
	r := w.releaseIn(t, cluster.In(t, "stored-"+strings.ReplaceAll(version, ".", "-")), "main")
	r.Create(object("Namespace", r.Name))
	placedIn("far-north")(r)
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), Args: []string{quickTimer}, Env: []string{"WATCH_NAMESPACE=" + r.Name}})
	operator.User, err = cluster.InNamespace(operator.User, r.Name)
	harness.Must(t, err)
	return r, operator
}

func captureStored(t *testing.T, version string) {
	r, operator := heirloom(t, version)
	operator.Start(t)
	r.install("generation: first").set("generation: second")
	r.expectHistory("2 deployed")
	r.wantRevision(2)
	r.wantDrifted("False", "InSync")
	operator.AwaitPasses(t, 2)

	text := "# Captured from Skeg " + version + " by TestWhatEarlierReleasesStoredIsOpened. The key and the password protect nothing.\n"
	for _, ref := range []string{r.cr, "secret/skeg-hash-key", "secret/sh.helm.release.v1.main.v2", "secret/vault", "cm/gateway", "deploy/api"} {
		object := r.Expect(ref, nil)
		for _, name := range []string{"managedFields", "resourceVersion", "creationTimestamp", "uid"} {
			unstructured.RemoveNestedField(object.Object, "metadata", name)
		}
		document, err := yaml.Marshal(object.Object)
		harness.Must(t, err)
		text += "---\n" + string(document)
	}
	harness.Must(t, os.WriteFile("testdata/stored/"+version+".yaml", []byte(text), 0o644))
}

// restore creates a file's objects. The first is the resource, whose new UID goes into the others' owner references.
func restore(r *release, file string) {
	text, err := os.ReadFile(file)
	harness.Must(r.t, err)
	var owner types.UID
	for _, object := range harness.Decode(r.t, string(text)) {
		references := object.GetOwnerReferences()
		for i := range references {
			references[i].UID = owner
		}
		object.SetOwnerReferences(references)
		created, err := r.Resource(object.GetKind()).Create(r.t.Context(), object, metav1.CreateOptions{FieldManager: "helm-operator"})
		harness.Must(r.t, err)
		if owner == "" {
			owner = created.GetUID()
			r.Patch(r.cr, harness.JSON(map[string]any{"status": object.Object["status"]}), "status")
		}
	}
}
