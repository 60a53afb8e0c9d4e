package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// The test binary stands in for the demo's own, which saves linking it.
const asDemo = "SKEG_BE_THE_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	m.Run()
}

func TestTheDemoShowsEachStrategyAndCleansUpAfterCtrlC(t *testing.T) {
	programs, err := controlplane.Find(t.Context())
	harness.Must(t, err)
	scratch, err := os.MkdirTemp("", "") // Shorter than t.TempDir: a socket's path must fit in it.
	harness.Must(t, err)
	cmd := exec.Command(os.Args[0], "--keep")
	cmd.Env = append(os.Environ(), asDemo+"=1", "TMPDIR="+scratch, "SKEG_KEEP=", "SKEG_BIN="+harness.Bin(t))
	demo, err := controlplane.Spawn(cmd, filepath.Join(t.TempDir(), "output"))
	harness.Must(t, err)
	t.Cleanup(func() {
		demo.Kill()
		harness.Must(t, os.RemoveAll(scratch))
	})

	var kubeconfig []string
	harness.Eventually(t, func() error {
		if demo.Exited() {
			t.Fatalf("the demo ended early:\n%s", demo.Log())
		}
		kubeconfig = regexp.MustCompile(`export KUBECONFIG=(\S+)`).FindStringSubmatch(demo.Log())
		if kubeconfig == nil {
			return errors.New("no kubeconfig was offered:\n" + demo.Log())
		}
		return nil
	})
	for _, want := range []string{
		`left +session affinity: "ClientIP"`, `reverted target port: "http"`,
		`left +replicas: 5`, `reverted added variable: absent`, `reverted added page: absent`,
		`NAME +READY +DRIFTED +REVISION +CHART.*\n +hello +True +False +1 +\d+\.\d+\.\d+`,
		`DriftCorrected .*hello-web.*kubectl-set`,
		`The same for 3 releases in all`, `Website +0.1.0 +Halted +2 +2`, `default/preview has failed: .*cannot pull the image`, `Website +0.2.1 +Current +3 +3`,
	} {
		if !regexp.MustCompile(want).MatchString(demo.Log()) {
			t.Errorf("the output does not match %s:\n%s", want, demo.Log())
		}
	}
	wait := exec.Command(programs.Kubectl, "--kubeconfig="+kubeconfig[1], "--cache-dir="+t.TempDir(), "wait", "--for=condition=Ready", "--timeout=2m", website)
	if output, err := wait.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", wait, err, output)
	}

	harness.Must(t, syscall.Kill(demo.PID(), syscall.SIGINT))
	if code := demo.ExitCode(); code != 0 || !strings.Contains(demo.Log(), "has been stopped") {
		t.Errorf("exit status %d after Ctrl-C:\n%s", code, demo.Tail())
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
