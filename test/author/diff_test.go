package author_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// as returns the shell with a kubeconfig for a new user who has the given verbs on everything.
func (s shell) as(t *testing.T, verbs ...string) (shell, *controlplane.User) {
	t.Helper()
	user := cluster.User(t, rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: verbs})
	s.env = []string{"KUBECONFIG=" + user.Kubeconfig}
	return s, user
}

func expectNoWrites(t *testing.T, user *controlplane.User) {
	t.Helper()
	requests, err := cluster.Requests(user)
	harness.Must(t, err)
	dryRuns := 0
	for _, request := range requests {
		if request.IsWrite() {
			t.Errorf("diff wrote: %s", request)
		}
		if request.IsDryRun() {
			dryRuns++
		}
	}
	if dryRuns == 0 {
		t.Errorf("none of the %d audited requests is a dry run, so the audit shows nothing", len(requests))
	}
}

func sampleFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(harness.Root(t), path))
	harness.Must(t, err)
	return string(content)
}

func TestDiffTheSample(t *testing.T) {
	t.Parallel()
	ns, other := cluster.Namespace(t), cluster.Namespace(t)
	ns.Create(sampleFile(t, "config/crd/bases/demo.skeg.dev_websites.yaml"))
	ns.ExpectCondition("crd/websites.demo.skeg.dev", "Established", "True", "")
	operator := cluster.StartOperator(t, harness.OperatorOptions{WatchesFile: filepath.Join(harness.Root(t), "watches.yaml")})
	for _, in := range []*harness.Namespace{ns, other} {
		in.Create(sampleFile(t, sampleResource))
		in.ExpectCondition("website/hello", "Drifted", "False", "")
	}
	operator.Stop(t)
	sh, user := shell{}.as(t, "*")

	if clean := sh.skeg(t, 0, "diff", "website/hello", "-n", ns.Name).says("Checked 5 objects of 1 resource: 0 drifted"); clean.stdout != "" {
		t.Errorf("with no drift, the output is %q", clean.stdout)
	}
	ns.As("scaler").Patch("deployment/hello-web", "{spec: {replicas: 7}}")
	ns.As("annotator").Patch("service/hello-web", "{spec: {sessionAffinity: ClientIP}}")
	sh.skeg(t, 0, "diff", "Websites", "hello", "-n", ns.Name)
	sh.skeg(t, 0, "diff", "websites.demo.skeg.dev/hello", "-n", ns.Name, "--compare").says(
		"OBJECT IN USE SEMANTIC SPEC-HASH DRY-RUN-HASH\n",
		"Deployment/hello-web spec-hash drifted in sync drifted\n /spec/replicas reverts leaves reverts\n",
		"Service/hello-web semantic in sync drifted drifted\n /spec/sessionAffinity leaves reverts reverts\n",
	)

	ns.As("alice").Edit("deployment/hello-web", "{spec: {template: {spec: {containers: [{name: web, image: 'other:9'}]}}}}")
	ns.Delete("serviceaccount/hello-web")
	sh.skeg(t, 1, "diff", "-n", ns.Name).says(
		"Deployment "+ns.Name+"/hello-web has drifted", "changed by: alice\n", "/spec/template/spec/containers/[name=web]/image",
		"\n- - image: other:9\n+ - image: docker.io/nginxinc/", "ServiceAccount "+ns.Name+"/hello-web is missing", "+automountServiceAccountToken: false",
		"2 drifted",
	).omits("\x1b", "replicas: 2")
	sh.skeg(t, 1, "diff", "-n", ns.Name, "--color=always").says("\x1b[31m- - image: other:9\x1b[0m")
	sh.skeg(t, 0, "diff", "-n", other.Name)
	sh.skeg(t, 0, "diff", "-A", "-l", "no=such").says("No watched resources found in any namespace")
	at := "/items/[namespace=" + ns.Name + "]/objects/"
	sh.skeg(t, 1, "diff", "-A", "-o", "json").reports(harness.Fields{
		"/checked": 10, "/drifted": 2, "/items/#": 2,
		at + "[kind=Deployment]/managers": []string{"alice"}, at + "[kind=Deployment]/verdict": "Drifted",
		at + "[kind=ServiceAccount]/verdict": "Missing", at + "[kind=Service]/verdict": "InSync",
	})

	sh.skeg(t, 0, "__complete", "diff", "-n", ns.Name, "web").says("website/hello\n")
	sh.skeg(t, 0, "__complete", "diff", "-n", ns.Name, "websites", "h").says("hello\n").omits("/hello")
	sh.skeg(t, 0, "__complete", "diff", "-n", ns.Name).says(ns.Name + "\n").omits(other.Name)

	sh.skeg(t, 2, "diff", "websitte/hello").says(`did you mean "website"?`)
	sh.skeg(t, 2, "diff", "website/nope", "website/hello", "-n", ns.Name).says(`"nope" not found in the namespace `+ns.Name, "other:9")
	other.Create("{apiVersion: demo.skeg.dev/v1alpha1, kind: Website, metadata: {name: later}}")
	sh.skeg(t, 0, "diff", "-n", other.Name).says("Skipped Website " + other.Name + "/later")
	sh.skeg(t, 2, "diff", "website/later", "-n", other.Name).says("no release is deployed")
	reader, _ := shell{}.as(t, "get", "list")
	reader.skeg(t, 1, "diff", "-n", ns.Name).says("2 drifted", "an estimate")

	expectNoWrites(t, user)
}

func TestDiffShowsNoSecretValue(t *testing.T) {
	t.Parallel()
	const rendered, edited, short, sourced = "rendered-password", "edited-password", "pw9", "sourced-token"
	ns := cluster.Namespace(t)
	cluster.DefineKind(t, harness.Kind{Name: "Vault"})
	sh := project(t, "Vault", "  valuesFrom: [{kind: Secret, name: source, key: token, targetPath: token}]", `apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: `+rendered+`, user: unchanged-user}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {url: "db://`+rendered+`@db", token: {{ .Values.token }}, level: info}
`)
	ns.Create("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {token: " + sourced + "}}")
	operator := cluster.StartOperator(t, harness.OperatorOptions{WatchesFile: filepath.Join(sh.dir, "watches.yaml")})
	ns.Create("{apiVersion: " + harness.Group + "/v1, kind: Vault, metadata: {name: one}}")
	ns.ExpectCondition("vault/one", "Drifted", "False", "")
	operator.Stop(t)
	sh, user := sh.as(t, "*")

	hidden := []string{rendered, edited, short, sourced, "unchanged-user"}
	for _, value := range hidden {
		hidden = append(hidden, strings.TrimRight(base64.StdEncoding.EncodeToString([]byte(value)), "="))
	}
	everyForm := func(parts ...string) {
		t.Helper()
		sh.skeg(t, 1, "diff", "vault/one", "-n", ns.Name).says(parts...).omits(hidden...)
		sh.skeg(t, 1, "diff", "vault/one", "-n", ns.Name, "--compare", "-o", "yaml").says("name: login").omits(hidden...)
	}
	ns.Patch("secret/login", "{stringData: {password: "+edited+", pin: "+short+"}}")
	ns.Patch("configmap/settings", "{data: {url: 'db://"+edited+"@db', level: debug}}")
	everyForm("/data/password", "- password: '*** (before)'\n", "+ password: '*** (after)'\n", "- level: debug\n", "- url: db://***@db")
	ns.Patch("secret/login", "{immutable: true}")
	everyForm("problem: the API server would refuse the repair")
	ns.Delete("secret/login")
	ns.Delete("configmap/settings")
	everyForm("Secret "+ns.Name+"/login is missing", "+ password: '***'")
	expectNoWrites(t, user)
}

func TestDiffAClusterScopedResource(t *testing.T) {
	t.Parallel()
	ns := cluster.In(t, "")
	cluster.DefineKind(t, harness.Kind{Name: "Tenant", ClusterScoped: true})
	sh := project(t, "Tenant", "  selector: {matchLabels: {managed: 'true'}}",
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: tenant}\nrules: [{apiGroups: [''], resources: [pods], verbs: [get]}]")
	operator := cluster.StartOperator(t, harness.OperatorOptions{WatchesFile: filepath.Join(sh.dir, "watches.yaml")})
	ns.Create("{apiVersion: " + harness.Group + "/v1, kind: Tenant, metadata: {name: ours, labels: {managed: 'true'}}}")
	ns.Create("{apiVersion: " + harness.Group + "/v1, kind: Tenant, metadata: {name: theirs}}")
	ns.ExpectCondition("tenant/ours", "Drifted", "False", "")
	operator.Stop(t)
	ns.Patch("clusterrole/tenant", "[{op: add, path: /rules/0/verbs/-, value: delete}]")
	sh, _ = sh.as(t, "*")
	sh.skeg(t, 1, "diff", "-n", "elsewhere").says("ClusterRole tenant has drifted", "resource: Tenant ours\n", "- - delete\n").omits("theirs")
	sh.skeg(t, 2, "diff", "tenant/theirs").says("the watch selects managed=true")
}

func TestDiffErrorsNeverReadAsDrift(t *testing.T) {
	t.Parallel()
	sh, user := project(t, "Absent", "", configMap).as(t, "*")
	for want, args := range map[string][]string{
		"unknown flag":              {"--nope"},
		"json or yaml":              {"-o", "wide"},
		"not of the form KIND/NAME": {"absent/a", "b"},
		"cannot be combined":        {"absent/a", "-A"},
		"--selector":                {"-l", "a b"},
		"cannot read":               {"--watches-file", "nowhere.yaml"},
		`context "nope"`:            {"--context", "nope"},
		"is its CRD installed":      {"absent/a"},
	} {
		sh.skeg(t, 2, append([]string{"diff"}, args...)...).says(want)
	}
	project(t, "Absent", "  drift: {strategy: semantc}", configMap).skeg(t, 2, "diff").says("watches.yaml:5:21: ", `did you mean "semantic"?`)
	sh.env = nil
	sh.skeg(t, 2, "diff").says("no cluster is configured")
	sh.skeg(t, 2, "diff", "--kubeconfig", user.Kubeconfig).says("does not serve Absent")
}
