//go:build node && linux

package node_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

// project is the directory of a scaffolded operator.
type project struct {
	t         *testing.T
	name, dir string
	// shipped counts its images.
	shipped int
}

func newProject(t *testing.T, name string) *project {
	p := &project{t: t, name: name, dir: filepath.Join(t.TempDir(), name)}
	harness.Must(t, os.Mkdir(p.dir, 0o755))
	return p
}

func chart(t *testing.T, name string) string {
	return filepath.Join(harness.Root(t), "test", "node", "testdata", name)
}

func (p *project) run(program string, args ...string) string {
	p.t.Helper()
	return harness.Exec(p.t, p.dir, program, args...)
}

// replace changes each place in a file that has some text.
func (p *project) replace(name, old, replacement string) {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil || !strings.Contains(string(content), old) {
		p.t.Fatalf("%s does not have %q: %v", name, old, err)
	}
	harness.WriteFiles(p.t, p.dir, map[string]string{name: strings.ReplaceAll(string(content), old, replacement)})
}

// ship builds, pushes and deploys the operator with the project's own Makefile, and returns its namespace.
// It takes the generated code as it was scaffolded, which spares a build of controller-gen.
func (p *project) ship() *harness.Namespace {
	p.t.Helper()
	p.shipped++
	system, image := cluster.In(p.t, p.name+"-system"), fmt.Sprint(node.Registry, "/", p.name, ":", p.shipped)
	p.run("make", "--old-file=generate", "--old-file=manifests", "docker-build", "docker-push", "deploy", "IMG="+image, "KUSTOMIZE="+node.Built+"/bin/kustomize")
	sample.ExpectOperator(p.t, system, 1, harness.Fields{"/spec/containers/0/image": image})
	p.run("kubectl", "wait", "--for=condition=Established", "--timeout="+harness.Patience.String(), "--filename=config/crd/bases")
	return system
}

// expectRepair edits the ConfigMap that each chart in testdata has.
func expectRepair(ns *harness.Namespace, kind, name string) {
	ns.ExpectCondition(kind+"/"+name, "Ready", "True", "")
	ns.ExpectCondition(kind+"/"+name, "Drifted", "False", "InSync")
	declared := harness.Field(ns.Get("configmap/"+name), "/data/theme")
	ns.Patch("configmap/"+name, "{data: {theme: edited}}")
	ns.Expect("configmap/"+name, harness.Fields{"/data/theme": declared})
	ns.ExpectEvent("DriftCorrected", name)
}
