package gomod

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/skeg-operator/skeg/internal/version"
)

func parse(t *testing.T, options Options) *modfile.File {
	t.Helper()
	files, err := Files(options)
	if err != nil {
		t.Fatal(err)
	}
	mod, err := modfile.Parse("go.mod", files["go.mod"], nil)
	if err != nil {
		t.Fatal(err)
	}
	return mod
}

func TestWithoutACloneItRequiresThisRelease(t *testing.T) {
	mod := parse(t, Options{Module: "example.com/shop"})
	if len(mod.Require) != 1 || mod.Require[0].Mod.Version != version.Version() || len(mod.Replace) != 0 {
		t.Errorf("got\n%s", modfile.Format(mod.Syntax))
	}
	if own := parse(t, Options{Module: "example.com/shop", Replace: "../.."}); own.Go.Version != mod.Go.Version {
		t.Errorf("goVersion is %s, but Skeg's go.mod says %s", mod.Go.Version, own.Go.Version)
	}
}

func TestACloneGivesItsRequirements(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `my "clone" // of it`)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"go.mod": "module " + Skeg + "\ngo 1.30\nrequire (\na.example/a v1.0.0\nb.example/b v1.2.0\n)\n",
		"go.sum": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	mod := parse(t, Options{Module: "shop", Replace: dir, Direct: []string{"b.example/b"}})
	indirect := map[string]bool{}
	for _, r := range mod.Require {
		indirect[r.Mod.String()] = r.Indirect
	}
	if len(indirect) != 3 || !indirect["a.example/a@v1.0.0"] || indirect["b.example/b@v1.2.0"] ||
		mod.Go.Version != "1.30" || mod.Replace[0].New.Path != dir {
		t.Errorf("got\n%s", modfile.Format(mod.Syntax))
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"invalid module path":       {Module: "a b"},
		"must name a clone of Skeg": {Module: "shop", Replace: t.TempDir()},
	} {
		if _, err := Files(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
