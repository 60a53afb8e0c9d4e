package chaos

import (
	"fmt"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// startLone starts a cluster, and prepares an operator for the kind Lone. Its chart is one template.
func startLone(t *testing.T, template, watchKeys string) (*harness.Cluster, *harness.Operator) {
	harness.Bin(t)
	cluster := harness.StartCluster(t)
	cluster.DefineKind(t, harness.Kind{Name: "Lone"})
	watches := loneWatches(t, cluster, "1.0.0", template, watchKeys)
	return cluster, cluster.NewOperator(t, harness.OperatorOptions{Watches: watches, Args: []string{"--reconcile-period=24h", "--max-concurrent-reconciles=2"}})
}

// loneWatches writes a version of the chart, and returns a watches.yaml for it.
// That allows the namespace nowhere, which does not exist, so a hook in it fails when it is run, and no sooner.
func loneWatches(t *testing.T, cluster *harness.Cluster, version, template, watchKeys string) string {
	chart := harness.WriteFiles(t, cluster.TempDir(t), map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: lone, version: " + version + "}", "templates/all.yaml": template,
	})
	return fmt.Sprintf("- {group: %s, version: v1, kind: Lone, chart: %q, allowNamespaces: [nowhere], %s}", harness.Group, chart, watchKeys)
}

func lone(name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s/v1, kind: Lone, metadata: {name: %s}, spec: {%s}}", harness.Group, name, spec)
}

// settled describes a resource that is ready and in sync at some revision, with its latest spec.
func settled(generation, revision int) harness.Fields {
	return harness.Fields{
		"/status/observedGeneration": generation, "/status/deployedRelease/revision": revision,
		"/status/conditions/[type=Ready]/status": "True", "/status/conditions/[type=Drifted]/reason": "InSync",
	}
}
