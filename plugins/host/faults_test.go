package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// brief is the time-out of tests that wait for it.
const brief = 3 * time.Second

func wantUnavailable(t *testing.T, err error, text string) {
	t.Helper()
	wantText(t, err, text)
	if !errors.Is(err, host.ErrUnavailable) {
		t.Errorf("%v is not ErrUnavailable", err)
	}
}

func TestAProgramThatFailsToStartIsUnavailable(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"exit":            "exit status 3 before the handshake, after printing: cannot start with ***",
		"bad-handshake":   `it printed "Welcome, ***" in place of the handshake`,
		"endless-line":    "a line of over 32768 bytes",
		"no-certificate":  "no certificate",
		"bad-certificate": "error parsing server cert",
		"no-listener":     "connecting to it failed: connection error",
		"net-rpc":         "does not offer grpc",
		"other-socket":    "neither a socket in PLUGIN_UNIX_SOCKET_DIR nor a loopback port",
		"other-version":   "it speaks protocol version 2, and this operator speaks version 1",
		"mute":            "did not answer the handshake within 3s",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := patient
			if name == "mute" {
				timeout = brief
			}
			f := start(t, timeout, name)
			_, err := f.Describe(t.Context(), name, nil)
			wantUnavailable(t, err, text)
			_, err = f.do(name, "")
			wantUnavailable(t, err, text)
		})
	}
}

func TestAFileThatCannotRunIsUnavailableUntilItIsReplaced(t *testing.T) {
	// Not parallel: a file cannot be run while another test's fork has it open for writing.
	for content, text := range map[string]string{"#!/no/such/interpreter\n": "its interpreter", "plain text": "exec format error"} {
		f := start(t, patient)
		path := filepath.Join(f.Dirs()[0], "skeg-strategy-file")
		must(t, os.WriteFile(path, []byte(content), 0o700))
		_, err := f.do("file", "")
		wantUnavailable(t, err, text)
		must(t, os.Remove(path))
		must(t, os.Symlink(faulty, path))
		f.pid("file")
	}
}

func TestAProgramThatFailsInACallIsRestarted(t *testing.T) {
	t.Parallel()
	for do, text := range map[string]string{
		"crash":        "exit status 2, after printing: panic: crashed with ***",
		"flood":        "flooded its output",
		"flood-stdout": "flooded its output",
	} {
		t.Run(do, func(t *testing.T) {
			t.Parallel()
			f := start(t, patient, "bad", "good")
			bad, good := f.pid("bad"), f.pid("good")
			_, err := f.do("bad", do)
			wantUnavailable(t, err, text)
			if f.pid("bad") == bad || f.restarts("bad") != 1 {
				t.Errorf("got %d restarts, want 1", f.restarts("bad"))
			}
			if f.pid("good") != good {
				t.Error("another strategy was restarted")
			}
			if size := len(f.log()); size > 1<<20 {
				t.Errorf("it put %d bytes in the log", size)
			}
		})
	}
}

func TestAProgramThatBreaksTheProtocolIsUnavailable(t *testing.T) {
	t.Parallel()
	for do, text := range map[string]string{
		"no-answers": "it gave 0 answers to 1 requests",
		"status":     "gRPC status Internal: lost ***",
		"flood":      "flooded its output",
	} {
		_, err := start(t, patient, "raw").do("raw", do)
		wantUnavailable(t, err, text)
	}
}

func TestAHungProgramDelaysNoOther(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "bad", "mute", "good")
	f.pid("bad")
	stuck := make(chan error, 2)
	for _, name := range []string{"bad", "mute"} {
		go func() {
			_, err := f.do(name, "hang")
			stuck <- err
		}()
	}
	for range 20 {
		f.pid("good")
	}
	if len(stuck) > 0 {
		t.Fatalf("a call did not hang: %v", <-stuck)
	}
	f.Close()
	wantUnavailable(t, <-stuck, "the host is closed")
	wantUnavailable(t, <-stuck, "the host is closed")
}

func TestAProgramThatHungIsProbedWithoutHoldingCallers(t *testing.T) {
	t.Parallel()
	f := start(t, brief, "bad")
	pid := f.pid("bad")
	restarts := f.restarts("bad")
	_, err := f.do("bad", "hang")
	wantUnavailable(t, err, "did not answer within 3s")

	failures := strings.Count(f.log(), "Strategy failed")
	eventually(t, "a restart", func() bool {
		_, err := f.do("bad", "hang")
		wantUnavailable(t, err, "did not answer")
		return f.restarts("bad") > restarts
	})
	_, err = f.do("bad", "process")
	if strings.Count(f.log(), "Strategy failed") != failures {
		t.Error("the callers waited for the probe's time-out")
	}
	wantUnavailable(t, err, "did not answer")

	if f.pid("bad") == pid {
		t.Error("the hung process was kept")
	}
	go f.do("bad", "meet") //nolint:errcheck // Its partner is checked.
	_, err = f.do("bad", "meet")
	must(t, err)
}

func TestRestartsBackOff(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "exit")
	began, calls := time.Now(), 0
	eventually(t, "three restarts", func() bool {
		_, err := f.do("exit", "")
		wantUnavailable(t, err, "exit status 3")
		calls++
		return f.restarts("exit") == 3
	})
	if took, least := time.Since(began), (250+500+1000)*time.Millisecond; took < least {
		t.Errorf("%d calls made three restarts in %s, want at least %s", calls, took, least)
	}
}

func TestAProgramKilledAtRestIsRestarted(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	process, err := os.FindProcess(f.pid("good"))
	must(t, err)
	must(t, process.Kill())
	eventually(t, "the failure in the log", func() bool { return strings.Contains(f.log(), "it ended with signal: killed") })
	if f.pid("good") == process.Pid {
		t.Error("a dead process answered")
	}
}

func TestOutputIsLoggedWithinLimits(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	for _, step := range []struct{ do, text, want string }{
		{"print", "a " + secret[:5], ""},
		{"print", secret[5:] + " in two writes\n", `"strategy"="good" "line"="a *** in two writes"`},
		{"print-stdout", "on standard output\r\n", `"line"="on standard output"`},
		{"print", `{"@message": 1}` + "\n", "@message"},
		{"print", strings.Repeat(secret, 3000) + "\n", "(a line of 42001 bytes left out)"},
		{"print", strings.Repeat("chatter\n", 5000), "chatter"},
	} {
		_, err := f.Check(t.Context(), "good", []strategy.Request{request(step.do, step.text)})
		must(t, err)
		eventually(t, step.want, func() bool { return strings.Contains(f.log(), step.want) })
	}
	f.Close()
	if log := f.log(); strings.Count(log, "chatter") > 2500 || !strings.Contains(log, "lines left out") || f.restarts("good") != 0 {
		t.Errorf("got %d restarts, and the log:\n%s", f.restarts("good"), log)
	}
}
