package recipe_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/recipe"
)

func TestAReferenceResolvesOnlyAmongTheChartsFiles(t *testing.T) {
	const number = `{"type": "number", "$defs": {"size": {"type": "number"}}}`
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	outside := filepath.Join(t.TempDir(), "outside.json")
	must(t, os.WriteFile(outside, []byte(number), 0o600))
	for reference, resolves := range map[string]bool{
		"#/$defs/own": true, "schemas/size.json": true, "./schemas/size.json#/$defs/size": true, "file://./helm-charts/tiny/schemas/size.json": true,
		server.URL + "/size.json": false, server.URL + "/all.json#/$defs/size": false, "file://" + outside: false, "schemas/missing.json": false,
	} {
		c, err := recipe.LoadChart(chartDir(t, map[string]string{
			"values.schema.json": `{"$defs": {"own": {"type": "number"}}, "properties": {"size": {"$ref": "` + reference + `"}}}`, "schemas/size.json": number,
		}), helmversion.Three)
		must(t, err)
		schemas := recipe.NewSchemas(c, "tiny")
		must(t, schemas.Validate(c, map[string]any{"size": 1}))
		if err := schemas.Validate(c, map[string]any{"size": "large"}); (err != nil) != resolves || (len(schemas.Unresolved()) == 0) != resolves {
			t.Errorf("%s: got %v, with %q unresolved", reference, err, schemas.Unresolved())
		}
	}
}

func TestAChartThatCannotBeLoadedIsAProblemOfItsWatch(t *testing.T) {
	file := filepath.Join(t.TempDir(), "watches.yaml")
	must(t, os.WriteFile(file, []byte("- group: a.io\n  version: v1\n  kind: A\n  chart: "+t.TempDir()), 0o600))
	if _, _, err := recipe.Load(config.Input{Path: file}); err == nil || !strings.Contains(err.Error(), "watches.yaml:4:") || !strings.Contains(err.Error(), "Chart.yaml") {
		t.Errorf("got %v", err)
	}
}
