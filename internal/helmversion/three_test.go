package helmversion

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	helm3 "helm.sh/helm/v3/pkg/engine"
	"pgregory.net/rapid"
	"sigs.k8s.io/randfill"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/test/property"
)

// prepare loads a chart named top anew, since a render may change it.
func prepare(t *testing.T, files map[string]string) (*chart.Chart, chartutil.Values) {
	t.Helper()
	buffered := []*loader.BufferedFile{{Name: "Chart.yaml", Data: []byte(chartYAML("top") + files["Chart.yaml"])}}
	for name, text := range files {
		if name != "Chart.yaml" {
			buffered = append(buffered, &loader.BufferedFile{Name: name, Data: []byte(text)})
		}
	}
	c, err := loader.LoadFiles(buffered)
	if err != nil {
		t.Fatal(err)
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, chartutil.Values{}); err != nil {
		t.Fatal(err)
	}
	top, err := chartutil.ToRenderValues(c, nil, chartutil.ReleaseOptions{Name: "r", Namespace: "ns"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c, top
}

func chartYAML(name string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n"
}

func executeThree(c *chart.Chart, top chartutil.Values) (map[string]string, error) {
	values, _ := top["Values"].(chartutil.Values)
	return Three.Execute(c, Context{Values: values, Release: jsonvalue.Map(top["Release"]), Capabilities: top["Capabilities"]})
}

func only(template string) map[string]string {
	return map[string]string{"templates/a.yaml": template}
}

func TestTheEngineRendersAsHelm3(t *testing.T) {
	const everything = `{{ toYaml .Chart }} {{ toJson .Values }} {{ typeOf .Values }} {{ .Template }} {{ keys . | sortAlpha }}`
	for name, files := range map[string]map[string]string{
		"no templates": {},
		"the chart": {
			"Chart.yaml":       "appVersion: '2'\nmaintainers: [{name: m}]\nannotations: {a: b}\nkeywords: [k]\n",
			"templates/a.yaml": everything + `{{ toJson .Chart }} {{ .Chart.IsRoot }} {{ (first .Chart.Maintainers).Name }} {{ .Chart.Annotations.none | quote }}`,
		},
		"types": only(`{{ range list . .Chart .Values .Files .Release .Template .Subcharts .Capabilities nil 1 }}
			{{ typeOf . }} {{ kindOf . }} {{ typeIs "chartutil.Values" . }} {{ typeIsLike "chartutil.Capabilities" . }}{{ end }}`),
		"methods of values": {
			"values.yaml":      "a: {b: {c: 1000000}}",
			"templates/a.yaml": `{{ .Values.AsMap }} {{ .Values.YAML }} {{ .Values.Table "a.b" }} {{ .Values.PathValue "a.b.c" }} {{ .Values.none }}`,
		},
		"subcharts and globals": {
			"values.yaml":                                 "global: {g: 1}\nmid: {low: {x: top}}",
			"templates/a.yaml":                            `{{ toYaml .Subcharts.mid.Subcharts.low.Chart }} {{ .Subcharts.mid.Values }} {{ .Subcharts.mid.Template }}`,
			"charts/mid/Chart.yaml":                       chartYAML("mid"),
			"charts/mid/templates/a.yaml":                 everything,
			"charts/mid/charts/low/Chart.yaml":            chartYAML("low"),
			"charts/mid/charts/low/values.yaml":           "x: low\nz: low",
			"charts/mid/charts/low/templates/x/y/z/a.yml": everything,
		},
		"aliases and conditions": {
			"Chart.yaml":                 "dependencies:\n- {name: db, version: 1.0.0, alias: one}\n- {name: db, version: 1.0.0, alias: two}\n- {name: db, version: 1.0.0, alias: out, condition: out.enabled}\n",
			"values.yaml":                "one: {x: 1}\nout: {enabled: false}",
			"templates/a.yaml":           everything,
			"charts/db/Chart.yaml":       chartYAML("db"),
			"charts/db/templates/a.yaml": everything,
		},
		"two subcharts of one name": {
			"charts/a/Chart.yaml":       chartYAML("db"),
			"charts/a/templates/a.yaml": everything,
			"charts/b/Chart.yaml":       chartYAML("db"),
			"charts/b/templates/b.yaml": everything,
		},
		"a subchart with a dot in its name": {
			"charts/a/Chart.yaml":       chartYAML("a.b"),
			"charts/a/values.yaml":      "x: 1",
			"charts/a/templates/a.yaml": everything,
		},
		"a library": {
			"templates/a.yaml":            `{{ include "lib" . }} {{ include "lib" .Subcharts.lib }}`,
			"charts/lib/Chart.yaml":       chartYAML("lib") + "type: library",
			"charts/lib/templates/_l.tpl": `{{ define "lib" }}` + everything + `{{ end }}`,
			"charts/lib/templates/a.yaml": "{{ never parsed",
		},
		"a value that a subchart sets": {
			"templates/a.yaml":           `{{ .Values.db.x }}`,
			"charts/db/Chart.yaml":       chartYAML("db"),
			"charts/db/templates/a.yaml": `{{ $_ := set .Values "x" "set" }}`,
		},
		"tpl": {
			"values.yaml":      `t: '{{ define "in" }}{{ .Chart.Name }}{{ end }}{{ include "in" . }} {{ tpl "{{ toYaml .Chart }}" . }}'`,
			"templates/a.yaml": `{{ tpl .Values.t . }} {{ tpl .Values.t (deepCopy .) }} {{ tpl .Values.t (merge (dict) .) }}`,
		},
		"files": {
			"conf/a.txt":       "one\ntwo\n",
			"conf/b.txt":       "",
			"templates/a.yaml": `{{ .Files.Get "conf/a.txt" }} {{ .Files.Lines "conf/a.txt" }} {{ (.Files.Glob "conf/*").AsSecrets }} {{ toJson .Files }}`,
		},
		"functions": only(`{{ $d := dict "a" (list 1 "b") }}{{ mustToJson $d }} {{ toToml $d }} {{ toYamlPretty $d }} {{ fromYaml ":" }}
			{{ lookup "v1" "Secret" "a" "b" }} {{ getHostByName "a.invalid" }} {{ duration "90" }}`),
	} {
		t.Run(name, func(t *testing.T) {
			want, err := helm3.Render(prepare(t, files))
			if err != nil {
				t.Fatal(err)
			}
			got, err := executeThree(prepare(t, files))
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("got %v and a difference from Helm 3:\n%s", err, diff)
			}
		})
	}
}

func TestTheEngineFailsAsHelm3(t *testing.T) {
	for name, template := range map[string]string{
		"a parse error":          `{{ if }}`,
		"an unknown function":    `{{ env "HOME" }}`,
		"a nil pointer":          "\n{{ .Values.a.b }}",
		"an unknown field":       `{{ .Chart.name }}`,
		"a wrong type":           `{{ upper 1 }}`,
		"a function's error":     `{{ mustToJson (float64 "NaN") }}`,
		"required":               `{{ required "set a" .Values.a }}`,
		"fail, on several lines": `{{ fail "one\n  two" }}`,
		"in an include":          `{{ define "in" }}{{ .Values.a.b }}{{ end }}{{ include "in" . }}`,
		"an unknown include":     `{{ include "none" . }}`,
		"an unknown template":    `{{ template "none" . }}`,
		"in tpl":                 `{{ tpl "{{ .Values.a.b }}" . }}`,
	} {
		t.Run(name, func(t *testing.T) {
			_, want := helm3.Render(prepare(t, only(template)))
			_, got := executeThree(prepare(t, only(template)))
			if want == nil || fmt.Sprint(got) != want.Error() {
				t.Errorf("got  %v\nwant %v", got, want)
			}
		})
	}
}

func TestFunctionsOfHelm4Fail(t *testing.T) {
	for _, name := range onlyInHelm4 {
		files := only("{{ " + name + " 1 }}")
		if _, err := helm3.Render(prepare(t, files)); err == nil {
			t.Errorf("Helm 3 has %s", name)
		}
		_, err := executeThree(prepare(t, files))
		if message := fmt.Sprint(err); !strings.Contains(message, "top/templates/a.yaml:1") || !strings.Contains(message, name+`" is only in Helm 4`) {
			t.Errorf("got %s", message)
		}
	}
}

func TestAChartIsTheSameAfterAConversionAndBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var original chart.Chart
		randfill.NewWithSeed(rapid.Int64().Draw(t, "seed")).NilChance(0).Funcs(
			func(values *map[string]any, _ randfill.Continue) { *values = map[string]any{"a": 1} },
			func(imports *[]any, _ randfill.Continue) { *imports = []any{"a"} },
		).Fill(&original)
		if back := fromFour(toFour(&original)); !reflect.DeepEqual(back, &original) {
			t.Fatalf("got %+v, want %+v", back.Metadata, original.Metadata)
		}
	})
}
