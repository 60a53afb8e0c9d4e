package host_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func init() {
	roles["victim"] = victim
	roles["read-only"] = readOnly
}

// victim runs the strategies that its arguments name, after their directory, until it is killed.
func victim() error {
	h, err := host.New(host.Options{Dirs: os.Args[1:2], Timeout: patient})
	if err != nil {
		return err
	}
	for _, name := range os.Args[2:] {
		if _, err := h.Describe(context.Background(), name, nil); err != nil {
			return err
		}
		go h.Check(context.Background(), name, []strategy.Request{{}}) //nolint:errcheck // It may hang.
	}
	fmt.Println("ready")
	time.Sleep(patient)
	return nil
}

func asRole(t *testing.T, role, tmp string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = []string{"HOST_TEST_ROLE=" + role, "TMPDIR=" + tmp, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// shortTempDir is short enough for sockets, which t.TempDir may not be.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "host")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// processes returns the ids of the live processes that were started from dir.
func processes(dir string) (pids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if command, _ := os.ReadFile(file); strings.Contains(string(command), dir+"/skeg-strategy-") {
			pids = append(pids, filepath.Base(filepath.Dir(file)))
		}
	}
	return pids
}

// installWrapper adds a script that runs a strategy without exec, and leaves a child
// that heeds neither signals nor its standard input. That makes three processes.
func installWrapper(t *testing.T, dir string) {
	script := fmt.Sprintf("#!/bin/sh\n%[1]s/skeg-strategy-mute >/dev/null &\n%[1]s/skeg-strategy-good\n", dir)
	must(t, os.WriteFile(filepath.Join(dir, "skeg-strategy-wrapper"), []byte(script), 0o700))
}

func entries(t *testing.T, pattern string) []string {
	found, err := filepath.Glob(pattern)
	must(t, err)
	return found
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	dir, tmp := install(t, "good", "hang", "mute"), shortTempDir(t)
	installWrapper(t, dir)
	cmd := asRole(t, "victim", tmp, dir, "good", "hang", "wrapper")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the host said %q", line)
	}
	eventually(t, "five processes", func() bool { return len(processes(dir)) == 5 })

	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	eventually(t, "the processes to end", func() bool { return len(processes(dir)) == 0 })
	if left := entries(t, tmp+"/*"); len(left) > 0 {
		t.Errorf("left on disk: %v", left)
	}
}

func TestAHostKilledDuringAHandshakeIsSweptUpAfter(t *testing.T) {
	dir, tmp := install(t, "mute-listener"), shortTempDir(t)
	cmd := asRole(t, "victim", tmp, dir, "mute-listener")
	must(t, cmd.Start())
	eventually(t, "the socket", func() bool { return len(entries(t, tmp+"/*/socket")) == 1 })
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	eventually(t, "the process to end", func() bool { return len(processes(dir)) == 0 })

	t.Setenv("PLUGIN_UNIX_SOCKET_DIR", tmp)
	start(t, patient)
	left := entries(t, tmp+"/*")
	if len(left) != 1 {
		t.Fatalf("got %v, want the directory to be spared while it may be another host's", left)
	}
	other, old := filepath.Join(tmp, "other"), time.Now().Add(-time.Hour)
	must(t, os.Mkdir(other, 0o700))
	must(t, os.Chtimes(other, old, old))
	must(t, os.Chtimes(left[0], old, old))
	start(t, patient)
	if left := entries(t, tmp+"/*"); len(left) != 1 || left[0] != other {
		t.Errorf("got %v, want only %s", left, other)
	}
}

func TestCloseLeavesNothing(t *testing.T) {
	tmp := shortTempDir(t)
	t.Setenv("PLUGIN_UNIX_SOCKET_DIR", tmp)
	round := func() {
		f := start(t, patient, "good", "mute", "exit", "bad-certificate", "crash")
		dir := f.Dirs()[0]
		installWrapper(t, dir)
		for _, name := range []string{"good", "wrapper", "exit", "bad-certificate", "crash"} {
			_, _ = f.do(name, name)
		}
		eventually(t, "four processes", func() bool { return len(processes(dir)) == 4 })
		f.Close()
		eventually(t, "the processes to end", func() bool { return len(processes(dir)) == 0 })
	}
	goroutines := runtime.NumGoroutine()
	round() // The first one opens the runtime's own descriptors.
	descriptors := len(entries(t, "/proc/self/fd/*"))
	round()
	eventually(t, "goroutines and descriptors to be released", func() bool {
		return runtime.NumGoroutine() <= goroutines && len(entries(t, "/proc/self/fd/*")) <= descriptors
	})
	if left := entries(t, tmp+"/*"); len(left) > 0 {
		t.Errorf("left on disk: %v", left)
	}
}

// readOnly runs a strategy with /tmp read-only, and then tries with /dev/shm so too.
// It is started in a mount namespace of its own.
func readOnly() error {
	dir := os.Args[1]
	if err := os.Chdir(dir); err != nil { // The mount over /tmp hides it from paths.
		return err
	}
	for _, mount := range []string{"/tmp", "/dev/shm"} {
		if err := syscall.Mount("tmpfs", mount, "tmpfs", syscall.MS_RDONLY, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", mount, err)
		}
		h, err := host.New(host.Options{Dirs: []string{"/proc/self/cwd"}, Timeout: patient})
		if err != nil {
			return err
		}
		results, err := h.Check(context.Background(), "good", []strategy.Request{request("process", "")})
		if err != nil {
			return err
		}
		fmt.Println(results[0].Answer.Paths)
		h.Close()
	}
	return nil
}

func TestAReadOnlyFileSystem(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.Link(faulty, filepath.Join(dir, "skeg-strategy-good")))
	cmd := asRole(t, "read-only", "/tmp", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	for _, text := range []string{"PLUGIN_UNIX_SOCKET_DIR=/dev/shm/skeg-socket-", "mount an emptyDir at /tmp", "read-only file system"} {
		if !strings.Contains(string(out), text) {
			t.Errorf("want %q; the test needs user namespaces, and ended with %v:\n%s", text, err, out)
		}
	}
}

func TestATemporaryDirectoryTooLongForSocketsIsPassedOver(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 100))
	must(t, os.Mkdir(long, 0o700))
	t.Setenv("TMPDIR", long)
	_, err := start(t, patient, "good").do("good", "")
	must(t, err)
}
