package scaffold_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

var updateSample = flag.Bool("update", false, "write what docs/product.md builds to samples/postgres-operator")

const postgresSample = "samples/postgres-operator"

// followProductPage runs the commands of docs/product.md in an empty directory, and returns the project and their output.
func followProductPage(t *testing.T) (*project, string) {
	start := newProject(t, "empty")
	path := []string{harness.Bin(t), filepath.Dir(skegSDK(t)), filepath.Dir(cluster.Programs.Kubectl), filepath.Dir(cluster.Programs.Helm)}
	for _, tool := range []string{"operator-sdk", "opm"} {
		path = append(path, filepath.Dir(harness.Tool(t, tool)))
	}
	start.env = []string{"PATH=" + strings.Join(append(path, os.Getenv("PATH")), string(os.PathListSeparator))}
	var script string
	for _, heading := range []string{"The chart", "Your own API", "A version that cannot be skipped"} {
		script += sample.Manual(t, "docs/product.md", heading)
	}
	output := start.run("sh", "-ec", script)
	return &project{t: t, name: "postgres-operator", dir: filepath.Join(start.dir, "postgres-operator"), env: start.env}, output
}

// sources returns a project's files, less those that its Makefile or Helm writes.
func (p *project) sources() map[string]string {
	files := p.files()
	generated := regexp.MustCompile(`^(bin|bundle|catalog|dist)\b|\.helmignore$`)
	maps.DeleteFunc(files, func(name, content string) bool { return content == "" || generated.MatchString(name) })
	return files
}

func TestTheProductPage(t *testing.T) {
	t.Parallel()
	p, output := followProductPage(t)
	contains(t, output, "the chart has no value named size", "memory: 256Mi", "Postgres moves from chart version 2.0.0 to 3.0.0")
	committed := &project{t: t, dir: filepath.Join(harness.Root(t), postgresSample)}
	if *updateSample {
		harness.Must(t, os.RemoveAll(committed.dir))
		harness.WriteFiles(t, committed.dir, p.sources())
	}
	if diff := cmp.Diff(committed.sources(), p.sources()); diff != "" {
		t.Errorf("%s is not what the page builds; run this test with -update:\n%s", postgresSample, diff)
	}
	p.has("catalog/postgres-operator/package.yaml", "replaces: postgres-operator.v0.2.0\n  skipRange: '>=0.1.0 <0.3.0'")
	p.has("bundle/manifests/postgres-operator.clusterserviceversion.yaml",
		"olm.skipRange: '>=0.1.0 <0.3.0'", "displayName: Max Connections", "select:medium", "path: outputs.host")

	t.Run("the installer's operator keeps to its role", func(t *testing.T) { runPostgres(t, p) })

	t.Log("a version that drops the stop is refused")
	watches, _, _ := strings.Cut(p.read("watches.yaml"), "  olderCharts:")
	p.write("watches.yaml", watches)
	before := p.read("catalog/postgres-operator/package.yaml")
	output, err := p.try("make", "catalog", "VERSION=0.4.0")
	contains(t, output, "version 0.3.0 runs the chart 1.0.0 of Postgres, from which 0.4.0 has no way")
	if err == nil || p.read("catalog/postgres-operator/package.yaml") != before {
		t.Error("the catalog has taken it")
	}
}

// runPostgres takes a release from the first version to the third, with pods that only pretend to run.
func runPostgres(t *testing.T, built *project) {
	const resource = "postgres/orders"
	p := &project{t: t, name: built.name, dir: built.dir}
	p.run(cluster.Programs.Kubectl, "apply", "-f", "dist/install.yaml")
	p.run(cluster.Programs.Kubectl, "wait", "--for=condition=Established", "-f", "config/crd/bases")
	operator := p.start("")
	ns := cluster.Namespace(t)
	expectVersion := func(version string) {
		harness.Eventually(t, func() error {
			for _, pod := range ns.List("pod", "") {
				status := `{status: {phase: Succeeded}}`
				if pod.GetName() == "orders-0" {
					status = `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
				}
				if harness.Field(&pod, "/status/phase") == "Pending" {
					ns.Patch("pod/"+pod.GetName(), status, "status")
				}
			}
			return ns.Check(resource, harness.Fields{"/status/versions/running": version, "/status/conditions/[type=UpToDate]/status": "True"})
		})
	}
	harness.Eventually(t, func() error {
		p.write("bin/orders.yaml", "{apiVersion: db.example.com/v1alpha1, kind: Postgres, metadata: {name: orders}, spec: {version: 1.x, storage: 1Gi}}")
		_, err := p.try(cluster.Programs.Kubectl, "apply", "-n", ns.Name, "-f", "bin/orders.yaml")
		return err
	})
	expectVersion("1.0.0")
	ns.Expect(resource, harness.Fields{"/status/outputs/host": "orders." + ns.Name + ".svc", "/status/outputs/secret": "orders"})
	output, _ := p.try(cluster.Programs.Kubectl, "patch", "-n", ns.Name, resource, "--type=merge", `--patch={"spec": {"database": "other"}}`)
	contains(t, output, "a database cannot be renamed")
	ns.Patch(resource, "{spec: {version: 3.x}}")
	expectVersion("3.0.0")
	ns.ExpectEvent("TestsPassed", "Revision 2")
	neverForbidden(t, operator)
}

func TestKeptChartsCountForPermissionsAndImages(t *testing.T) {
	t.Parallel()
	p := newProject(t, "kept")
	p.write("spec.yaml", "{required: [budget], properties: {budget: {type: boolean, example: true}, old: {type: string}}}")
	p.sdk("init", "--helm-chart", testdata(t, "shop"), "--schema", "spec.yaml")
	p.has("watches.yaml", "    budget: ${spec.budget}\n    # old: ${spec.old}\n")
	p.has("config/rbac/role.yaml", "poddisruptionbudgets")
	p.refuses("a higher version", "create", "api", "--helm-chart", testdata(t, "shop"), "--keep-previous")
	p.refuses("no version or range", "create", "api", "--helm-chart", nextShop(t), "--keep-previous", "--upgrade-from", "old")

	next := &project{t: t, dir: nextShop(t)}
	next.replace("values.yaml", "budget: false\n", "")
	next.write("templates/objects.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {containers: [{name: shop, image: 'shop:2'}]}}")
	p.write("spec.yaml", "{properties: {budget: {type: boolean}, fresh: {type: integer}}}")
	p.sdk("create", "api", "--helm-chart", next.dir, "--keep-previous", "--schema", "spec.yaml")
	p.has("watches.yaml", ": shop:1\n", ": shop:2\n", "  - chart: helm-charts/shop-1.2.3\n    values:")
	p.has("config/rbac/role.yaml", "poddisruptionbudgets")
	const crd = "config/crd/bases/charts.my.domain_shops.yaml"
	p.has(crd, "fresh:", "default: {}")
	if text := p.read(crd); strings.Contains(text, "old:") || strings.Contains(text, "required") || strings.Contains(text, "theme") {
		t.Errorf("the CRD does not follow the schema alone:\n%s", text)
	}
	before := p.files()
	p.sdk("edit", "--rbac")
	p.unchangedSince(before)

	next.replace("Chart.yaml", "2.0.0", "3.0.0")
	p.replace("watches.yaml", "  upgrade:\n", "  upgrade: &shared\n    from: 1.x\n")
	p.refuses("no release of 2.0.0 could get this chart", "create", "api", "--helm-chart", next.dir, "--keep-previous")
	p.refuses("through an anchor", "create", "api", "--helm-chart", next.dir, "--keep-previous", "--upgrade-from", "2.x")
}
