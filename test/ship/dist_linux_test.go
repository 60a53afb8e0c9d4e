package ship

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

func TestArchiveWorksWhereverItIsUnpacked(t *testing.T) {
	dir := t.TempDir()
	sample.Make(t, dir, "dist", "VERSION=v1.2.3", "GITHUB_REPOSITORY=example/fork")
	name := "skeg_v1.2.3_linux_" + runtime.GOARCH
	if report := harness.Exec(t, dir, "sha256sum", "--check", "SHA256SUMS"); strings.Count(report, ": OK\n") != 4 {
		t.Errorf("sha256sum says %q", report)
	}
	t.Run("the krew manifest", func(t *testing.T) { checkKrew(t, dir) })
	t.Run("the SBOM", func(t *testing.T) { checkSBOM(t, dir) })
	t.Run("the release", func(t *testing.T) { checkRelease(t, dir) })
	elsewhere := t.TempDir()
	harness.Exec(t, elsewhere, "tar", "-xzf", filepath.Join(dir, name+".tar.gz"))
	harness.Must(t, os.RemoveAll(dir))

	want := []string{"LICENSE", "kubectl-skeg"}
	commands, err := os.ReadDir(filepath.Join(harness.Root(t), "cmd"))
	harness.Must(t, err)
	for _, command := range commands {
		want = append(want, command.Name())
	}
	if diff := cmp.Diff(want, filesIn(t, filepath.Join(elsewhere, name))); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}

	// As from a package manager, which links only the program itself into the PATH.
	link := filepath.Join(t.TempDir(), "skeg")
	harness.Must(t, os.Symlink(filepath.Join(elsewhere, name, "skeg"), link))
	runTheSample(t, link, "v1.2.3")
}

// This covers what is committed, so it also finds a file that the build needs and git ignores.
func TestGoInstallFromAClone(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	harness.Exec(t, clone, "git", "clone", "--quiet", "--depth=1", "file://"+harness.Root(t), ".")
	// Either would make `go install module@version` refuse the module.
	if goMod := harness.Exec(t, clone, "go", "mod", "edit", "-print"); strings.Contains(goMod, "\nreplace") || strings.Contains(goMod, "\nexclude") {
		t.Error("go.mod has a replace or exclude directive")
	}
	harness.Exec(t, clone, "env", "GOBIN="+bin, "CGO_ENABLED=0", "go", "install", "-ldflags=-s -w", "./cmd/...")
	harness.Must(t, os.RemoveAll(clone))
	runTheSample(t, filepath.Join(bin, "skeg"), version.Version())
}

func runTheSample(t *testing.T, program, release string) {
	t.Helper()
	if got := harness.Exec(t, "/", program, "version"); !strings.Contains(got, release) {
		t.Errorf("the version is %q, want %s", got, release)
	}
	ns := cluster.Namespace(t)
	cluster.StartOperator(t, harness.OperatorOptions{
		Program: program, WatchesFile: filepath.Join(harness.Root(t), "watches.yaml"), Dir: t.TempDir(),
		Env: []string{"WATCH_NAMESPACE=" + ns.Name},
	})
	sample.Create(t, ns)
	ns.ExpectCondition(sample.Website, "Drifted", "False", "InSync")
	sample.Repair(t, ns)
	sample.Uninstall(ns)
}
