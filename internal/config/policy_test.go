package config

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/spelling"
)

func rendered(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	var content map[string]any
	if err := kubeyaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: content}
}

func web(t testing.TB, annotations string) *unstructured.Unstructured {
	t.Helper()
	return rendered(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a-web, namespace: shop, labels: {app: web}, annotations: {"+annotations+"}}}")
}

func driftOf(t testing.TB, section string) Drift {
	t.Helper()
	return mustRead(t, with("drift: {"+section+"}"))[0].Drift
}

func TestPrecedence(t *testing.T) {
	for _, test := range []struct{ name, drift, annotations, want, fault string }{
		{"defaults", "", "", "{semantic map[] correct false []}", ""},
		{"the section's own settings", "strategy: a, options: {k: 1}, mode: warn, onImmutable: recreate", "", "{a map[k:1] warn true []}", ""},
		{"the chart beats the section", "strategy: a", "skeg.dev/strategy: specHash, skeg.dev/on-immutable: Recreate", "{spec-hash map[] correct true []}", ""},
		{"the chart lowers the mode", "", "skeg.dev/mode: warn", "{semantic map[] warn false []}", ""},
		{"the chart cannot raise the mode", "mode: warn", "skeg.dev/mode: correct", "{semantic map[] warn false []}", ""},
		{"a bare off in the chart", "", "skeg.dev/mode: off", "{semantic map[] disabled false []}", ""},
		{"an empty annotation is absent", "strategy: a", "skeg.dev/strategy: '', skeg.dev/mode: ~", "{a map[] correct false []}", ""},
		{"a rule beats the chart", "rules: [{strategy: b, mode: correct}]", "skeg.dev/strategy: a, skeg.dev/mode: warn", "{b map[] correct false []}", ""},
		{"later rules win key by key", "rules: [{strategy: a, mode: warn}, {strategy: b}]", "", "{b map[] warn false []}", ""},
		{"options do not pass to another strategy", "options: {k: 1}", "skeg.dev/strategy: a", "{a map[] correct false []}", ""},
		{"options stay with their strategy", "strategy: a, options: {k: 1}, rules: [{strategy: a}]", "skeg.dev/strategy: b", "{a map[k:1] correct false []}", ""},
		{"options are replaced whole", "rules: [{strategy: a, options: {k: 1}}, {options: {l: 2}}]", "", "{a map[l:2] correct false []}", ""},
		{"ignores add up", "ignore: [/a], rules: [{ignore: [{path: /d, manager: m}]}]", `skeg.dev/ignore: "/b\r\n\n # why\n /c\n"`, "{semantic map[] correct false [{/a } {/b } {/c } {/d m}]}", ""},
		{"a bad annotation spares the rest", "", "skeg.dev/mode: wran, skeg.dev/strategy: a", "{a map[] correct false []}", `annotation skeg.dev/mode: unknown mode "wran"`},
		{"a bad path spares the other paths", "", `skeg.dev/ignore: "a.b\n/c"`, "{semantic map[] correct false [{/c }]}", "write /a/b"},
		{"paths folded onto one line", "", `skeg.dev/ignore: "/a /b"`, "{semantic map[] correct false []}", "one a line"},
	} {
		policy, err := driftOf(t, test.drift).Resolve(web(t, test.annotations))
		if got := fmt.Sprintf("{%s %v %s %t %v}", policy.Strategy, policy.Options, policy.Mode, policy.Recreate, policy.Ignore); got != test.want || (err == nil) != (test.fault == "") || !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Errorf("%s: got %s, %v; want %s, %s", test.name, got, err, test.want, test.fault)
		}
	}
}

func TestMatch(t *testing.T) {
	deployment, namespace := web(t, ""), rendered(t, "{apiVersion: v1, kind: Namespace, metadata: {name: 'no'}}")
	for match, want := range map[string][2]bool{
		"":                            {true, true},
		"kind: DEPLOYMENT":            {true, false},
		"kind: Deploy":                {false, false},
		"kind: '*space'":              {false, true},
		"group: apps, name: '?-w*'":   {true, false},
		"group: apps, name: '*-db'":   {false, false},
		"name: A-WEB":                 {false, false},
		"name: no":                    {false, true},
		"group: ''":                   {false, true},
		"group: core":                 {false, true},
		"namespace: 's[a-h]op'":       {true, false},
		"namespace: ''":               {false, true},
		"selector: {app: web}":        {true, false},
		"selector: {matchLabels: {}}": {true, true},
		"selector: {matchExpressions: [{key: app, operator: DoesNotExist}]}": {false, true},
	} {
		rule := driftOf(t, "rules: [{match: {"+match+"}}]").Rules[0]
		if got := [2]bool{rule.Match.Matches(deployment), rule.Match.Matches(namespace)}; got != want {
			t.Errorf("{%s} matches %v, want %v", match, got, want)
		}
	}
}

func TestAnAnnotationNeverRaisesTheMode(t *testing.T) {
	mode := rapid.SampledFrom([]Mode{Disabled, Warn, Correct})
	rapid.Check(t, func(r *rapid.T) {
		section := "mode: " + mode.Draw(r, "section").String() + ", rules: ["
		for _, ruled := range rapid.SliceOfN(mode, 0, 3).Draw(r, "rules") {
			section += fmt.Sprintf("{match: {kind: %s}, mode: %s},", rapid.SampledFrom([]string{"Deployment", "Pod"}).Draw(r, "kind"), ruled)
		}
		drift := driftOf(t, section+"]")
		plain, _ := drift.Resolve(web(t, ""))
		annotated, _ := drift.Resolve(web(t, "skeg.dev/mode: "+mode.Draw(r, "annotation").String()))
		if annotated.Mode > plain.Mode {
			r.Fatalf("the annotation raised %s to %s", plain.Mode, annotated.Mode)
		}
	})
}

func TestAKeyWithOneSlipIsNamed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom([]shape{watchShape, driftShape, ruleShape, matchShape, sourceShape, ignoreShape}).Draw(t, "shape")
		key := rapid.SampledFrom(s.keys()).Draw(t, "key")
		i := rapid.IntRange(0, len(key)-2).Draw(t, "at")
		typed := key[:i] + rapid.SampledFrom([]string{key[i+1 : i+2], key[i+1:i+2] + key[i:i+1], "x" + key[i:i+2], "x" + key[i+1:i+2]}).Draw(t, "slip") + key[i+2:]
		if got := spelling.Nearest(typed, s.keys()); got != key {
			t.Fatalf("the nearest to %q is %q, want %q", typed, got, key)
		}
	})
}

func BenchmarkResolve(b *testing.B) {
	drift := driftOf(b, "rules: ["+strings.Repeat("{match: {kind: Service}, mode: warn}, {match: {name: '*-web'}, strategy: spec-hash},", 5)+"]")
	deployment := web(b, "skeg.dev/mode: warn")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := drift.Resolve(deployment); err != nil {
			b.Fatal(err)
		}
	}
}
