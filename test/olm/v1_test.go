//go:build node && linux

package olm

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

func TestOLMv1(t *testing.T) {
	installOLMv1(t)
	system, ns := cluster.In(t, "skeg-system"), cluster.Namespace(t)
	expectRelease := func(release string) {
		t.Helper()
		system.Expect("clusterextension/skeg", harness.Fields{"/status/install/bundle/name": "skeg." + release})
		sample.ExpectOperator(t, system, 1, harness.Fields{"/spec/containers/0/image": repository + "/skeg-sample:" + release})
	}

	t.Log("install", oldVersion, "from its own catalog")
	shell(t, harness.Root(t), `kubectl kustomize config/olm/v1 | sed "s|ref: skeg-operator/.*|ref: $REPOSITORY/skeg-catalog:`+oldVersion+`|" | kubectl apply -f -`)
	expectRelease(oldVersion)
	sample.Install(t, ns)

	follow(t, "OLM v1")
	expectRelease(version.Version())
	ns.Expect(sample.Deployment, harness.Fields{"/spec/template/spec/containers/0/image": node.Nginx})
	ns.ExpectCondition(sample.Website, "UpToDate", "True", "Current")
	sample.ExpectPage(t, ns)
	sample.Repair(t, ns)

	sample.Uninstall(ns)
	system.Delete("clusterextension/skeg")
	for _, ref := range []string{"clusterextension/skeg", sample.Manager, "crd/websites.demo.skeg.dev"} {
		system.ExpectGone(ref)
	}
	shell(t, harness.Root(t), "kubectl delete --ignore-not-found -k config/olm/v1")
}
