package render_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
)

type files map[string]string

func configMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  %s\n", name, data)
}

func newRenderer(t *testing.T, limits render.Limits) *render.Renderer {
	renderer := render.New(limits)
	t.Cleanup(renderer.Close)
	return renderer
}

func objects(t *testing.T, renderer *render.Renderer, r *recipe.Recipe, in render.Inputs) []*unstructured.Unstructured {
	t.Helper()
	in.Name, in.Namespace, in.Capabilities.Version = "r", "ns", "v1.34.0"
	result, err := renderer.Render(t.Context(), render.Request{Recipe: r, Inputs: in})
	parsed, unparsable := object.Parse(result.Output.Manifest)
	if err := errors.Join(err, unparsable); err != nil {
		t.Error(err)
	}
	return parsed
}

func TestRendersAtOnceDoNotShareSubcharts(t *testing.T) {
	all := files{"Chart.yaml": "dependencies:\n"}
	sides := []string{"left", "right"}
	for _, name := range sides {
		all["Chart.yaml"] += fmt.Sprintf("- {name: %s, version: 1.0.0, condition: %[1]s.enabled}\n", name)
		dir := "charts/" + name
		all[dir+"/Chart.yaml"], all[dir+"/values.yaml"], all[dir+"/templates/all.yaml"] = render.ChartYAML(name), "enabled: false", configMap(name, "{}")
	}
	shared, renderer := render.RecipeOf(t, all), newRenderer(t, render.Limits{})
	var renders sync.WaitGroup
	for i := range 16 {
		renders.Go(func() {
			name := sides[i%2]
			got := objects(t, renderer, shared, render.Inputs{Values: map[string]any{name: map[string]any{"enabled": true}}})
			if len(got) != 1 || got[0].GetName() != name {
				t.Errorf("enabling %s rendered %v", name, got)
			}
		})
	}
	renders.Wait()
}

func TestATwinShowsWhatIsRandom(t *testing.T) {
	renderer := newRenderer(t, render.Limits{})
	for name, random := range map[string]string{
		"a password":           `{{ randAlphaNum 12 }}`,
		"a certificate":        `{{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert | nindent 4 }}`,
		"the year":             `{{ dateModify .Values.shift now | date "2006" }}`,
		"the time, in a value": `{{ tpl .Values.stamp . }}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := render.RecipeOf(t, files{"templates/all.yaml": configMap("r", "file: |\n    zone={{ .Values.zone }} {{ \"now\" }}\n    key="+random) +
				"---\n" + configMap("job-{{ randAlpha 8 | lower }}", "{}")})
			at := func(zone, shift string, later bool) []*unstructured.Unstructured {
				values := map[string]any{"zone": zone, "shift": shift, "stamp": `{{ dateModify .Values.shift now | date "Jan" }}`}
				return objects(t, renderer, r, render.Inputs{Values: values, Later: later})
			}
			// The deployed revision is from a time that neither render sees.
			deployed := at("north", "-20000h", false)
			for zone, differs := range map[string]bool{"north": false, "south": true} {
				if got := (object.Renders{First: at(zone, "0h", false), Second: at(zone, "0h", true)}).Differ(deployed); got != differs {
					t.Errorf("in the %s, got %t", zone, got)
				}
			}
		})
	}
}

func TestARunawayIsStoppedAndHarmsNoOther(t *testing.T) {
	const (
		loop   = `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`
		growth = `{{ $s := "x" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}`
	)
	sound := render.RecipeOf(t, files{"templates/all.yaml": configMap("sound", "{}")})
	for name, c := range map[string]struct {
		files   files
		timeout time.Duration
		want    string
	}{
		"a loop":                 {files{"templates/all.yaml": loop}, 3 * time.Second, "3s"},
		"a loop in notes":        {files{"templates/NOTES.txt": loop}, 3 * time.Second, "3s"},
		"growth":                 {files{"templates/all.yaml": growth}, 10 * time.Minute, "memory"},
		"one allocation":         {files{"templates/all.yaml": `{{ len (repeat 3000000000 "x") }}`}, 10 * time.Minute, "memory"},
		"a value that is itself": {files{"values.yaml": `v: "{{ tpl .Values.v . }}"`, "templates/all.yaml": "{{ tpl .Values.v . }}"}, 10 * time.Minute, "memory"},
	} {
		if c.want == "memory" && runtime.GOOS != "linux" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			renderer := newRenderer(t, render.Limits{Timeout: c.timeout, Memory: 200 << 20})
			var beside sync.WaitGroup
			defer beside.Wait()
			beside.Go(func() { objects(t, renderer, sound, render.Inputs{}) })
			_, err := renderer.Render(t.Context(), render.Request{Recipe: render.RecipeOf(t, c.files)})
			if _, stopped := errors.AsType[*render.LimitError](err); !stopped || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			objects(t, renderer, sound, render.Inputs{})
		})
	}
}

func TestTheParentAnswersLookups(t *testing.T) {
	r := render.RecipeOf(t, files{"templates/all.yaml": configMap("c", `found: {{ (lookup "v1" "Secret" "ns" "key").type }}`)})
	result, err := newRenderer(t, render.Limits{}).Render(t.Context(), render.Request{Recipe: r, Lookup: func(_ context.Context, path string) ([]byte, error) {
		return []byte(map[string]string{
			"/api/v1":                           `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [{"name": "secrets", "kind": "Secret", "namespaced": true}]}`,
			"/api/v1/namespaces/ns/secrets/key": `{"apiVersion": "v1", "kind": "Secret", "type": "Opaque"}`,
		}[path]), nil
	}})
	if err != nil || !strings.Contains(result.Output.Manifest, "found: Opaque") {
		t.Errorf("got %v and %s", err, result.Output.Manifest)
	}
}

func TestAReplayRendersTheValuesInUse(t *testing.T) {
	const inUse = "\xff\x00 is not UTF-8 \xc3"
	r := render.RecipeOf(t, files{"templates/NOTES.txt": `{{ randAlphaNum 16 | b64enc }} {{ uuidv4 }}`})
	renderer := newRenderer(t, render.Limits{})
	first, err := renderer.Render(t.Context(), render.Request{Recipe: r})
	if err != nil || len(first.Draws.Calls) != 2 {
		t.Fatalf("got %v and %v", err, first.Draws)
	}
	password, id := first.Draws.Calls[0].Value, first.Draws.Calls[1].Value

	replay := &generated.Replay{Draws: first.Draws, Swaps: map[string]string{password: inUse}}
	second, err := renderer.Render(t.Context(), render.Request{Recipe: r, Inputs: render.Inputs{Replay: replay}})
	encoded := base64.StdEncoding.EncodeToString([]byte(inUse))
	if want := encoded + " " + id; err != nil || second.Output.Notes != want {
		t.Errorf("got %v and %q, want %q", err, second.Output.Notes, want)
	}
	want := generated.Draws{Seed: first.Draws.Seed, Calls: []generated.Draw{
		{Call: "randAlphaNum 16", Value: inUse, Conversions: []generated.Conversion{{From: inUse, To: encoded}}},
		{Call: "uuidv4", Value: id},
	}}
	if diff := cmp.Diff(want, second.Draws); diff != "" {
		t.Errorf("the draws differ:\n%s", diff)
	}

	// The same process renders again, and must have forgotten the replay.
	third, err := renderer.Render(t.Context(), render.Request{Recipe: r})
	if err != nil || strings.Contains(third.Output.Notes, id) {
		t.Errorf("with no replay, got %v and %q", err, third.Output.Notes)
	}
}

func TestPreview(t *testing.T) {
	r := render.RecipeOf(t, files{
		"Chart.yaml":  "kubeVersion: '>=1.30'\n",
		"values.yaml": "level: info",
		"templates/all.yaml": `{{ $_ := set .Values.nested "touched" true }}
apiVersion: v1
kind: ConfigMap
data: {{ .Release.Namespace }}/{{ .Release.Name }} {{ .Values.level }} {{ lookup "v1" "Secret" "a" "b" | len }}
apis: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }} {{ .Capabilities.APIVersions.Has "extra.io/v1" }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
`,
	})
	nested := map[string]any{}
	preview, err := render.NewPreview(t.Context(), r, map[string]any{"nested": nested}, "one", "shop", "extra.io/v1")
	if err != nil {
		t.Fatal(err)
	}
	if got := preview.Objects[0].Object; got["data"] != "shop/one info 0" || got["apis"] != "true false true" || len(preview.Hooks) != 1 {
		t.Errorf("rendered %d hooks and %v", len(preview.Hooks), got)
	}
	if len(nested) > 0 {
		t.Errorf("the render changed the caller's values: %v", nested)
	}
}
