package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

var capture = flag.String("capture", "", "write what this build stores to files called `VERSION`.yaml, in testdata/stored")

const storedReleases = "testdata/stored/"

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
	eachStoredFile(t, storedReleases, func(t *testing.T, version, file string) {
		r, operator := heirloom(t, version)
		restore(t, r.Namespace, file)
		r.keep(r.cr, "/status/deployedRelease", "/status/conditions/[type=Deployed]")
		const record, seal = "sh.helm.release.v1.main.v2", "/metadata/labels/skeg.dev~1seal"
		sealed := r.field("secret/"+record, seal) != nil
		operator.Start(t)
		operator.ExpectMetric(t, 3, "skeg_drift_checks_total")
		operator.AwaitReconciles(t, 2)
		r.verify()
		r.wantDrifted("False", "InSync")
		// A render adds to the record's inputs, and seals it if it has no seal. That happens once, and only the recipe and the fleet key are stored beside it.
		r.Expect("secret/"+record, fields{seal: harness.Present})
		r.expectNoObjectWrite(filter(operator.Requests(t), func(q controlplane.Request) bool {
			return !isOperatorsOwn(q) && !isNoteOnRecord(q) && (sealed || q.Name != record)
		}))
		operator.Stop(t)
		mark := len(operator.Requests(t))
		operator.Start(t)
		operator.ExpectMetric(t, 3, "skeg_drift_checks_total")
		operator.AwaitReconciles(t, 2)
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

// isNoteOnRecord picks out a write of a record's metadata. Sealing a record anew would take an update.
func isNoteOnRecord(q controlplane.Request) bool {
	return q.Verb == "patch" && strings.HasPrefix(q.Name, "sh.helm.release.v1.")
}

// isOperatorsOwn reports whether a request stores the fleet key, a recipe, the operator's description or its history, or marks a recipe.
func isOperatorsOwn(q controlplane.Request) bool {
	isOwnName := regexp.MustCompile(`^skeg-(recipe|operator|history)-`).MatchString(q.Name)
	return q.Verb != "delete" && isOwnName || q.Verb == "create" && q.Name == "skeg-fleet-key"
}

func eachStoredFile(t *testing.T, dir string, test func(t *testing.T, version, file string)) {
	files, err := filepath.Glob(dir + "*.yaml")
	if len(files) == 0 {
		t.Fatalf("no stored files: %v", err)
	}
	for _, file := range files {
		version := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(version, func(t *testing.T) { test(t, version, file) })
	}
}

// heirloom prepares the namespace of one version's release, and its operator.
func heirloom(t *testing.T, version string) (*release, *harness.Operator) {
	chart, err := filepath.Abs(storedReleases + "chart")
	harness.Must(t, err)
	w := watch{kind: "Heirloom", chart: chart, keys: []string{"drift: {strategy: spec-hash}", regionFromSecret}}
	r := w.releaseIn(t, storedNamespace(t, version), "main")
	placedIn("far-north")(r)
	return r, operatorWithin(t, r.Namespace, w)
}

// storedNamespace has the same name in every run, since seals and hashes cover it.
func storedNamespace(t *testing.T, name string) *harness.Namespace {
	ns := cluster.In(t, "stored-"+strings.ReplaceAll(name, ".", "-"))
	ns.Create(object("Namespace", ns.Name))
	return ns
}

// operatorWithin prepares an operator that watches one namespace, and keeps its key and its recipes there.
func operatorWithin(t *testing.T, ns *harness.Namespace, w watch) *harness.Operator {
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), Args: []string{quickTimer}, Env: []string{"WATCH_NAMESPACE=" + ns.Name}})
	operator.RunIn(t, ns.Name)
	return operator
}

func captureStored(t *testing.T, version string) {
	r, operator := heirloom(t, version)
	operator.Start(t)
	r.install("generation: first").set("generation: second")
	r.expectHistory("2 deployed")
	r.wantRevision(2)
	r.wantDrifted("False", "InSync")
	operator.AwaitReconciles(t, 2)
	var objects []unstructured.Unstructured
	for _, ref := range []string{r.cr, "secret/skeg-hash-key", "secret/sh.helm.release.v1.main.v2", "secret/vault", "cm/gateway", "deploy/api"} {
		objects = append(objects, *r.Expect(ref, nil))
	}
	store(t, storedReleases, version, objects)
}

// storeNamespace stores all objects of some kinds.
func storeNamespace(t *testing.T, dir, version string, ns *harness.Namespace, kinds ...string) {
	var objects []unstructured.Unstructured
	for _, kind := range kinds {
		objects = append(objects, ns.List(kind, "")...)
	}
	// The control plane makes these two in every namespace.
	store(t, dir, version, filter(objects, func(o unstructured.Unstructured) bool {
		return o.GetName() != "default" && o.GetName() != "kube-root-ca.crt"
	}))
}

// store writes a version's file, and refuses to write over one.
func store(t *testing.T, dir, version string, objects []unstructured.Unstructured) {
	text := "# Captured from Skeg " + version + " by " + t.Name() + ". The key and the passwords protect nothing.\n"
	for _, object := range objects {
		for _, name := range []string{"managedFields", "resourceVersion", "creationTimestamp", "uid"} {
			unstructured.RemoveNestedField(object.Object, "metadata", name)
		}
		document, err := yaml.Marshal(object.Object)
		harness.Must(t, err)
		text += "---\n" + string(document)
	}
	file := dir + version + ".yaml"
	if _, err := os.Stat(file); err == nil {
		t.Fatalf("%s exists, and what a release has stored is never written again", file)
	}
	harness.Must(t, os.WriteFile(file, []byte(text), 0o644))
}

// restore creates a file's objects. The resources come first, and their new UIDs go into the others' owner references.
func restore(t *testing.T, ns *harness.Namespace, file string) {
	text, err := os.ReadFile(file)
	harness.Must(t, err)
	owners := map[string]types.UID{}
	for _, object := range harness.Decode(t, string(text)) {
		references := object.GetOwnerReferences()
		for i := range references {
			references[i].UID = owners[references[i].Name]
		}
		object.SetOwnerReferences(references)
		created, err := ns.Resource(object.GetKind()).Create(t.Context(), object, metav1.CreateOptions{FieldManager: "helm-operator"})
		harness.Must(t, err)
		if object.GroupVersionKind().Group == harness.Group {
			owners[object.GetName()] = created.GetUID()
			ns.Patch(object.GetKind()+"/"+object.GetName(), harness.JSON(map[string]any{"status": object.Object["status"]}), "status")
		}
	}
}
