package plugins

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// installFaulty returns a directory that has the misbehaving program under each name.
func installFaulty(t *testing.T, names ...string) string {
	dir, program := t.TempDir(), filepath.Join(harness.Build(t, "./plugins/internal/faulty"), "faulty")
	for _, name := range names {
		harness.Must(t, os.Symlink(program, filepath.Join(dir, "skeg-strategy-"+name)))
	}
	return dir
}

func expectNothingOutlivesAKill(t *testing.T, operator *harness.Operator) {
	t.Helper()
	children := operator.Children(t)
	if len(children) == 0 {
		t.Fatal("the operator runs no strategy")
	}
	operator.Kill()
	harness.Eventually(t, func() error {
		for _, child := range children {
			if stat, err := child.Stat(); err == nil && stat.State != "Z" {
				return fmt.Errorf("%s (%d) is still running", stat.Comm, child.PID)
			}
		}
		return nil
	})
	if left, _ := filepath.Glob(filepath.Join(operator.TempDir, "skeg-socket-*")); len(left) > 0 {
		t.Errorf("left on disk: %v", left)
	}
}

func TestAFailingStrategyIsUnavailableAndDelaysNoOther(t *testing.T) {
	t.Parallel()
	faults := map[string]string{
		"crash":         "exit status 2",
		"hang":          "did not answer",
		"flood":         "flooded its output",
		"bad-handshake": "in place of the handshake",
		"other-version": "protocol version 2",
	}
	dir := installFaulty(t, "crash", "hang", "flood", "bad-handshake", "other-version", "good")
	s := newSite(t, "Fault", "{rules: [{match: {name: other-version}, strategy: other-version}]}", dir)
	for name := range faults {
		s.install(name, configMap(name, "skeg.dev/strategy: "+name)+","+configMap(name+"-sibling", ""))
	}
	healthy := s.install("healthy", configMap("healthy", ""))

	for name, cause := range faults {
		s.ExpectCondition(s.kind+"/"+name, "Drifted", "Unknown", "StrategyUnavailable", name, cause)
		s.Patch("configmap/"+name, "{data: {theme: loud}}")
		s.expectRepair(name + "-sibling")
		s.operator.ExpectMetric(t, 1, "skeg_strategy_restarts_total", "strategy="+name)
	}
	s.expectRepair("healthy")
	s.ExpectCondition(healthy, "Drifted", "False", "InSync")
	if restarts := s.operator.Metrics(t).Sum("skeg_strategy_restarts_total", "strategy=semantic"); restarts > 0 {
		t.Errorf("semantic was restarted %v times", restarts)
	}

	// Once a program is mended, the edit that it missed is repaired with no further nudge.
	s.Expect("configmap/crash", harness.Fields{"/data/theme": "loud"})
	mended := harness.WriteFiles(t, t.TempDir(), map[string]string{"script": "#!/bin/sh\nexec \"$(dirname \"$0\")/skeg-strategy-good\"\n"})
	harness.Must(t, os.Chmod(filepath.Join(mended, "script"), 0o700))
	harness.Must(t, os.Rename(filepath.Join(mended, "script"), filepath.Join(dir, "skeg-strategy-crash")))
	s.Expect("configmap/crash", harness.Fields{"/data/theme": "plain"})
	s.ExpectCondition(s.kind+"/crash", "Drifted", "False", "InSync")
}

func TestARepairDoesNotWaitForAHungStrategy(t *testing.T) {
	t.Parallel()
	s := newSite(t, "Stall", "{}", installFaulty(t, "hang-on-drift"))
	ref := s.install("site", configMap("stuck", "skeg.dev/strategy: hang-on-drift")+","+configMap("sibling", ""))
	s.install("other", configMap("other", ""))
	s.ExpectCondition(ref, "Drifted", "False", "InSync")

	s.Patch("configmap/stuck", "{data: {theme: loud}}")
	harness.Eventually(t, func() error {
		if !strings.Contains(s.operator.Log(), "about to hang") {
			return errors.New("the strategy has not been called")
		}
		return nil
	})
	s.expectRepair("other")
	s.expectRepair("sibling")
	if strings.Contains(s.operator.Log(), "did not answer") {
		t.Error("the repairs came only after the hung call's deadline")
	}
	expectNothingOutlivesAKill(t, s.operator)
}

func TestAnAnswerThatOverreachesIsNeverWritten(t *testing.T) {
	t.Parallel()
	elsewhere := cluster.Namespace(t)
	answers := []string{"other-name", "other-namespace", "other-kind", "owner", "ignored"}
	drift := fmt.Sprintf("{ignore: [{path: /data/ignored}], rules: [{match: {name: other-namespace}, strategy: other-namespace, options: {text: %s}}]}", elsewhere.Name)
	s := newSite(t, "Rogue", drift, installFaulty(t, answers...))
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: bystander}, data: {theme: own}}")
	elsewhere.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: other-namespace}, data: {theme: own}}")

	for _, name := range answers {
		ref := s.install(name, configMap(name, "skeg.dev/strategy: "+name))
		s.ExpectCondition(ref, "Drifted", "False", "InSync")
		edited := s.Patch("configmap/"+name, "{data: {theme: loud, ignored: by hand}}")
		s.ExpectCondition(ref, "Drifted", "Unknown", "CheckFailed", name)
		s.Expect("configmap/"+name, harness.Fields{"/metadata/resourceVersion": edited.GetResourceVersion()})
	}
	s.Expect("configmap/bystander", harness.Fields{"/data": harness.YAML("{theme: own}")})
	elsewhere.Expect("configmap/other-namespace", harness.Fields{"/data": harness.YAML("{theme: own}")})
	if s.Get("secret/other-kind") != nil {
		t.Error("an object of another kind was created")
	}
}

func TestAChartCannotNameAPath(t *testing.T) {
	t.Parallel()
	dir := harness.WriteFiles(t, t.TempDir(), map[string]string{"skeg-strategy-dir/program": "#!/bin/sh\ntouch \"$(dirname \"$0\")/ran\"\n"})
	program := filepath.Join(dir, "skeg-strategy-dir", "program")
	harness.Must(t, os.Chmod(program, 0o700))
	s := newSite(t, "Path", "{}", dir)
	for i, name := range []string{"dir/program", "x/../skeg-strategy-dir/program", program} {
		object := fmt.Sprint("path-", i)
		ref := s.install(object, configMap(object, fmt.Sprintf("skeg.dev/strategy: %q", name)))
		s.ExpectCondition(ref, "Drifted", "Unknown", "", object)
	}
	if _, err := os.Stat(filepath.Join(dir, "skeg-strategy-dir", "ran")); err == nil {
		t.Error("the program was run")
	}
}

func TestStrategiesInWatchesAreValidatedAtStartUp(t *testing.T) {
	t.Parallel()
	dir := installFaulty(t, "good")
	for drift, cause := range map[string]string{
		"{strategy: good, options: {colour: red}}": "colour",
		"{strategy: absent}":                       "no executable skeg-strategy-absent",
	} {
		operator := prepareSite(t, "Invalid", drift, dir).operator
		operator.Launch(t)
		select {
		case <-operator.Done():
		case <-time.After(harness.Patience):
			t.Fatalf("with %s, the operator keeps running", drift)
		}
		if log := operator.Log(); !strings.Contains(log, cause) || !strings.Contains(log, "watches.yaml:1") {
			t.Errorf("with %s, want %q and its line in:\n%s", drift, cause, log)
		}
	}
}
