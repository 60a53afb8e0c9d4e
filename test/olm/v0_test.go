//go:build node && linux

package olm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

const subscription = "subscription.operators.coreos.com/skeg"

// OLM copies the operator's roles to other namespaces in a step of its own, so around an install or an upgrade
// some requests are refused, and the operator has to get over that. test/node shows that the roles themselves are enough.
func TestUpgradeFromTheOldRelease(t *testing.T) {
	needOLM(t)
	system, ns := cluster.In(t, "skeg-system"), cluster.In(t, "default")

	t.Log("install", oldVersion, "with its own manifests")
	shell(t, node.Built+"/old", `kubectl kustomize config/olm/v0 | sed "s|image: skeg-operator/|image: $REPOSITORY/|" | kubectl apply -f -`)
	expectInstalled(t, system, oldVersion)
	sample.Install(t, ns)
	sample.Repair(t, ns)
	before := settledState(t, ns)

	stopVisiting := sample.KeepVisiting(t, "Hello from Skeg", "http://"+sample.Address(ns, "hello-web"))
	sample.ExpectCleanExit(system, sample.ExpectOperator(t, system, 1, nil), func() { follow(t, "Upgrade") })
	expectInstalled(t, system, version.Version())
	system.ExpectGone("csv/skeg." + oldVersion)
	expectNothingRolled(t, ns, before)
	stopVisiting()
	expectRevision(t, ns, 1)

	follow(t, "End a fight with an autoscaler")
	sample.ExpectAutoscalerHasItsWay(ns)

	t.Log("add a strategy through the Subscription")
	const image = node.Registry + "/strict"
	digest := cluster.Push(t, image+":1", node.Image{Files: map[string]string{"/skeg-strategy-strict": node.Built + "/bin/skeg-strategy-dry-run-hash"}})
	setVariables(system, map[string]string{"SKEG_STRATEGY_IMAGES": image + "@" + digest, "SSL_CERT_FILE": node.AuthorityInPods})
	sample.ExpectOperator(t, system, 1, harness.Fields{"/spec/containers/0/env/[name=SKEG_STRATEGY_IMAGES]/value": image + "@" + digest})
	system.Patch("configmap/skeg-policy", `{data: {policy.yaml: "[{group: demo.skeg.dev, kind: Website, drift: {rules: [{match: {kind: Service}, strategy: strict}]}}]"}}`)
	sample.ExpectStrictService(ns, "strict")

	follow(t, "Remove")
	ns.ExpectGone(sample.Deployment)
}

func TestInstallAndConfigure(t *testing.T) {
	needOLM(t)
	system, ns := cluster.In(t, "skeg-system"), cluster.In(t, "default")
	follow(t, "Install")
	expectInstalled(t, system, version.Version())
	system.Expect(sample.Manager, harness.Fields{"/spec/template/spec/containers/0/resources/limits/memory": "512Mi"})

	follow(t, "Deploy a Website, and break it")
	ns.Expect(sample.Deployment, harness.Fields{"/spec/replicas": 3, "/spec/template/spec/containers/0/image": node.Nginx})
	sample.ExpectPage(t, ns)

	follow(t, "Settings")
	sample.ExpectOperator(t, system, 1, harness.Fields{"/spec/containers/0/env/[name=SKEG_MAX_DRIFT_MODE]/value": "warn"})
	ns.Patch("configmap/hello-pages", `{data: {added.html: edited}}`)
	ns.ExpectCondition(sample.Website, "Drifted", "True", "DriftDetected")
	harness.Must(t, ns.Check("configmap/hello-pages", harness.Fields{"/data/added.html": "edited"}))
	setVariables(system, map[string]string{"SKEG_MAX_DRIFT_MODE": "correct"})
	ns.Expect("configmap/hello-pages", harness.Fields{"/data/added.html": nil})
	// Three operators have now had it, with the same chart.
	expectRevision(t, ns, 1)
	sample.Uninstall(ns)

	for _, targets := range [][]*harness.Namespace{{system}, {cluster.Namespace(t)}, {cluster.Namespace(t), cluster.Namespace(t)}} {
		var names []string
		for _, target := range targets {
			names = append(names, target.Name)
		}
		t.Log("watch only", names)
		system.Patch("operatorgroup/skeg", fmt.Sprintf(`{spec: {targetNamespaces: %s}}`, harness.JSON(names)))
		sample.ExpectOperator(t, system, 1, harness.Fields{"/metadata/annotations/olm.targetNamespaces": strings.Join(names, ",")})
		for _, target := range targets {
			sample.Install(t, target)
			sample.Repair(t, target)
			sample.Uninstall(target)
		}
	}

	t.Log("remove only the operator")
	sample.ExpectCleanExit(system, sample.ExpectOperator(t, system, 1, nil), func() { system.Kubectl("delete", subscription, "csv/skeg."+version.Version()) })
	system.ExpectGone(sample.Manager)
	follow(t, "Remove")
}

// setVariables replaces the environment in the Subscription.
func setVariables(system *harness.Namespace, variables map[string]string) {
	var env []map[string]string
	for name, value := range variables {
		env = append(env, map[string]string{"name": name, "value": value})
	}
	system.Patch(subscription, "{spec: {config: {env: "+harness.JSON(env)+"}}}")
}

// expectInstalled also checks that the bundle came by way of OLM's catalog pod and its unpack Job.
func expectInstalled(t *testing.T, system *harness.Namespace, release string) {
	t.Helper()
	system.Expect("csv/skeg."+release, harness.Fields{"/status/phase": "Succeeded"})
	current := system.Expect(subscription, harness.Fields{"/status/installedCSV": "skeg." + release})
	plan := fmt.Sprint("installplan/", harness.Field(current, "/status/installPlanRef/name"))
	system.Expect(plan, harness.Fields{"/status/phase": "Complete", "/spec/clusterServiceVersionNames": []string{"skeg." + release}})
	sample.ExpectOperator(t, system, 1, harness.Fields{"/spec/containers/0/image": repository + "/skeg-sample:" + release})
	for kind, image := range map[string]string{"pods": "skeg-catalog", "jobs": "skeg-bundle"} {
		if image = repository + "/" + image + ":" + release; !strings.Contains(system.Kubectl("get", kind, "--output=json"), image) {
			t.Errorf("none of the %s has run %s", kind, image)
		}
	}
}

// expectNothingRolled waits for the new operator to bring the Website up to date and to repair it, and compares.
func expectNothingRolled(t *testing.T, ns *harness.Namespace, before map[string]any) {
	t.Helper()
	ns.ExpectCondition(sample.Website, "UpToDate", "True", "Current")
	ns.Patch("configmap/hello-pages", `{data: {added.html: edited}}`)
	ns.Expect("configmap/hello-pages", harness.Fields{"/data/added.html": nil})
	if diff := cmp.Diff(before, settledState(t, ns)); diff != "" {
		t.Errorf("the upgrade changed the release (-before +after):\n%s", diff)
	}
	t.Logf("before and after: generation %v, and %v", before["generation"], before["pods"])
}

func expectRevision(t *testing.T, ns *harness.Namespace, revision int) {
	t.Helper()
	harness.Must(t, ns.Check(sample.Website, harness.Fields{"/status/deployedRelease/revision": revision}))
	if records := ns.List("secret", "owner=helm"); len(records) != 1 || records[0].GetLabels()["version"] != fmt.Sprint(revision) {
		t.Errorf("the release has %d records, want only that of revision %d", len(records), revision)
	}
}

// settledState waits for the Website's three pods, and describes what an operator's upgrade must leave alone.
func settledState(t *testing.T, ns *harness.Namespace) map[string]any {
	t.Helper()
	deployment := ns.Expect(sample.Deployment, harness.Fields{"/status/replicas": 3, "/status/updatedReplicas": 3, "/status/readyReplicas": 3})
	harness.Eventually(t, func() error {
		if pods := ns.List("pod", ""); len(pods) != 3 {
			return fmt.Errorf("the Website has %d pods, want 3", len(pods))
		}
		return nil
	})
	ns.ExpectCondition(sample.Website, "Ready", "True", "")
	ns.ExpectCondition(sample.Website, "Drifted", "False", "InSync")
	return map[string]any{
		"manifest":   ns.Helm("get", "manifest", "hello"),
		"generation": deployment.GetGeneration(),
		"pods":       strings.Fields(ns.Kubectl("get", "pods", "--output=name")),
	}
}
