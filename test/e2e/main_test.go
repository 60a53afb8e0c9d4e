// Package e2e tests the operator and the built-in strategies as their users meet them: real programs,
// on a real control plane, seen only through the API server, the log and the metrics.
//
// Most cases are scenarios, which share one operator (see TestScenarios). To run one of them:
//
//	go test ./test/e2e -run 'TestScenarios//a_probe_is_removed'
//
// The other tests need an operator with flags, rights or a life of its own.
package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, func(t harness.T) {
		// The tests mostly wait, so more of them run at once than there are cores.
		for name, value := range map[string]string{
			"test.parallel": "16", "rapid.seed": "1", "rapid.checks": "5", "rapid.shrinktime": "0s", "rapid.nofailfile": "true",
		} {
			harness.Must(t, flag.Set(name, value))
		}
		flag.Parse()
		harness.Bin(t)
		// OpenShift has this on, and it makes more demands on a role.
		cluster = harness.StartCluster(t, "OwnerReferencesPermissionEnforcement")
	})
}

type fields = harness.Fields

// A watch is one entry of watches.yaml.
type watch struct {
	kind, chart string
	// keys are the entry's other keys, in flow style.
	keys []string
}

func (w watch) String() string {
	return fmt.Sprintf("- {group: %s, version: v1, kind: %s, chart: %q, %s}\n", harness.Group, w.kind, w.chart, strings.Join(w.keys, ", "))
}

// withTestNamespaces allows the namespaces of failingHook and elsewhere, unless some keys say which are allowed.
func withTestNamespaces(keys []string) []string {
	if given := strings.Join(keys, " "); strings.Contains(given, "allowNamespaces") || strings.Contains(given, "confine") {
		return keys
	}
	return append([]string{"allowNamespaces: [nowhere, default]"}, keys...)
}

// newWatch defines a kind, and watches it with a stencil chart of the same name.
func newWatch(t harness.T, keys ...string) watch {
	t.Helper()
	w := watch{kind: cluster.Unique("App"), keys: withTestNamespaces(keys)}
	w.chart = writeStencil(t, strings.ToLower(w.kind))
	cluster.DefineKind(t, harness.Kind{Name: w.kind})
	return w
}

// watchPerStrategy makes a watch for each built-in strategy.
func watchPerStrategy(t harness.T, keys ...string) []watch {
	t.Helper()
	var watches []watch
	for _, strategy := range harness.Strategies {
		watches = append(watches, newWatch(t, append([]string{"drift: {strategy: " + strategy + "}"}, keys...)...))
	}
	return watches
}

func watchesFile(watches ...watch) string {
	var text strings.Builder
	for _, w := range watches {
		text.WriteString(w.String())
	}
	return text.String()
}

// operate runs an operator for one watch.
func (w watch) operate(t harness.T, args ...string) *harness.Operator {
	t.Helper()
	return cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), Args: args})
}

const (
	// withoutTimer leaves an operator nothing but its watches to go by.
	withoutTimer = "--reconcile-period=24h"
	quickTimer   = "--reconcile-period=1s"
)

// writeStencil writes a chart that renders the templates in its values, so that a test brings its own objects.
func writeStencil(t harness.T, name string) string {
	t.Helper()
	return harness.WriteFiles(t, filepath.Join(cluster.TempDir(t), name), map[string]string{
		"Chart.yaml":          "{apiVersion: v2, name: " + name + ", version: 0.3.0}",
		"values.yaml":         "{size: 1, version: v1, region: nowhere, port: 8000, password: open-sesame}",
		"templates/all.yaml":  "{{ range $_, $text := .Values.templates }}{{ tpl $text $ }}\n---\n{{ end }}",
		"templates/NOTES.txt": "{{ with .Values.notes }}{{ tpl . $ }}{{ end }}",
	})
}
