package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/test/harness"
)

// writeChart makes a chart outside the project. Its name goes into Chart.yaml as it is.
func writeChart(t *testing.T, name string, files map[string]string) string {
	files["Chart.yaml"] = "apiVersion: v2\nversion: 1.0.0\nname: " + name
	return harness.WriteFiles(t, t.TempDir(), files)
}

func manifest(kind string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: a}\n"
}

func TestInitRefusesBadInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	shop := "--helm-chart=" + testdata(t, "shop")
	for cause, args := range map[string][]string{
		"invalid --domain":                {"--domain", "a.com\nx: y"},
		"cannot name a project":           {"--project-name", "$(date)"},
		"--hybrid needs --repo":           {"--hybrid"},
		"only apply with --hybrid":        {"--repo", "example.com/shop"},
		"invalid module path":             {"--hybrid", "--repo", "a b"},
		"must name a clone of Skeg":       {"--hybrid", "--repo", "shop", "--replace", "."},
		"invalid kind":                    {"--kind", "../Shop"},
		"invalid version":                 {shop, "--version", "1.2.3"},
		"Group or Domain is invalid":      {shop, "--group", "A B"},
		"either --helm-chart or --kind":   {"--group", "web"},
		"--helm-chart is missing":         {"--kind", "Shop", "--helm-chart-version", "1"},
		"values file absent.yaml":         {shop, "--values", "absent.yaml"},
		"unknown command":                 {"shop"},
		"no such file":                    {"--helm-chart", "./absent"},
		"is a library chart":              {"--helm-chart", writeChart(t, "lib\ntype: library", map[string]string{})},
		"cannot name a directory":         {"--kind", "Shop", "--helm-chart", writeChart(t, `a\b`, map[string]string{})},
		"give what it requires with --va": {"--helm-chart", writeChart(t, "db", map[string]string{"templates/a.yaml": `{{ required "x" .Values.x }}`})},
	} {
		p.refuses(cause, append([]string{"init"}, args...)...)
	}
	p.refuses("project must be initialized", "create", "api", "--kind", "Shop")
	p.refuses("unknown command", "create", "webhook")
}

func TestInitKeepsTheUsersFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, "Shop")
	p.write("Makefile", "mine")
	p.write(".gitignore", "mine")
	p.refuses("refusing to overwrite Makefile:", "init", "--kind", "Shop")
	p.write("config", "a file")
	p.refuses("not a directory", "init", "--kind", "Shop", "--force")
	harness.Must(t, os.Remove(filepath.Join(p.dir, "config")))

	p.sdk("init", "--kind", "Shop", "--force")
	p.has("Makefile", "PACKAGE := shop")
	p.has(".gitignore", "mine\n/bin/\n")
	p.refuses("already initialized", "init")
	p.refuses("exists already", "create", "api", "--kind", "Shop", "--force")
	p.refuses("choose another --plural", "create", "api", "--kind", "Other", "--plural", "shops", "--force")
	p.refuses("only apply to a Go API", "create", "api", "--kind", "Other", "--controller=false")
}

func TestUpdateAChart(t *testing.T) {
	t.Parallel()
	p := newProject(t, "db")
	p.sdk("init", "--group", "data", "--helm-chart", writeChart(t, "my-db", map[string]string{"templates/old.yaml": manifest("Service")}))
	p.replace("config/rbac/role.yaml", "rules:\n", "rules:\n- {apiGroups: [mine], resources: [mine], verbs: [get]}\n")
	p.replace("watches.yaml", "  # drift:", "  valuesFrom: [{kind: ConfigMap, name: mine}]\n  # drift:")
	before := p.files()

	next := writeChart(t, "my-db", map[string]string{"templates/new.yaml": manifest("PersistentVolumeClaim")})
	p.refuses("pass --force", "create", "api", "--helm-chart", next)
	p.refuses("refusing to overwrite helm-charts/my-db/templates/old.yaml", "create", "api", "--kind", "Second",
		"--helm-chart", writeChart(t, "my-db", map[string]string{"templates/old.yaml": ""}))
	p.sdk("create", "api", "--helm-chart", next, "--force")
	after := p.files()
	p.has("config/rbac/role.yaml", "[mine]", "[persistentvolumeclaims]", "[configmaps]")
	if _, kept := after["helm-charts/my-db/templates/old.yaml"]; kept || strings.Contains(after["config/rbac/role.yaml"], "[services]") {
		t.Error("the old version's template or its rule is still there")
	}
	for _, name := range []string{"watches.yaml", "PROJECT", "config/samples/data_v1alpha1_mydb.yaml", "config/crd/kustomization.yaml"} {
		if before[name] == "" || after[name] != before[name] {
			t.Errorf("%s became:\n%s", name, after[name])
		}
	}

	// A chart that is in its place already is not touched, nor are the files that Helm ignores.
	p.write("helm-charts/my-db/.helmignore", "notes")
	p.write("helm-charts/my-db/notes", "mine")
	after = p.files()
	p.sdk("create", "api", "--helm-chart", "helm-charts/my-db", "--force")
	p.unchangedSince(after)
}

func TestRequiredValuesGoIntoTheSample(t *testing.T) {
	t.Parallel()
	p := newProject(t, "db")
	p.write("needed.yaml", "owner: 'a: b'")
	chart := writeChart(t, "db", map[string]string{"templates/a.yaml": `{{ $_ := required "x" .Values.owner }}`})
	contains(t, p.sdk("init", "--helm-chart", chart, "--values", "needed.yaml"), "the sample holds the values of needed.yaml")
	p.has("config/samples/charts_v1alpha1_db.yaml", "spec:\n  owner: 'a: b'\n")
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	p := newProject(t, "no")
	p.sdk("init", "--helm-chart", writeChart(t, `"a: b #{{c}}"`, map[string]string{}), "--kind", "Y", "--plural", "yes")
	watches, problems := config.Read(config.Input{Path: filepath.Join(p.dir, "watches.yaml")})
	if problems.Worst() == yamlfile.Fatal {
		t.Fatal(problems)
	}
	if watch := watches[0]; watch.GVK.Kind != "Y" || watch.Chart != "helm-charts/a: b #{{c}}" {
		t.Errorf("got %v and the chart %q", watch.GVK, watch.Chart)
	}
	p.make("deploy")
	p.applySamples(cluster.Namespace(t))
}
