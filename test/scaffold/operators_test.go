package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
)

// installsAndRepairs waits for a release of testdata/shop, and has it repaired.
func installsAndRepairs(ns *harness.Namespace, kind, name string) {
	ns.ExpectCondition(kind+"/"+name, "Deployed", "True", "")
	ns.Expect("configmap/"+name, harness.Fields{"/data/theme": "plain", "/data/namespace": "Active"})
	ns.Expect("limitrange/"+name, harness.Fields{})
	ns.Expect("shelf/"+name, harness.Fields{})

	ns.Patch("configmap/"+name, `{data: {theme: loud}}`)
	ns.Edit("deployment/"+name, `{spec: {template: {spec: {containers: [{name: web, image: "shop:debug"}]}}}}`)
	ns.Patch("role/"+name, `{rules: []}`)
	ns.Delete("clusterrolebinding/" + ns.Name + "-" + name)
	ns.Expect("configmap/"+name, harness.Fields{"/data/theme": "plain"})
	ns.Expect("deployment/"+name, harness.Fields{"/spec/template/spec/containers/0/image": "shop:1"})
	ns.Expect("role/"+name, harness.Fields{"/rules/1/resources": []string{"pods/log"}})
	ns.Expect("clusterrolebinding/"+ns.Name+"-"+name, harness.Fields{"/roleRef/name": "view"})
	ns.ExpectCondition(kind+"/"+name, "Drifted", "False", "InSync")
}

// applySamples waits until the CRDs are served.
func (p *project) applySamples(ns *harness.Namespace) {
	harness.Eventually(p.t, func() error {
		_, err := p.try(cluster.Programs.Kubectl, "apply", "--namespace", ns.Name, "--kustomize", "config/samples")
		return err
	})
}

func TestTheRolesForAServiceAccount(t *testing.T) {
	t.Parallel()
	p := newProject(t, "tenanted")
	p.sdk("init", "--domain", "tenants.example.com", "--kind", "Flat")
	p.replace("watches.yaml", "  upgrade:", "  serviceAccountName: deployer\n  upgrade:")
	p.sdk("edit", "--rbac")
	p.make("deploy")
	ns := cluster.Namespace(t)
	ns.Create(p.read("config/rbac/flat_account_role.yaml"))
	ns.Kubectl("create", "serviceaccount", "deployer")
	ns.Kubectl("create", "rolebinding", "deployer", "--clusterrole=flat-account-role", "--serviceaccount="+ns.Name+":deployer")
	p.applySamples(ns)
	// kstatus must not take it for ready.
	harness.Must(t, ns.Check("flat/flat-sample", harness.Fields{"/status/observedGeneration": -1}))
	operator := p.start("")
	ns.ExpectCondition("flat/flat-sample", "Drifted", "False", "InSync")
	ns.Delete("service/flat-sample")
	ns.Expect("service/flat-sample", nil)
	ns.Delete("flat/flat-sample")
	ns.ExpectGone("flat/flat-sample")
	neverForbidden(t, operator)
	if answer, _ := p.try(cluster.Programs.Kubectl, "auth", "can-i", "create", "deployments", "--as="+operator.User.Name); !strings.Contains(answer, "no") {
		t.Errorf("may the operator itself create Deployments? %s", answer)
	}
}

func TestHelmProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop-operator")
	output := p.sdk("init", "--domain", "helm.example.com", "--helm-chart", testdata(t, "shop"), "--values", testdata(t, "ingress.yaml"))
	contains(t, output, "only renders with other values: PodDisruptionBudget;")
	p.sdk("create", "api", "--group", "web", "--kind", "Blog")
	p.has("Dockerfile", "FROM "+version.Image()+"\n")
	if role := p.read("config/rbac/role.yaml") + p.read("config/rbac/cluster_role.yaml"); strings.Contains(role, "*") || strings.Contains(role, "escalate") {
		t.Errorf("the role is too broad:\n%s", role)
	}
	// The commented drift block works as it stands.
	p.write("watches.yaml", strings.ReplaceAll(p.read("watches.yaml"), "\n  # ", "\n  "))

	p.make("deploy", "IMG=registry.example.com:5000/shop:v7")
	cluster.In(t, "shop-operator-system").Expect("deployment/shop-operator-controller-manager",
		harness.Fields{"/spec/template/spec/containers/0/image": "registry.example.com:5000/shop:v7"})
	ns := cluster.Namespace(t)
	p.applySamples(ns)
	operator := p.start("")
	installsAndRepairs(ns, "shop", "shop-sample")
	ns.Expect("deployment/shop-sample", harness.Fields{"/metadata/annotations": harness.Containing("skeg.dev/spec-hash")})
	ns.ExpectCondition("blog/blog-sample", "Deployed", "True", "")
	contains(t, strings.Join(strings.Fields(ns.Kubectl("get", "shop")), " "), "READY DRIFTED REVISION CHART UP-TO-DATE AGE", "False 1 1.2.3")

	output, _ = p.try(cluster.Programs.Kubectl, "patch", "-n", ns.Name, "shop/shop-sample", "--type=merge", `--patch={"spec": {"theme": "pink"}}`)
	contains(t, output, `spec.theme: Unsupported value: "pink"`)
	ns.Patch("shop/shop-sample", `{spec: {ingress: true}}`)
	ns.Expect("ingress/shop-sample", harness.Fields{})
	ns.Delete("shop/shop-sample")
	ns.ExpectGone("shop/shop-sample")
	ns.ExpectGone("clusterrolebinding/" + ns.Name + "-shop-sample")
	neverForbidden(t, operator)

	// What the role does not cover is named in a condition, and works once it is derived.
	ns.Create(`{apiVersion: charts.helm.example.com/v1alpha1, kind: Shop, metadata: {name: second}, spec: {budget: true}}`)
	ns.Expect("shop/second", harness.Fields{"/status/conditions": harness.Containing("poddisruptionbudgets", "forbidden")})
	p.write("budget.yaml", "budget: true")
	p.sdk("edit", "--rbac", "--kind", "Shop", "--values", "budget.yaml")
	p.has("config/rbac/role.yaml", "ingresses")
	p.make("deploy")
	ns.Patch("shop/second", `{metadata: {annotations: {skeg.dev/reconcile-now: "1"}}}`)
	ns.ExpectCondition("shop/second", "Deployed", "True", "")

	p.make("undeploy")
	ns.ExpectGone("clusterrolebinding/" + ns.Name + "-second")
}

func TestHybridProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, "store-operator")
	p.sdk("init", "--domain", "hybrid.example.com", "--hybrid", "--repo", "example.com/store", "--replace", harness.Root(t))
	p.sdk("create", "api", "--kind", "Store", "--helm-chart", testdata(t, "shop"))
	p.sdk("create", "api", "--group", "ops", "--version", "v1", "--kind", "Backup", "--resource", "--controller")
	p.sdk("create", "api", "--group", "ops", "--version", "v1", "--kind", "Restore", "--controller=false")
	p.sdk("create", "api", "--kind", "Restore", "--resource=false")
	p.sdk("create", "api", "--group", "site-wide", "--version", "v1", "--kind", "Region", "--namespaced=false")
	p.sdk("create", "api", "--group", "ops", "--version", "v1", "--kind", "Gazette", "--typed")
	p.sdk("edit", "--rbac")
	p.refuses("exists already", "create", "api", "--kind", "Backup")
	p.refuses("already has another API of kind Store", "create", "api", "--kind", "Store")
	p.make("deploy")
	// The build needs the user's Go settings and caches.
	p.env = append(os.Environ(), "MAKEFLAGS=", "KUBECONFIG="+cluster.Admin.Kubeconfig)
	p.make("build")
	p.env = nil

	ns := cluster.Namespace(t)
	p.applySamples(ns)
	operator := p.start(filepath.Join(p.dir, "bin", "manager"))
	installsAndRepairs(ns, "store", "store-sample")
	for _, object := range []string{"backup/backup-sample", "restore/restore-sample", "region/region-sample"} {
		ns.Expect(object, harness.Fields{"/status/message": "hello"})
		ns.Patch(object, `{spec: {message: again}}`)
		ns.Expect(object, harness.Fields{"/status/message": "again", "/status/observedGeneration": 2})
	}
	ns.Patch("gazette/gazette-sample", "{spec: {values: {replicaCount: 3}}}")
	ns.Expect("deployment/gazette-sample", harness.Fields{"/spec/replicas": 3})
	ns.Expect("gazette/gazette-sample", harness.Fields{"/status/deployedRelease/revision": 2})
	contains(t, p.run("bin/manager", "plan", "gazette/gazette-sample", "-n", ns.Name), "0 would change")
	neverForbidden(t, operator)
	for _, strategy := range harness.Strategies {
		p.run("test", "-x", "bin/skeg-strategy-"+strategy)
	}

	contains(t, p.bundle("bundle"), "name: stores.charts.hybrid.example.com", "name: backups.ops.hybrid.example.com", "- backups/status")
}
