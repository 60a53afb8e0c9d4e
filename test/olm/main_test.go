//go:build node && linux

package olm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
	"github.com/skeg-operator/skeg/test/node/postgres"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

const (
	repository = node.Registry + "/skeg-operator"

	// The release that the tests upgrade from.
	oldVersion = "v0.2.0"
)

var cluster *node.Node

// The tests take turns, since most install the same CRD.
func TestMain(m *testing.M) {
	node.Main(m, prepare, func(t harness.T, n *node.Node) {
		cluster = n
		images := []string{"skeg", "skeg-sample", "skeg-bundle", "skeg-catalog"}
		sample.Push(t, node.Built+"/old/dist", repository, oldVersion, images...)
		sample.Push(t, node.Built+"/new", repository, version.Version(), images...)
	})
}

func prepare(t harness.T, built string) {
	root := harness.Root(t)
	copyDir := func(from, to string) { harness.Must(t, os.CopyFS(filepath.Join(built, to), os.DirFS(from))) }
	module := func(dir, name string) string {
		harness.Exec(t, dir, "go", "mod", "download", name)
		return strings.TrimSpace(harness.Exec(t, dir, "go", "list", "-m", "-f", "{{.Dir}}", name))
	}

	copyDir(harness.Build(t, "./cmd/skeg-sdk", "./cmd/skeg-strategy-dry-run-hash"), "bin")
	for _, tool := range []string{
		"olm", "olm-catalog", "olm-copy-content", "olm-cpb", "olm-opm", "grpc-health-probe",
		"catalogd", "operator-controller", "operator-sdk", "scorecard-test", "opm",
	} {
		harness.Exec(t, built, "cp", harness.Tool(t, tool), "bin")
	}
	copyDir(module(root+"/tools/olm", "github.com/operator-framework/operator-lifecycle-manager")+"/deploy/chart", "olm-chart")
	copyDir(module(root+"/tools/olmv1", "github.com/operator-framework/operator-controller")+"/manifests", "olmv1-manifests")

	postgres.Prepare(t, built)
	old := buildOldRelease(t)
	copyDir(old+"/dist", "old/dist")
	copyDir(old+"/config", "old/config")
	copyDir(root+"/catalog", "new/catalog")
	dist := filepath.Join(built, "new")
	sample.Make(t, dist, "image", "catalog", "REPOSITORY="+repository, "BUNDLE_DIR="+dist+"/bundle", "CATALOG_DIR="+dist+"/catalog")
	harness.Must(t, os.RemoveAll(dist+"/work"))
}

// buildOldRelease returns the tree of the old release, in which its own Makefile has made its images.
func buildOldRelease(t harness.T) string {
	oldCommit := harness.CommitOf(oldVersion)
	dir, err := controlplane.WithCache("release-"+oldCommit, func(dir string) error {
		complete := filepath.Join(dir, "complete")
		if madeFor, _ := os.ReadFile(complete); string(madeFor) == repository {
			return nil
		}
		harness.Must(t, os.RemoveAll(dir))
		harness.Must(t, os.Mkdir(dir, 0o755))
		harness.Exec(t, harness.Root(t), "bash", "-o", "pipefail", "-c", `git archive "$0" | tar --extract --directory "$1"`, oldCommit, dir)
		sample.MakeIn(t, dir, "image", "catalog", "REPOSITORY="+repository)
		harness.Must(t, os.RemoveAll(dir+"/dist/work"))
		return os.WriteFile(complete, []byte(repository), 0o644)
	})
	harness.Must(t, err)
	return dir
}

// shell runs commands in a directory, as an admin who has published the images.
func shell(t *testing.T, dir, script string) {
	t.Helper()
	harness.Exec(t, dir, "env", "REPOSITORY="+repository, "timeout", "10m", "bash", "-o", "pipefail", "-ec", script)
}

// follow runs the commands in a section of the manual. They put the Website in the namespace default.
func follow(t *testing.T, heading string) {
	t.Helper()
	t.Logf("the manual: %s", heading)
	shell(t, harness.Root(t), sample.Manual(t, "docs/olm.md", heading))
}
