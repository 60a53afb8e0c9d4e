package authorcmd

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestColourNeedsATerminalAndNoNoColor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is /dev/ptmx itself a terminal")
	}
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = terminal.Close() }()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	if !paletteFor(terminal) || paletteFor(&strings.Builder{}) {
		t.Error("want colour on a terminal, and only there")
	}
	t.Setenv("NO_COLOR", "1")
	if paletteFor(terminal) {
		t.Error("NO_COLOR is not heeded")
	}
}

func TestProgressShowsOnlyForLongWork(t *testing.T) {
	for duration, want := range map[time.Duration]string{time.Second: "", 6 * time.Second: "Checked 1 of 3 resources\n"} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := startProgress(&out, "Checked", "resource", 3)
			p.step()
			time.Sleep(duration)
			p.stop()
			if out.String() != want {
				t.Errorf("after %s, got %q, want %q", duration, &out, want)
			}
		})
	}
}

func TestTextFromAClusterCannotDriveTheTerminal(t *testing.T) {
	object := comparedObject{outcome: outcome{Verdict: verdictDrifted, Paths: []string{"/spec/\x1b[2J\nfake"}}, Diff: "-a\x1b[2J\n"}
	if text := object.text(identity{}, false); strings.Contains(text, "\x1b") || !strings.Contains(text, `/spec/\x1b[2J\nfake`) {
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
