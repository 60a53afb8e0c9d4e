package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const prefix = "skeg-strategy-"

// A name may come from a chart's annotation, so it must never be able to name a path.
var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// CheckName returns an error unless name can be a strategy's.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.80q is not a strategy's name, which has up to 63 lower-case letters, digits and inner hyphens", name)
	}
	return nil
}

// Executable is a file that is named like a strategy.
type Executable struct {
	// Name is the strategy's name.
	Name string

	// Path is the file's absolute path.
	Path string

	// Problem is why the host does not use the file, or empty if it does.
	Problem string
}

// Dirs returns the directories that the host searches, in order.
func (h *Host) Dirs() []string {
	return slices.Clone(h.dirs)
}

// List returns the files that are named like strategies, by name and then in the
// order of the search. It starts nothing.
func (h *Host) List() []Executable {
	found, _ := h.list()
	return found
}

// list also returns why any image is missing.
func (h *Host) list() (found []Executable, missing error) {
	for _, dir := range h.dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name, ok := NameOf(entry.Name()); ok {
				found = append(found, Executable{Name: name, Path: filepath.Join(dir, entry.Name())})
			}
		}
	}
	if h.options.Pulled != nil {
		pulled, err := h.options.Pulled()
		found, missing = append(found, pulled...), err
	}
	used := map[string]string{}
	for i := range found {
		file := &found[i]
		if err := cmp.Or(CheckName(file.Name), checkFile(file.Path)); err != nil {
			file.Problem = err.Error()
		} else if first := used[file.Name]; first != "" {
			file.Problem = "hidden by " + first
		} else {
			used[file.Name] = file.Path
		}
	}
	slices.SortStableFunc(found, func(a, b Executable) int { return cmp.Compare(a.Name, b.Name) })
	return found, missing
}

// NameOf returns the name of the strategy that a file is named for, if it is named for one.
func NameOf(file string) (string, bool) {
	return strings.CutPrefix(strings.TrimSuffix(file, extension()), prefix)
}

// DirsFromEnv returns the directories in SKEG_STRATEGY_DIR, which is a list like PATH.
func DirsFromEnv() []string {
	return filepath.SplitList(os.Getenv("SKEG_STRATEGY_DIR"))
}

// find returns the path of a strategy's executable.
func (h *Host) find(name string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", fmt.Errorf("strategy %w: %w", ErrNotFound, err)
	}
	var names []string
	var problems strings.Builder
	files, missing := h.list()
	for _, file := range files {
		switch {
		case file.Name == name && file.Problem == "":
			return file.Path, nil
		case file.Name == name:
			fmt.Fprintf(&problems, " (%s: %s)", file.Path, file.Problem)
		case file.Problem == "":
			names = append(names, file.Name)
		}
	}
	if missing != nil {
		return "", fmt.Errorf("strategy %q is %w: %w: %w", name, ErrUnavailable, ErrNotPulled, missing)
	}
	return "", fmt.Errorf("strategy %q %w: no executable %s in %s%s; found: %s",
		name, ErrNotFound, prefix+name, strings.Join(h.dirs, ", "), &problems, cmp.Or(strings.Join(names, ", "), "none"))
}

func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case runtime.GOOS != "windows" && info.Mode()&0o111 == 0:
		return errors.New("not executable")
	}
	return nil
}

func extension() string {
	if runtime.GOOS == "windows" {
		return ".exe"
	}
	return ""
}

// searchPath returns dirs, absolute and each once, and then the running executable's.
func searchPath(dirs []string) ([]string, error) {
	if self, err := os.Executable(); err == nil {
		if target, err := filepath.EvalSymlinks(self); err == nil {
			self = target
		}
		dirs = append(slices.Clone(dirs), filepath.Dir(self))
	}
	var path []string
	for _, dir := range dirs {
		if dir == "" {
			continue // An unset variable must not put the working directory on the path.
		}
		dir, err := filepath.Abs(dir)
		if err != nil {
			return nil, fmt.Errorf("finding the strategy directories: %w", err)
		}
		if !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	return path, nil
}
