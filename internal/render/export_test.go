package render

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/skeg-operator/skeg/internal/recipe"
)

// ChartYAML returns the least that a chart's Chart.yaml must say.
func ChartYAML(name string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n"
}

// RecipeOf returns the recipe of a chart named top. It completes the Chart.yaml among the files, or adds one.
func RecipeOf(t *testing.T, files map[string]string) *recipe.Recipe {
	t.Helper()
	files["Chart.yaml"] = ChartYAML("top") + files["Chart.yaml"]
	var buffered []*loader.BufferedFile
	for name, text := range files {
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: []byte(text)})
	}
	c, err := loader.LoadFiles(buffered)
	if err != nil {
		t.Fatal(err)
	}
	return recipe.New(c, "top", recipe.Settings{})
}
