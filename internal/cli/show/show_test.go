package show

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
	if !PaletteFor(terminal) || PaletteFor(&strings.Builder{}) {
		t.Error("want colour on a terminal, and only there")
	}
	t.Setenv("NO_COLOR", "1")
	if PaletteFor(terminal) {
		t.Error("NO_COLOR is not heeded")
	}
}

func TestProgressShowsOnlyForLongWork(t *testing.T) {
	for duration, want := range map[time.Duration]string{time.Second: "", 6 * time.Second: "Checked 1 of 3 resources\n"} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := StartProgress(&out, "Checked", "resource", 3)
			p.Step()
			time.Sleep(duration)
			p.Stop()
			if out.String() != want {
				t.Errorf("after %s, got %q, want %q", duration, &out, want)
			}
		})
	}
}
