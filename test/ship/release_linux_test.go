package ship

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	harness.Must(t, err)
	return content
}

// checkKrew installs the plugin in the way that krew does.
func checkKrew(t *testing.T, dist string) {
	manifest := harness.Decode(t, string(read(t, dist, "skeg.yaml")))[0]
	archive := "kubectl-skeg_v1.2.3_linux_" + runtime.GOARCH + ".tar.gz"
	harness.Must(t, harness.Fields{
		"/spec/platforms/0/selector/matchLabels/arch": runtime.GOARCH,
		"/spec/platforms/0/uri":                       "https://github.com/example/fork/releases/download/v1.2.3/" + archive,
		"/spec/platforms/0/sha256":                    fmt.Sprintf("%x", sha256.Sum256(read(t, dist, archive))),
	}.Check(manifest))
	store := t.TempDir()
	if listing := harness.Exec(t, store, "tar", "-xzvvf", filepath.Join(dist, archive)); strings.Contains(listing, " -> ") {
		t.Errorf("krew refuses links:\n%s", listing)
	}
	link := filepath.Join(t.TempDir(), "kubectl-skeg")
	harness.Must(t, os.Symlink(filepath.Join(store, fmt.Sprint(harness.Field(manifest, "/spec/platforms/0/bin"))), link))
	if strategies := harness.Exec(t, "", link, "strategy", "list"); !strings.Contains(strategies, "spec-hash") {
		t.Errorf("the plugin does not find its strategies:\n%s", strategies)
	}
}

func checkSBOM(t *testing.T, dist string) {
	type component struct{ Name, Version string }
	var bill struct{ Components []component }
	harness.Must(t, json.Unmarshal(read(t, dist, "skeg_v1.2.3.cdx.json"), &bill))
	for _, module := range []string{"helm.sh/helm/v3", "helm.sh/helm/v4", "sigs.k8s.io/kubebuilder/v4"} {
		pinned := strings.TrimSpace(harness.Exec(t, harness.Root(t), "go", "list", "-m", "-f", "{{.Version}}", module))
		if !slices.Contains(bill.Components, component{module, pinned}) {
			t.Errorf("the SBOM lacks %s %s", module, pinned)
		}
	}
}

// checkRelease has a stand-in for gh, which prints its arguments.
func checkRelease(t *testing.T, dist string) {
	tools := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(tools, "gh"), []byte("#!/bin/sh\nprintf 'given %s\\n' \"$@\"\n"), 0o755))
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	output := harness.Exec(t, harness.Root(t), "make", "release", "DIST="+dist)
	for line := range strings.Lines(string(read(t, dist, "SHA256SUMS"))) {
		name := strings.Replace(strings.Fields(line)[1], "v1.2.3", version.Version(), 1)
		if !strings.Contains(output, "given "+filepath.Join(dist, name)+"\n") {
			t.Errorf("%s is not published:\n%s", name, output)
		}
	}
	notes := string(read(t, dist, "notes.md"))
	if _, section, _ := strings.Cut(sample.Read(t, "CHANGELOG.md"), "## "+version.Version()+"\n"); !strings.HasPrefix(section, notes+"## v") {
		t.Errorf("the notes are not this version's section of the changelog:\n%s", notes)
	}
}

func TestATagThatIsNotTheSourcesVersionIsRefused(t *testing.T) {
	notes := exec.CommandContext(t.Context(), "make", "-C", harness.Root(t), "notes", "VERSION=v0.2.0", "DIST="+t.TempDir())
	if output, err := notes.CombinedOutput(); err == nil || !strings.Contains(string(output), "The source is "+version.Version()) {
		t.Errorf("got %v:\n%s", err, output)
	}
}
