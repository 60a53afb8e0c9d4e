// Package gomod writes the go.mod of a new module that depends on Skeg.
package gomod

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/skeg-operator/skeg/internal/version"
)

const (
	// Skeg is the path of Skeg's module.
	Skeg = "github.com/skeg-operator/skeg"

	// Flag is the name of the flag that sets [Options.Replace].
	Flag = "replace"
	// Usage is the help text of [Flag].
	Usage = "build against the clone of Skeg in this directory, through a replace directive in go.mod"

	// goVersion is the one in Skeg's own go.mod.
	goVersion = "1.26.8"
)

// Options describes the new module.
type Options struct {
	// Module is its path.
	Module string
	// Replace is a clone of Skeg to build against, in place of the published module.
	Replace string
	// Direct lists the modules, besides Skeg, that its code imports.
	Direct []string
	// Tools lists the programs that it builds without importing them.
	Tools []string
}

// Files returns go.mod, by name. Given a clone, it also takes over the clone's requirements and
// its go.sum, so that the module builds at once. Otherwise `go mod tidy` has to be run first.
func Files(options Options) (map[string][]byte, error) {
	if err := module.CheckImportPath(options.Module); err != nil {
		return nil, fmt.Errorf("invalid module path: %w", err)
	}
	files := map[string][]byte{}
	mod := &modfile.File{}
	requirements := []*modfile.Require{{Mod: module.Version{Path: Skeg, Version: version.Version()}}}
	if err := mod.AddModuleStmt(options.Module); err != nil {
		return nil, err
	}
	if err := mod.AddGoStmt(goVersion); err != nil {
		return nil, err
	}
	if options.Replace != "" {
		dir, clone, sum, err := readClone(options.Replace)
		if err != nil {
			return nil, fmt.Errorf("--%s must name a clone of Skeg: %w", Flag, err)
		}
		files["go.sum"] = sum
		for _, r := range clone.Require {
			requirements = append(requirements, &modfile.Require{Mod: r.Mod, Indirect: !slices.Contains(options.Direct, r.Mod.Path)})
		}
		if err := mod.AddGoStmt(clone.Go.Version); err != nil {
			return nil, err
		}
		if err := mod.AddReplace(Skeg, "", dir, ""); err != nil {
			return nil, err
		}
	}
	mod.SetRequireSeparateIndirect(requirements)
	for _, tool := range options.Tools {
		if err := mod.AddTool(tool); err != nil {
			return nil, err
		}
	}
	mod.Cleanup()
	files["go.mod"] = modfile.Format(mod.Syntax)
	return files, nil
}

func readClone(path string) (dir string, mod *modfile.File, sum []byte, err error) {
	dir, err = filepath.Abs(path)
	if err != nil {
		return "", nil, nil, err
	}
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return "", nil, nil, err
	}
	mod, err = modfile.Parse(name, text, nil)
	if err != nil {
		return "", nil, nil, err
	}
	if mod.Module == nil || mod.Go == nil || mod.Module.Mod.Path != Skeg {
		return "", nil, nil, fmt.Errorf("%s is not the go.mod of %s", name, Skeg)
	}
	sum, err = os.ReadFile(filepath.Join(dir, "go.sum"))
	return dir, mod, sum, err
}
