package recipe_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/recipe"
)

const chartYAML = "apiVersion: v2\nname: tiny\nversion: 1.0.0\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func chartDir(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	files["Chart.yaml"] = chartYAML + files["Chart.yaml"]
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func chartArchive(t *testing.T, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipper)
	files["Chart.yaml"] = chartYAML
	for name, content := range files {
		must(t, archive.WriteHeader(&tar.Header{Name: "tiny/" + name, Size: int64(len(content)), Mode: 0o600}))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zipper.Close())
	return packed.String()
}

func TestLoadReadsAnArchive(t *testing.T) {
	dir := chartDir(t, map[string]string{"tiny.tgz": chartArchive(t, map[string]string{"values.yaml": "a: b"})})
	loaded, err := recipe.LoadChart(filepath.Join(dir, "tiny.tgz"), helmversion.Three)
	must(t, err)
	if loaded.Name() != "tiny" || loaded.Values["a"] != "b" {
		t.Errorf("loaded %q with values %v", loaded.Name(), loaded.Values)
	}
}

func TestLoadRefuses(t *testing.T) {
	large := chartArchive(t, map[string]string{"blob": strings.Repeat("0", 4<<20)})
	manyLarge, manyFiles := map[string]string{}, map[string]string{}
	for i := range recipe.MaxBytes>>22 + 1 {
		manyLarge[fmt.Sprintf("charts/%d.tgz", i)] = large
	}
	for i := range recipe.MaxFiles {
		manyFiles[fmt.Sprint(i)] = ""
	}
	nested := chartArchive(t, map[string]string{})
	for range recipe.MaxNestedArchives {
		nested = chartArchive(t, map[string]string{"charts/inner.tgz": nested})
	}
	loop := chartDir(t, map[string]string{})
	must(t, os.Symlink(".", filepath.Join(loop, "self")))

	for name, test := range map[string]struct{ path, want string }{
		"subcharts that are too large only together": {chartDir(t, manyLarge), "limit of 100 MiB"},
		"too many files":               {chartDir(t, map[string]string{"charts/a.tgz": chartArchive(t, manyFiles)}), "limit of 20000"},
		"archives within archives":     {chartDir(t, map[string]string{"charts/a.tgz": nested}), "limit of 10"},
		"a loop of links":              {loop, "symbolic links"},
		"a directory that is no chart": {t.TempDir(), "Chart.yaml"},
		"a damaged archive":            {chartDir(t, map[string]string{"charts/a.tgz": large[:100]}), "unexpected EOF"},
	} {
		if _, err := recipe.LoadChart(test.path, helmversion.Three); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, test.want)
		}
	}
}

func TestIgnoredFilesDoNotCount(t *testing.T) {
	dir := chartDir(t, map[string]string{".helmignore": "dump/\n", "dump/core": ""})
	must(t, os.Truncate(filepath.Join(dir, "dump/core"), 2*recipe.MaxBytes))
	_, err := recipe.LoadChart(dir, helmversion.Three)
	must(t, err)
}
