package stage

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/afero"
)

func diskWith(t *testing.T, files map[string]string) afero.Fs {
	t.Helper()
	disk := afero.NewBasePathFs(afero.NewOsFs(), t.TempDir())
	tree := New(disk)
	for name, content := range files {
		tree.Create(name, []byte(content))
	}
	if _, err := tree.Commit(); err != nil {
		t.Fatal(err)
	}
	return disk
}

func contents(t *testing.T, disk afero.Fs) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := afero.Walk(disk, ".", func(name string, _ fs.FileInfo, err error) error {
		content, _ := afero.ReadFile(disk, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// fullDisk creates or truncates one file, and then fails to write it, once.
type fullDisk struct {
	afero.Fs
	name string
}

var errFull = errors.New("the disk is full")

func (d *fullDisk) OpenFile(name string, flag int, mode os.FileMode) (afero.File, error) {
	file, err := d.Fs.OpenFile(name, flag, mode)
	if err == nil && name == d.name {
		d.name = ""
		return nil, errors.Join(errFull, file.Close())
	}
	return file, err
}

func TestAFailedWritePutsEverythingBack(t *testing.T) {
	for _, failing := range []string{"a", "c/d/new", "empty", "z"} {
		disk := diskWith(t, map[string]string{"a": "old", "b/gone": "old", "empty": ""})
		before := contents(t, disk)
		tree := New(&fullDisk{disk, failing})
		for _, name := range []string{"a", "c/d/new", "empty", "z"} {
			tree.Write(name, []byte("new"))
		}
		if err := tree.Remove("b"); err != nil {
			t.Fatal(err)
		}
		if _, err := tree.Commit(); !errors.Is(err, errFull) {
			t.Fatalf("got %v", err)
		}
		if diff := cmp.Diff(before, contents(t, disk)); diff != "" {
			t.Errorf("after failing on %s:\n%s", failing, diff)
		}
	}
}

func TestCreateNamesEveryFileInItsWay(t *testing.T) {
	tree := New(diskWith(t, map[string]string{"a": "mine", "b": "mine", "same": "new"}))
	for _, name := range []string{"a", "b", "c", "same"} {
		tree.Create(name, []byte("new"))
	}
	if _, err := tree.Commit(); err == nil || !strings.Contains(err.Error(), "overwrite a, b:") {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsWrittenOutside(t *testing.T) {
	tree := New(afero.NewMemMapFs())
	tree.Write("helm-charts/../../x", nil)
	if _, err := tree.Commit(); err == nil {
		t.Error("the path was accepted")
	}
}

func TestEditKeepsTheFormOfAFile(t *testing.T) {
	disk := diskWith(t, map[string]string{"windows": "\ufeffa\r\n", "utf16": "\xff\xfea\x00"})
	tree := New(disk)
	twice := func(text string) (string, error) { return text + text, nil }
	if err := tree.Edit("windows", twice); err != nil {
		t.Fatal(err)
	}
	if got, _ := tree.Read("windows"); string(got) != "\ufeffa\r\na\r\n" {
		t.Errorf("got %q", got)
	}
	if err := tree.Edit("utf16", twice); err == nil || !strings.Contains(err.Error(), "utf16 is not UTF-8") {
		t.Errorf("got %v", err)
	}
}
