// Package stage collects a command's changes to a directory, and then makes all of them or none.
package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/afero"
)

// Tree is a directory with changes that are not written yet. Names are relative and use slashes.
type Tree struct {
	disk afero.Fs
	// changes holds nil for a file to remove.
	changes   map[string][]byte
	conflicts []string
}

// New returns a tree with no changes.
func New(disk afero.Fs) *Tree {
	return &Tree{disk: disk, changes: map[string][]byte{}}
}

// Read returns a file as it will be after [Tree.Commit].
func (t *Tree) Read(name string) ([]byte, error) {
	content, changed := t.changes[name]
	switch {
	case !changed:
		return afero.ReadFile(t.disk, name)
	case content == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return content, nil
}

// Exists reports whether something will be at name.
func (t *Tree) Exists(name string) bool {
	_, err := t.Read(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// List returns the files on disk under a directory, which need not exist.
func (t *Tree) List(dir string) ([]string, error) {
	var names []string
	err := afero.Walk(t.disk, dir, func(file string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			names = append(names, file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Create adds a file. If one with other content is there already, [Tree.Commit] fails.
func (t *Tree) Create(name string, content []byte) {
	if old, err := t.Read(name); err == nil && !bytes.Equal(old, content) {
		t.conflicts = append(t.conflicts, name)
	}
	t.Write(name, content)
}

// Write adds or replaces a file.
func (t *Tree) Write(name string, content []byte) {
	t.changes[name] = append([]byte{}, content...)
}

// Edit changes a text file. The function sees plain line feeds and no byte order mark; the file
// keeps what it had.
func (t *Tree) Edit(name string, edit func(text string) (string, error)) error {
	content, err := t.Read(name)
	if err != nil {
		return err
	}
	if !utf8.Valid(content) {
		return fmt.Errorf("%s is not UTF-8: save it as UTF-8 and try again", name)
	}
	const byteOrderMark = "\ufeff"
	raw, marked := strings.CutPrefix(string(content), byteOrderMark)
	before := strings.ReplaceAll(raw, "\r\n", "\n")
	after, err := edit(before)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if after == before {
		return nil
	}
	if raw != before {
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	if marked {
		after = byteOrderMark + after
	}
	t.Write(name, []byte(after))
	return nil
}

// Remove deletes a file, or every file under a directory.
func (t *Tree) Remove(name string) error {
	files, err := t.List(name)
	for _, file := range files {
		t.changes[file] = nil
	}
	return err
}

// Change is a file that [Tree.Commit] wrote or removed.
type Change struct {
	Name string
	// Before and After are nil where there was, or is, no file.
	Before, After []byte
}

// Commit writes the changes and returns those that made a difference. If it fails, it puts back
// what it had changed.
func (t *Tree) Commit() ([]Change, error) {
	if len(t.conflicts) > 0 {
		slices.Sort(t.conflicts)
		return nil, fmt.Errorf("refusing to overwrite %s: move them away, or pass --force", strings.Join(t.conflicts, ", "))
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(t.changes)) {
		if !fs.ValidPath(name) {
			return nil, fmt.Errorf("%q is not a path inside the project", name)
		}
		before, err := afero.ReadFile(t.disk, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if after := t.changes[name]; (before == nil) != (after == nil) || !bytes.Equal(before, after) {
			changes = append(changes, Change{Name: name, Before: before, After: after})
		}
	}
	var newDirs []string
	for i, change := range changes {
		err := t.makeDir(path.Dir(change.Name), &newDirs)
		if err == nil {
			err = t.put(change.Name, change.After)
		}
		if err != nil {
			return nil, errors.Join(err, t.undo(changes[:i+1], newDirs))
		}
	}
	return changes, nil
}

func (t *Tree) makeDir(dir string, made *[]string) error {
	if _, err := t.disk.Stat(dir); dir == "." || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := t.makeDir(path.Dir(dir), made); err != nil {
		return err
	}
	if err := t.disk.Mkdir(dir, 0o755); err != nil {
		return err
	}
	*made = append(*made, dir)
	return nil
}

// put writes in place, so that a file keeps its mode and a link stays a link. New files are
// readable by all, because the operator's image reads its copies of them as another user.
func (t *Tree) put(name string, content []byte) error {
	if content == nil {
		return t.disk.Remove(name)
	}
	return afero.WriteFile(t.disk, name, content, 0o644)
}

func (t *Tree) undo(changes []Change, newDirs []string) error {
	var errs []error
	for _, change := range slices.Backward(changes) {
		if now, _ := afero.ReadFile(t.disk, change.Name); (now == nil) != (change.Before == nil) || !bytes.Equal(now, change.Before) {
			errs = append(errs, t.put(change.Name, change.Before))
		}
	}
	for _, dir := range slices.Backward(newDirs) {
		errs = append(errs, t.disk.Remove(dir))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("some files could not be put back: %w", err)
	}
	return nil
}
