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
	output := shell{dir: t.TempDir(), env: []string{"KUBECONFIG=" + cluster.Admin.Kubeconfig}}.script(t, script).stdout
	if len(shown) == 0 {
		t.Fatal("the guide shows no output")
	}
	for _, want := range shown {
		if !strings.Contains(output, want) {
			t.Fatalf("the guide shows:\n%s\nbut its commands print:\n%s", want, output)
		}
	}
}

// script runs some commands of the manual, and fails the test if the last one fails.
func (s shell) script(t *testing.T, script string) result {
	t.Helper()
	path := []string{harness.Bin(t), filepath.Dir(cluster.Programs.Kubectl), filepath.Dir(cluster.Programs.Helm), os.Getenv("PATH")}
	command := exec.CommandContext(t.Context(), "sh", "-c", script)
	command.Dir = s.dir
	command.Env = append([]string{"HOME=" + t.TempDir(), "PATH=" + strings.Join(path, string(os.PathListSeparator))}, s.env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return result{t: t, stdout: string(output)}
}
