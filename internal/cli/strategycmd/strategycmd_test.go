package strategycmd_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/cli/strategycmd"
	"github.com/skeg-operator/skeg/internal/version"
)

// run returns what the command printed, followed by its error.
func run(t *testing.T, args ...string) (string, bool) {
	var out bytes.Buffer
	command := strategycmd.New()
	command.SetArgs(args)
	command.SetOut(&out)
	command.SetErr(io.Discard)
	command.SilenceUsage = true
	err := command.ExecuteContext(t.Context())
	if err != nil {
		out.WriteString(err.Error())
	}
	return out.String(), err == nil
}

func expect(t *testing.T, success bool, args []string, patterns ...string) {
	t.Helper()
	out, ok := run(t, args...)
	if ok != success {
		t.Errorf("%q: success is %v:\n%s", args, ok, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out) {
			t.Errorf("%q: nothing matches %q in:\n%s", args, pattern, out)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func goIn(t *testing.T, dir string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go %q: %v\n%s", args, err, out)
	}
}

func clone(t *testing.T) string {
	dir, err := filepath.Abs("../../..")
	must(t, err)
	return dir
}

func TestAnInitialisedModuleWorks(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "it's new")
	expect(t, true, []string{"init", "mine", "--dir", dir, "--replace", clone(t)}, `cd -- '.*it'\\''s new'`)
	goIn(t, dir, "test")
	goIn(t, dir, "build")
	expect(t, true, []string{"test", filepath.Join(dir, "skeg-strategy-mine"), "--timeout=2m", "--options", "leave: [/spec/replicas]", "--cases", filepath.Join(dir, "testdata")},
		"ok +handshake", "finds drift in 12 of 13", "ok +determinism", "ok +large objects", "ok +case edited")
	expect(t, false, []string{"test", filepath.Join(dir, "skeg-strategy-mine"), "--options", "leaves: []"}, `FAIL +description\n.*unknown option "leaves"`, "failed 1 of")
	if text := read(t, dir, "Dockerfile"); !strings.Contains(text, version.Image()) || !strings.Contains(text, "skeg-strategy-mine /usr/local/bin/") {
		t.Errorf("got the Dockerfile:\n%s", text)
	}
}

func TestInitWithoutACloneRequiresTheRelease(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, true, []string{"init", "skeg-strategy-mine", "--replace=", "--module", "example.org/x"}, "cd skeg-strategy-mine\n +go mod tidy")
	if text := read(t, "skeg-strategy-mine", "go.mod"); strings.Contains(text, "replace") || !strings.Contains(text, "module example.org/x\n") || !strings.Contains(text, "skeg "+version.Version()) {
		t.Errorf("got the go.mod:\n%s", text)
	}
}

func TestInitLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("mine"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("mine"), 0o600))
	for pattern, args := range map[string][]string{
		"main.go already exists": {"a"},
		"not a strategy's name":  {"../a"},
		"invalid module path":    {"a", "--module", "a\nreplace b => c"},
		"must name a clone":      {"a", "--replace", dir},
		"usage is: .* init NAME": {},
	} {
		expect(t, false, append([]string{"init", "--dir", dir}, args...), pattern)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || read(t, dir, "main.go") != "mine" {
		t.Errorf("the directory now has %v", entries)
	}
	must(t, os.Remove(filepath.Join(dir, "main.go")))
	expect(t, true, []string{"init", "a", "--dir", dir})
	if read(t, dir, "README.md") != "mine" {
		t.Error("the README was overwritten")
	}
}

func TestFaultyPrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, "skeg-strategy-"+name) }
	goIn(t, clone(t), "build", "-o", path("blind"), "./plugins/internal/faulty")
	for name, pattern := range map[string]string{
		"bad-handshake":    `^FAIL +handshake\n.*Welcome.*\n.*failed 1 of`,
		"other-version":    `FAIL +handshake\n.*version 2`,
		"any-options":      `FAIL +bad options`,
		"crash":            `FAIL +repairs settle\n.*exit status 2`,
		"panic":            `FAIL +repairs settle\n.*panicked`,
		"restless":         `FAIL +repairs settle\n.*its own repair is not in sync`,
		"endless-dry-runs": `FAIL +repairs settle\n.*more than 4`,
		"other-name":       `FAIL +repairs settle\n.*another object`,
		"fickle":           `FAIL +determinism`,
	} {
		must(t, os.Link(path("blind"), path(name)))
		expect(t, false, []string{"test", path(name), "--timeout=2m"}, pattern)
	}
	expect(t, true, []string{"test", path("blind"), "--timeout=2m"}, "finds drift in 0 of")

	must(t, os.WriteFile(path("text"), nil, 0o600))
	expect(t, false, []string{"test", path("text")}, "could not be started.*permission denied")
	expect(t, false, []string{"test", path("absent")}, "no such file")
	expect(t, false, []string{"test", dir}, "is a directory")
	expect(t, false, []string{"test", path("blind"), "--options", "[a]"}, "must be a YAML map")
	expect(t, false, []string{"test", path("blind"), "--cases", dir}, "has no cases")

	expect(t, true, []string{"list", "--strategy-dir", dir},
		"blind +"+regexp.QuoteMeta(path("blind"))+" +Misbehaves\n", "other-version .*unavailable.*version 2", "text .*not executable", "Searched: "+regexp.QuoteMeta(dir))
	expect(t, true, []string{"list"}, "No strategies found")
	expect(t, false, []string{"lst"}, "unknown command")
}
