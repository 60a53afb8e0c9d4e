// Package scaffold_test runs skeg-sdk as a user would, outside the checkout, and then builds,
// bundles and runs the projects that it writes.
package scaffold_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/test/harness"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, func(t harness.T) { cluster = harness.StartCluster(t) })
}

// project is a directory to run commands in, as the cluster's admin.
type project struct {
	t         *testing.T
	name, dir string
	env       []string
}

func newProject(t *testing.T, name string) *project {
	p := &project{t: t, name: name, dir: filepath.Join(t.TempDir(), name)}
	harness.Must(t, os.Mkdir(p.dir, 0o755))
	return p
}

func testdata(t *testing.T, name string) string {
	return filepath.Join(harness.Root(t), "test", "scaffold", "testdata", name)
}

func skegSDK(t *testing.T) string {
	return filepath.Join(harness.Build(t, "./cmd/skeg-sdk"), "skeg-sdk")
}

func (p *project) try(program string, args ...string) (string, error) {
	cmd := cluster.Command(p.t.Context(), program, args...)
	cmd.Dir, cmd.Env = p.dir, append(cmd.Env, p.env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (p *project) run(program string, args ...string) string {
	p.t.Helper()
	output, err := p.try(program, args...)
	if err != nil {
		p.t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return output
}

func (p *project) sdk(args ...string) string {
	p.t.Helper()
	return p.run(skegSDK(p.t), args...)
}

// make takes the generated code as it was scaffolded, which spares a build of controller-gen.
func (p *project) make(args ...string) string {
	p.t.Helper()
	return p.run("make", append([]string{"--old-file=generate", "--old-file=manifests", "KUBECTL=" + cluster.Programs.Kubectl}, args...)...)
}

// refuses checks that a command fails, says why, and changes nothing.
func (p *project) refuses(cause string, args ...string) {
	p.t.Helper()
	before := p.files()
	if output, err := p.try(skegSDK(p.t), args...); err == nil || !strings.Contains(output, cause) {
		p.t.Errorf("%q: got %v, want a failure with %q:\n%s", args, err, cause, output)
	}
	p.unchangedSince(before)
}

func (p *project) unchangedSince(before map[string]string) {
	p.t.Helper()
	if diff := cmp.Diff(before, p.files()); diff != "" {
		p.t.Errorf("the directory changed:\n%s", diff)
	}
}

// files returns everything in the project. A directory has no content.
func (p *project) files() map[string]string {
	files := map[string]string{}
	harness.Must(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		files[name] = ""
		if err == nil && !entry.IsDir() {
			files[name] = p.read(name)
		}
		return err
	}))
	return files
}

func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	harness.Must(p.t, err)
	return string(content)
}

func (p *project) write(name, content string) {
	harness.WriteFiles(p.t, p.dir, map[string]string{name: content})
}

func (p *project) replace(name, old, replacement string) {
	p.t.Helper()
	p.has(name, old)
	p.write(name, strings.Replace(p.read(name), old, replacement, 1))
}

func (p *project) has(name string, parts ...string) {
	p.t.Helper()
	contains(p.t, p.read(name), parts...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// start runs an operator as the deployed project's pod would: as its service account, and with its
// arguments, bar the addresses. An empty program is skeg.
func (p *project) start(program string) *harness.Operator {
	p.t.Helper()
	home := cluster.In(p.t, p.name+"-system")
	deployment := home.Get("deployment/" + p.name + "-controller-manager")
	user, err := cluster.ServiceAccount(p.t.Context(), home.Name, harness.Field(deployment, "/spec/template/spec/serviceAccountName").(string))
	harness.Must(p.t, err)
	args := []string{"--leader-election-namespace=" + home.Name}
	for _, arg := range harness.Field(deployment, "/spec/template/spec/containers/0/args").([]any) {
		if !strings.Contains(arg.(string), "-bind-address=") {
			args = append(args, arg.(string))
		}
	}
	return cluster.StartOperator(p.t, harness.OperatorOptions{Program: program, WatchesFile: filepath.Join(p.dir, "watches.yaml"), User: user, Args: args})
}

func neverForbidden(t *testing.T, operator *harness.Operator) {
	t.Helper()
	requests := operator.Requests(t)
	if len(requests) == 0 {
		t.Error("the audit log has no request of the operator's")
	}
	for _, request := range requests {
		if request.Code == http.StatusForbidden {
			t.Errorf("the generated role does not allow %s", request)
		}
	}
}

// bundle runs operator-sdk's `generate kustomize manifests`, `generate bundle` and `bundle validate`,
// through the given target, and returns the ClusterServiceVersion.
func (p *project) bundle(args ...string) string {
	p.t.Helper()
	output := p.make(append(args, "SKEG_SDK="+skegSDK(p.t), "OPERATOR_SDK="+harness.Tool(p.t, "operator-sdk"), "OPM="+harness.Tool(p.t, "opm"))...)
	contains(p.t, output, "All validation tests have completed successfully")
	return p.read("bundle/manifests/" + p.name + ".clusterserviceversion.yaml")
}
