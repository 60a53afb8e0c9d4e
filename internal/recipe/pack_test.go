package recipe

import (
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/test/property"
)

func recipeWith(t rapid.TB, texts map[string]string) *Recipe {
	t.Helper()
	files := []*loader.BufferedFile{{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")}}
	for name, text := range texts {
		files = append(files, &loader.BufferedFile{Name: name, Data: []byte(text)})
	}
	c, err := loader.LoadFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	return New(c, "shop", Settings{})
}

func TestAPackedRecipeComesBackWhole(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		blob := string(rapid.SliceOf(rapid.Byte()).Draw(t, "blob"))
		r := recipeWith(t, map[string]string{"charts/part/Chart.yaml": "{apiVersion: v2, name: part, version: 1.0.0}", "charts/part/blob": blob}).With(Settings{
			Fixed: property.Map(2).Draw(t, "fixed"), Overrides: map[string]string{"a": rapid.String().Draw(t, "override")},
			Patches: []config.Patch{{Kind: "Pod", JSON: "{}"}},
		})
		packed, err := r.Pack()
		if err != nil {
			t.Fatal(err)
		}
		back, err := Unpack(r.ID, packed)
		if err != nil || back.Digest != r.Digest || string(back.Chart().Dependencies()[0].Files[0].Data) != blob {
			t.Fatalf("got %+v, %v", back, err)
		}
		if _, err := Unpack(r.With(Settings{}).ID, packed); err == nil {
			t.Fatal("it passed for another recipe")
		}
		if _, err := Unpack(r.ID, packed[:len(packed)/2]); err == nil {
			t.Fatal("half of it was enough")
		}
	})
}

func TestForgotten(t *testing.T) {
	chart := func(values, template string) map[string]string {
		return map[string]string{"values.yaml": values, "templates/a.yaml": template}
	}
	typed := chart("service: {type: ClusterIP}", "{{ .Values.service.type }}")
	for name, c := range map[string]struct {
		earlier, later map[string]string
		forgotten      bool
	}{
		"unchanged":                    {typed, typed, false},
		"dropped":                      {typed, chart("service: {port: 80}", "{{ .Values.service.port }}"), true},
		"renamed, its map read whole":  {typed, chart("service: {kind: ClusterIP}", "{{ with .Values.service }}{{ .kind }}{{ end }}"), true},
		"read, though with no default": {typed, chart("", "{{ .Values.service.type }}"), false},
		"a longer name is another":     {typed, chart("", "{{ .Values.service.typeName }}"), true},
		"under an open map":            {typed, chart("service: {}", "{{ toYaml .Values.service }}"), false},
		"it never had a default":       {chart("", "{{ .Values.service.type }}"), chart("", ""), true},
		"it was never known":           {chart("", ""), chart("", ""), false},
	} {
		got := recipeWith(t, c.later).Forgotten(recipeWith(t, c.earlier).Chart(), map[string]any{"service": map[string]any{"type": "NodePort"}})
		if slices.Equal(got, []string{"service.type"}) != c.forgotten {
			t.Errorf("%s: got %q", name, strings.Join(got, ", "))
		}
	}
}
