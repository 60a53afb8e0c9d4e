package strategycmd

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"

	"github.com/skeg-operator/skeg/internal/gomod"
)

// findClone returns the clone of Skeg that this program was built from, if it can
// still be found. Such a build may be of a version that no one has published.
func findClone() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		return "" // `go install` fetched a published version.
	}
	// A build with -trimpath does not know its source, but may lie in the clone's bin.
	_, source, _, _ := runtime.Caller(0)
	self, _ := os.Executable()
	for _, path := range []string{source, self} {
		for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
			if text, err := os.ReadFile(filepath.Join(path, "go.mod")); err == nil && modfile.ModulePath(text) == gomod.Skeg {
				return path
			}
		}
	}
	return ""
}
