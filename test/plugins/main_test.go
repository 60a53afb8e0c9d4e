package plugins

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, func(t harness.T) { cluster = harness.StartCluster(t) })
}

// site is an operator for a kind of its own, whose chart renders the objects that a
// resource's spec lists.
type site struct {
	*harness.Namespace
	operator *harness.Operator
	kind     string
}

// newSite starts an operator with the given `drift` settings and strategy directory.
func newSite(t *testing.T, kind, drift, strategyDir string) *site {
	t.Helper()
	s := prepareSite(t, kind, drift, strategyDir)
	s.operator.Start(t)
	return s
}

func prepareSite(t *testing.T, kind, drift, strategyDir string) *site {
	t.Helper()
	chart := harness.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml":             "{apiVersion: v2, name: objects, version: 1.0.0}",
		"templates/objects.yaml": "{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}",
	})
	s := &site{Namespace: cluster.Namespace(t), kind: kind}
	cluster.DefineKind(t, harness.Kind{Name: kind})
	s.operator = cluster.NewOperator(t, harness.OperatorOptions{
		Watches: fmt.Sprintf("- {group: %s, version: v1, kind: %s, chart: %q, drift: %s}", harness.Group, kind, chart, drift),
		Args:    []string{"--strategy-dir", strategyDir},
	})
	return s
}

// install creates a resource for objects in flow-style YAML, waits until it is
// deployed, and returns its reference.
func (s *site) install(name, objects string) string {
	s.Create(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s}, spec: {objects: [%s]}}", harness.Group, s.kind, name, objects))
	ref := s.kind + "/" + name
	s.ExpectCondition(ref, "Deployed", "True", "")
	return ref
}

func configMap(name, annotations string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {%s}}, data: {theme: plain, ignored: chart}}", name, annotations)
}

// expectRepair edits a configMap, and waits for the edit to be undone.
func (s *site) expectRepair(name string) {
	s.Patch("configmap/"+name, "{data: {theme: loud}}")
	s.Expect("configmap/"+name, harness.Fields{"/data/theme": "plain"})
}

// shell runs a script in dir with skeg on the PATH. Its arguments are $1 and so on.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir = dir
	command.Env = append(os.Environ(), "PATH="+harness.Bin(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\nfailed with %v:\n%s", script, err, out)
	}
	return string(out)
}
