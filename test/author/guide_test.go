package author_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// The guide's commands are run as they stand, and must print what the guide shows.
func TestTheGuide(t *testing.T) {
	t.Parallel()
	guide := sampleFile(t, "docs/chart-authors.md")
	script := `trap 'kill $operator 2> /dev/null' EXIT` + "\n"
	var shown []string
	for _, block := range regexp.MustCompile("(?s)```(sh|text|diff)\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		if block[1] == "sh" {
			script += strings.ReplaceAll(block[2], "kubectl wait", "kubectl wait --timeout="+harness.Patience.String())
		} else {
			shown = append(shown, block[2])
		}
	}
	path := []string{harness.Bin(t), filepath.Dir(cluster.Programs.Kubectl), filepath.Dir(cluster.Programs.Helm), os.Getenv("PATH")}
	command := exec.CommandContext(t.Context(), "sh", "-c", script)
	command.Dir = t.TempDir()
	command.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + cluster.Admin.Kubeconfig, "PATH=" + strings.Join(path, string(os.PathListSeparator))}
	output, err := command.CombinedOutput()
	if err != nil || len(shown) == 0 {
		t.Fatalf("%v, with %d outputs to look for:\n%s", err, len(shown), output)
	}
	for _, want := range shown {
		if !strings.Contains(string(output), want) {
			t.Fatalf("the guide shows:\n%s\nbut its commands print:\n%s", want, output)
		}
	}
}
