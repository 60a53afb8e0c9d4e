package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// nextShop is the next version of testdata/shop.
func nextShop(t *testing.T) string {
	p := newProject(t, "shop")
	harness.Must(t, os.CopyFS(p.dir, os.DirFS(testdata(t, "shop"))))
	p.replace("Chart.yaml", "1.2.3", "2.0.0")
	p.replace("values.yaml", "ingress: false\nbudget: false\n", "ingress: {enabled: false}\nbudget: false\nproxy: false\n")
	p.replace("templates/objects.yaml", ".Values.ingress", ".Values.ingress.enabled")
	p.replace("templates/objects.yaml", "shop:1", "shop:2")
	p.replace("values.schema.json", `"dark"]`, `"dark", "pink"]`)
	p.replace("crds/shelf.yaml", "{type: object}", "{type: object, description: newer}")
	p.write("templates/service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: {{ .Release.Name }} }, spec: {ports: [{port: 80}]}}")
	return p.dir
}

func TestAProjectMovesToTheNextChartWithItsEdits(t *testing.T) {
	t.Parallel()
	// The chart's definition would clash with that of the other tests.
	own := func(dir string) string {
		p := &project{t: t, dir: filepath.Join(t.TempDir(), "shop")}
		harness.Must(t, os.CopyFS(p.dir, os.DirFS(dir)))
		for _, name := range []string{"crds/shelf.yaml", "templates/objects.yaml"} {
			p.write(name, strings.NewReplacer("stock.example.com", "next.example.com", "Shelf", "Rack", "shelving", "racks").Replace(p.read(name)))
		}
		return p.dir
	}
	first := &project{t: t, dir: own(testdata(t, "shop"))}
	first.write("values.yaml", first.read("values.yaml")+"legacy: {port: 80}\n")
	p := newProject(t, "moving")
	p.sdk("init", "--domain", "moving.example.com", "--kind", "Kiosk", "--helm-chart", first.dir)
	const crd = "config/crd/bases/charts.moving.example.com_kiosks.yaml"
	p.replace(crd, "    singular: kiosk\n", "    singular: kiosk\n    shortNames: [ksk] # mine\n")
	p.replace(crd, "            description: The values", "            x-kubernetes-validations: [{rule: '!has(self.replicaCount) || self.replicaCount < 5', message: too many}]\n            description: The values")
	p.replace("watches.yaml", "soak: 30s", "soak: 0s")
	p.replace("watches.yaml", "  upgrade:", "  health: [{healthy: 'true'}]\n  upgrade:")
	p.make("deploy")
	ns := cluster.Namespace(t)
	p.applySamples(ns)
	operator := p.start("")
	ns.ExpectCondition("kiosk/kiosk-sample", "Ready", "True", "")
	operator.Stop(t)

	p.write("config/samples/careful.yaml", "{apiVersion: charts.moving.example.com/v1alpha1, kind: Kiosk, metadata: {name: careful}, spec: {budget: true}}")
	contains(t, p.sdk("create", "api", "--kind", "Kiosk", "--helm-chart", own(nextShop(t)), "--force"),
		"Kiosk moves from chart version 1.2.3 to 2.0.0", "Values:\n  retyped: ingress, from boolean to object\n  removed: legacy\nPermissions:",
		"on services\n", "on poddisruptionbudgets.policy\n", "changed: racks.next.example.com")
	p.has(crd, "shortNames: [ksk] # mine")
	p.has("watches.yaml", "soak: 0s", "RELATED_IMAGE_KIOSK_SHOP: shop:2\n")
	p.make("deploy")
	operator.Env = []string{"RELATED_IMAGE_KIOSK_SHOP=mirror.example.com/shop:2"}
	operator.Start(t)
	ns.Expect("kiosk/kiosk-sample", harness.Fields{"/status/deployedRelease/chartVersion": "2.0.0", "/status/conditions/[type=UpToDate]/status": "True"})
	ns.Expect("deployment/kiosk-sample", harness.Fields{"/spec/template/spec/containers/0/image": "mirror.example.com/shop:2"})
	ns.Create(p.read("config/samples/careful.yaml"))
	ns.Expect("poddisruptionbudget/careful", nil)
	neverForbidden(t, operator)

	harness.Eventually(t, func() error {
		_, err := p.try(cluster.Programs.Kubectl, "patch", "-n", ns.Name, "ksk/careful", "--type=merge", `--patch={"spec": {"theme": "pink"}}`)
		return err
	})
	output, _ := p.try(cluster.Programs.Kubectl, "patch", "-n", ns.Name, "ksk/careful", "--type=merge", `--patch={"spec": {"replicaCount": 5}}`)
	contains(t, output, "too many")
	p.write("long.yaml", "{apiVersion: charts.moving.example.com/v1alpha1, kind: Kiosk, metadata: {name: "+strings.Repeat("a", 54)+"}}")
	output, _ = p.try(cluster.Programs.Kubectl, "create", "-n", ns.Name, "-f", "long.yaml")
	contains(t, output, "metadata.name: Too long")
}

// The new chart is put over the old one, as by `helm pull --untar`, in a project from v0.1.0 and in one of today's.
func TestAChartIsUpdatedInItsPlace(t *testing.T) {
	t.Parallel()
	p := newProject(t, "inplace")
	p.sdk("init", "--helm-chart", testdata(t, "shop"))
	const crd = "config/crd/bases/charts.my.domain_shops.yaml"
	harness.Must(t, os.RemoveAll(filepath.Join(p.dir, "config/crd/derived")))
	p.replace(crd, "            properties:\n              name: # It is also the release's name, which Helm limits.\n                type: string\n                maxLength: 53\n", "")
	contains(t, p.sdk("create", "api", "--helm-chart", "helm-charts/shop", "--force"), "Values: none removed or changed", "was missing")
	p.has(crd, "maxLength: 53")

	harness.Must(t, os.RemoveAll(filepath.Join(p.dir, "helm-charts/shop")))
	harness.Must(t, os.CopyFS(filepath.Join(p.dir, "helm-charts/shop"), os.DirFS(nextShop(t))))
	contains(t, p.sdk("create", "api", "--helm-chart", "helm-charts/shop", "--force"), "1.2.3 to 2.0.0", "retyped: ingress")
	p.has(crd, "- pink")
}

func TestAChartThatIsSharedOrHasAnotherKind(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shared")
	p.sdk("init", "--kind", "Store", "--helm-chart", testdata(t, "shop"))
	p.refuses("pass --kind Store", "create", "api", "--helm-chart", nextShop(t), "--force")
	p.sdk("create", "api", "--kind", "Stall", "--helm-chart", testdata(t, "shop"))
	p.replace("watches.yaml", "    RELATED_IMAGE_STORE_SHOP:", "    RELATED_IMAGE_MINE: mine:1\n    RELATED_IMAGE_STORE_SHOP:")
	contains(t, p.sdk("create", "api", "--kind", "Store", "--helm-chart", nextShop(t), "--force"), "Store moves", "Stall moves")
	p.has("watches.yaml", "RELATED_IMAGE_MINE: mine:1", "RELATED_IMAGE_STORE_SHOP: shop:2", "RELATED_IMAGE_STALL_SHOP: shop:2")
}

func TestTheValuesOfAnAliasedSubchart(t *testing.T) {
	t.Parallel()
	chart := func(values string) string {
		return harness.WriteFiles(t, t.TempDir(), map[string]string{
			"Chart.yaml":               "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: redis, version: 1.0.0, alias: cache}]}",
			"charts/redis/Chart.yaml":  "{apiVersion: v2, name: redis, version: 1.0.0}",
			"charts/redis/values.yaml": values,
		})
	}
	p := newProject(t, "aliased")
	p.sdk("init", "--helm-chart", chart("{password: a, port: 1}"))
	contains(t, p.sdk("create", "api", "--helm-chart", chart("{port: 1}"), "--force"), "Values:\n  removed: cache.password\nPermissions")
}
