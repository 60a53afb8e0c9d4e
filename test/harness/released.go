package harness

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/skeg-operator/skeg/test/controlplane"
)

// releases has the commit of each earlier release of Skeg.
var releases = map[string]string{
	"v0.1.0": "c0a264337c5b8644c2c5043b086e13e8373ddac4",
	"v0.2.0": "111296bb7589c159b8cbb31d0a6ad06ff5e2a862",
}

// CommitOf returns the commit of an earlier release.
func CommitOf(version string) string {
	return releases[version]
}

// Released is a directory that holds skeg and the built-in strategies of an earlier release. They are built once on a
// machine, from the checkout's history, with that release's go.mod and the flags that let them share compiled packages.
func Released(t T, version string) string {
	t.Helper()
	top := Root(t)
	dir, err := controlplane.WithCache("released-"+releases[version], func(dir string) error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		// The directory appears only once it is complete.
		source := dir + ".source"
		defer os.RemoveAll(source)
		if err := os.MkdirAll(source, 0o755); err != nil {
			return err
		}
		for _, args := range [][]string{
			{"git", "-C", top, "archive", "--output=" + filepath.Join(source, "source.tar"), releases[version]},
			{"tar", "-xf", "source.tar"},
			{"go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/", "./cmd/skeg", "./cmd/skeg-strategy-..."},
		} {
			cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
			cmd.Dir, cmd.Env = source, append(os.Environ(), "CGO_ENABLED=0")
			if _, err := output(cmd); err != nil {
				return err
			}
		}
		return os.Rename(filepath.Join(source, "bin"), dir)
	})
	if err != nil {
		t.Fatalf("building Skeg %s, which needs a clone with its whole history: %v", version, err)
	}
	return dir
}
