package skeg_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const internalPrefix = "github.com/skeg-operator/skeg/internal/"

// layers returns the layer of each package in the table of docs/architecture.md.
func layers(t *testing.T) map[string]int {
	t.Helper()
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]int{}
	for _, row := range regexp.MustCompile("(?m)^\\| (\\d+) \\| `(\\w+)` \\|").FindAllStringSubmatch(string(page), -1) {
		found[row[2]], _ = strconv.Atoi(row[1])
	}
	return found
}

// packageOf returns the first directory of a path below internal/.
func packageOf(path string) string {
	name, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return name
}

func TestEachPackageImportsOnlyFromLowerLayers(t *testing.T) {
	layerOf := layers(t)
	err := fs.WalkDir(os.DirFS("internal"), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata/") {
			return err
		}
		from := packageOf(path)
		if layerOf[from] == 0 {
			t.Errorf("docs/architecture.md has no row for the package %s", from)
			return fs.SkipDir
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("internal", path), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, isInternal := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), internalPrefix)
			if to := packageOf(imported); isInternal && to != from && layerOf[to] >= layerOf[from] {
				t.Errorf("internal/%s, in layer %d, imports %s from layer %d", path, layerOf[from], to, layerOf[to])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheOperatorLinksOnlyThePartsOfHelmThatRender(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./cmd/skeg").Output()
	if err != nil || !strings.Contains(string(linked), "helm.sh/helm/v4/pkg/engine") {
		t.Fatalf("listing the packages: %v", err)
	}
	unwanted := regexp.MustCompile(`helm/v\d/pkg/(action|registry|storage|kube)\b|helm-operator-plugins|lib/pq|sqlx|oras-go`)
	if found := unwanted.FindAllString(string(linked), -1); found != nil {
		t.Errorf("cmd/skeg links %q", found)
	}
}
