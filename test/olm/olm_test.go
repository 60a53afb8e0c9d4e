//go:build olm && linux

package olm

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

const (
	first, second = "v1.0.0", "v1.1.0"

	subscription = "subscription.operators.coreos.com/skeg"
	manager      = "deployment/skeg-controller-manager"
)

// TestLifecycle follows docs/olm.md, with the manifests of config/olm/v0.
//
// OLM copies the operator's roles to other namespaces in a step of its own, so around an install or
// an upgrade some requests are refused, and the operator has to get over that. test/ship shows that
// the roles themselves are enough.
func TestLifecycle(t *testing.T) {
	firstImage, secondImage := buildImage(t, first), buildImage(t, second)
	cluster := harness.StartCluster(t)
	startOLM(t, cluster)
	kubelet := node.Start(t, cluster, firstImage, secondImage)
	system, catalog := cluster.In(t, "skeg-system"), t.TempDir()

	t.Log("install", first)
	addBundle(t, catalog, first)
	for _, object := range harness.Decode(t, system.Kubectl("kustomize", filepath.Join(harness.Root(t), "config/olm/v0"))) {
		if object.GetKind() == "CatalogSource" {
			// No image can be pulled here. The API server still gets to check the example.
			system.Kubectl("create", "--dry-run=server", "--filename", filepath.Join(harness.Root(t), "config/olm/v0/catalogsource.yaml"))
			object.Object["spec"] = map[string]any{"sourceType": "grpc", "address": serve(t, cluster, catalog)}
		}
		system.CreateObject(object)
	}
	expectInstalled(system, first)
	kubelet.Running(t, firstImage)
	system.Expect(manager, harness.Fields{"/spec/template/spec/containers/0/resources/limits/memory": "512Mi"})

	t.Log("deploy a Website, and repair it")
	ns := cluster.Namespace(t)
	sample.Install(t, ns)
	sample.Repair(t, ns)
	before := settledState(t, ns)

	t.Log("upgrade to", second)
	addBundle(t, catalog, second)
	system.Patch("catalogsource/skeg", fmt.Sprintf(`{spec: {address: %q}}`, serve(t, cluster, catalog)))
	expectInstalled(system, second)
	system.ExpectGone("csv/skeg." + first)
	kubelet.Running(t, secondImage)
	// A repair shows that the new operator leads, and has made a pass over the Website.
	ns.Patch("configmap/hello-pages", `{data: {added.html: edited}}`)
	ns.Expect("configmap/hello-pages", harness.Fields{"/data/added.html": nil})
	if diff := cmp.Diff(before, settledState(t, ns)); diff != "" {
		t.Errorf("the upgrade changed the release (-before +after):\n%s", diff)
	}
	t.Logf("before and after: %v", before)

	t.Log("only report drift, by a setting in the Subscription")
	system.Patch(subscription, `{spec: {config: {env: [{name: SKEG_MAX_DRIFT_MODE, value: warn}]}}}`)
	expectRollout(t, kubelet, secondImage, "SKEG_MAX_DRIFT_MODE", "warn")
	ns.Patch("configmap/hello-pages", `{data: {added.html: edited}}`)
	ns.ExpectCondition(sample.Website, "Drifted", "True", "DriftDetected")
	harness.Must(t, ns.Check("configmap/hello-pages", harness.Fields{"/data/added.html": "edited"}))
	system.Patch(subscription, `{spec: {config: {env: [{name: SKEG_MAX_DRIFT_MODE, value: correct}]}}}`)
	ns.Expect("configmap/hello-pages", harness.Fields{"/data/added.html": nil})
	sample.Uninstall(ns)

	for _, targets := range [][]*harness.Namespace{{system}, {cluster.Namespace(t)}, {cluster.Namespace(t), cluster.Namespace(t)}} {
		var names []string
		for _, target := range targets {
			names = append(names, target.Name)
		}
		t.Log("watch only", names)
		system.Patch("operatorgroup/skeg", fmt.Sprintf(`{spec: {targetNamespaces: %s}}`, harness.JSON(names)))
		expectRollout(t, kubelet, secondImage, "WATCH_NAMESPACE", strings.Join(names, ","))
		for _, target := range targets {
			sample.Install(t, target)
			sample.Repair(t, target)
			sample.Uninstall(target)
		}
	}

	t.Log("remove the operator")
	system.Delete(subscription)
	system.Delete("csv/skeg." + second)
	system.ExpectGone(manager)
	kubelet.ExpectIdle(t)
}

func buildImage(t *testing.T, version string) *node.Image {
	t.Helper()
	dist := t.TempDir()
	sample.Make(t, dist, "image", "VERSION="+version)
	return node.Unpack(t, filepath.Join(dist, "skeg-sample.oci.tar"), t.TempDir())
}

// addBundle puts a version's manifests in the catalog itself, so that OLM needs no Job to unpack them.
func addBundle(t *testing.T, catalog, version string) {
	t.Helper()
	bundle := t.TempDir()
	sample.Make(t, t.TempDir(), "bundle", "VERSION="+version, "BUNDLE_DIR="+bundle)
	sample.Run(t, harness.Root(t), "tools/catalog", bundle, "", catalog)
}

func expectInstalled(system *harness.Namespace, version string) {
	system.Expect("csv/skeg."+version, harness.Fields{"/status/phase": "Succeeded"})
	current := system.Expect(subscription, harness.Fields{"/status/installedCSV": "skeg." + version})
	plan := fmt.Sprint("installplan/", harness.Field(current, "/status/installPlanRef/name"))
	system.Expect(plan, harness.Fields{"/status/phase": "Complete", "/spec/clusterServiceVersionNames": []string{"skeg." + version}})
}

// expectRollout waits until the only operator is one with a value in its environment.
func expectRollout(t *testing.T, kubelet *node.Node, image *node.Image, variable, value string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if got := kubelet.Running(t, image).Getenv(variable); got != value {
			return fmt.Errorf("the operator has %s=%s, want %s", variable, got, value)
		}
		return nil
	})
}

// settledState waits for the Website's pods, and describes what an operator's upgrade must leave alone.
func settledState(t *testing.T, ns *harness.Namespace) map[string]any {
	t.Helper()
	deployment := ns.Expect(sample.Deployment, harness.Fields{"/status/replicas": 3, "/status/updatedReplicas": 3, "/status/readyReplicas": 3})
	ns.ExpectCondition(sample.Website, "Ready", "True", "")
	website := ns.ExpectCondition(sample.Website, "Drifted", "False", "InSync")
	return map[string]any{
		"revision":   harness.Field(website, "/status/deployedRelease/revision"),
		"releases":   ns.Kubectl("get", "secrets", "--selector=owner=helm", "--output=name"),
		"generation": deployment.GetGeneration(),
		"pods":       strings.Fields(ns.Kubectl("get", "pods", "--output=name")),
	}
}
