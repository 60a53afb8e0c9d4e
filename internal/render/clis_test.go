package render_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// cli is one version of Helm's command line. It is given no chart that has dependencies or remote schemas, which it would fetch.
type cli struct {
	path string
	// helm is the setting under which Skeg is to render as it does.
	helm int
}

func clis(t *testing.T) []cli {
	t.Helper()
	programs, err := controlplane.Find(t.Context())
	harness.Must(t, err)
	return []cli{{programs.Helm, 0}, {harness.Tool(t, "helm"), 4}}
}

// both returns the manifest of the chart in a directory as the CLI renders it, and as Skeg does. A failure gives "fails".
func (c cli) both(t *testing.T, dir string, values map[string]any) (theirs, ours string) {
	t.Helper()
	text, err := yaml.Marshal(values)
	harness.Must(t, err)
	command := exec.CommandContext(t.Context(), c.path, "template", "r", dir, "--namespace=ns", "--kube-version=1.37.0", "--no-hooks", "--values=-")
	command.Stdin = bytes.NewReader(text)
	command.Env = []string{"HOME=" + t.TempDir()}
	output, err := command.Output()
	theirs = strings.TrimSpace(string(output))
	if err != nil {
		theirs = "fails"
	}

	loaded, err := recipe.LoadChart(dir, helmversion.Of(c.helm))
	harness.Must(t, err)
	request := render.Request{Recipe: recipe.New(loaded, "top", recipe.Settings{Helm: c.helm}), Inputs: render.PreviewInputs(values, "r", "ns", nil)}
	result, err := newRenderer(t, render.Limits{}).Render(t.Context(), request)
	if err != nil {
		return theirs, "fails"
	}
	return theirs, strings.TrimSpace(result.Output.Manifest)
}

func chartDir(t *testing.T, all files) string {
	t.Helper()
	all["Chart.yaml"] = render.ChartYAML("top")
	return harness.WriteFiles(t, t.TempDir(), all)
}

var showsValues = configMap("values", "all: {{ toJson .Values | quote }}")

func TestEachVersionRendersAsItsCLI(t *testing.T) {
	showing := func(expression string) files {
		return files{"templates/a.yaml": configMap("a", "shown: {{ "+expression+" | quote }}")}
	}
	const webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w}}"
	for difference, all := range map[string]files{
		"the version":                   showing("trunc 2 .Capabilities.HelmVersion.Version"),
		"a new function":                showing("mustToYaml 1"),
		"the keys of .Chart":            showing("toJson .Chart"),
		"an unknown field of .Chart":    showing(".Chart.name"),
		"the type of .Values":           showing("typeOf .Values"),
		"a null default":                {"values.yaml": "a: null\nb: {c: null}", "templates/a.yaml": showsValues},
		"a second document of defaults": {"values.yaml": "a: 1\n---\nb: 2\n", "templates/a.yaml": showsValues},
		"blank lines at an end":         {"templates/a.yaml": configMap("a", "text: |+\n    line\n\n"), "templates/b.yaml": configMap("b", "{}")},
		"the order of webhooks":         {"templates/a.yaml": webhook, "templates/b.yaml": "{apiVersion: a.example.com/v1, kind: Alert, metadata: {name: a}}"},
	} {
		t.Run(difference, func(t *testing.T) {
			dir := chartDir(t, all)
			var renders []string
			for _, c := range clis(t) {
				theirs, ours := c.both(t, dir, nil)
				if diff := cmp.Diff(theirs, ours); diff != "" {
					t.Errorf("with helm: %d, from the CLI to Skeg:\n%s", c.helm, diff)
				}
				renders = append(renders, ours)
			}
			if renders[0] == renders[1] {
				t.Errorf("the versions do not differ: %s", renders[0])
			}
		})
	}
}

func TestNullsAreMergedAsByHelmOperatorsHelm(t *testing.T) {
	three := clis(t)[0]
	var tree func(depth int) *rapid.Generator[any]
	tree = func(depth int) *rapid.Generator[any] {
		leaf := rapid.SampledFrom([]any{nil, nil, "text"})
		if depth == 0 {
			return leaf
		}
		return rapid.OneOf(leaf, rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), tree(depth-1), 1, 2).AsAny())
	}
	// Each key is a case of its own, so that one run of the CLI judges them all.
	defaults, values := map[string]any{}, map[string]any{}
	for seed := range 500 {
		key := fmt.Sprint("case", seed)
		defaults[key], values[key] = tree(3).Example(2*seed), tree(3).Example(2*seed+1)
	}
	text, err := yaml.Marshal(defaults)
	harness.Must(t, err)
	theirs, ours := three.both(t, chartDir(t, files{"values.yaml": string(text), "templates/a.yaml": showsValues}), values)
	if diff := cmp.Diff(theirs, ours); diff != "" || ours == "fails" {
		t.Errorf("from the CLI to Skeg:\n%s", diff)
	}
}

func TestAFailureUnderHelm3SaysIfHelm4WouldDo(t *testing.T) {
	for template, isHinted := range map[string]bool{`{{ mustToYaml 1 }}`: true, `{{ required "no b" .Values.b }}`: true, `{{ required "no c" .Values.c }}`: false} {
		r := render.RecipeOf(t, files{"values.yaml": "a: 1\n---\nb: 2\n", "templates/a.yaml": configMap("a", "a: '"+template+"'")})
		if _, err := render.NewPreview(t.Context(), r, nil, "r", "ns"); err == nil || strings.Contains(err.Error(), "helm: 4") != isHinted {
			t.Errorf("%s: got %v", template, err)
		}
	}
}
