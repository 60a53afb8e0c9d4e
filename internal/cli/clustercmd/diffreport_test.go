package clustercmd

import (
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/cli/show"
)

func TestTextFromAClusterCannotDriveTheTerminal(t *testing.T) {
	object := comparedObject{outcome: outcome{Verdict: verdictDrifted, Paths: []string{"/spec/\x1b[2J\nfake"}}, Diff: "-a\x1b[2J\n"}
	if text := object.text(show.Identity{}, false); strings.Contains(text, "\x1b") || !strings.Contains(text, `/spec/\x1b[2J\nfake`) {
		t.Errorf("got %q", text)
	}
}

func TestCompareAllowsForPathsOfDifferentDepths(t *testing.T) {
	drifted := outcome{Verdict: verdictDrifted, Paths: []string{"/spec/ports"}}
	for path, want := range map[string]string{"/spec/ports": "reverts", "/spec/ports/0": "reverts", "/spec": "reverts part", "/spec/portsOpen": "leaves"} {
		if got := drifted.action(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
