package render_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/test/property"
)

func chartOf(name, template string, subcharts ...*chart.Chart) *chart.Chart {
	c := &chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: "v2", Name: name, Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(template)}},
		Values:    map[string]any{"enabled": false, "exports": map[string]any{"data": map[string]any{"from": name}}},
	}
	for _, subchart := range subcharts {
		c.AddDependency(subchart)
		c.Metadata.Dependencies = append(c.Metadata.Dependencies, &chart.Dependency{
			Name: subchart.Name(), Version: "1.0.0", Condition: subchart.Name() + ".enabled", ImportValues: []any{"data"},
		})
	}
	return c
}

func configMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  %s\n", name, data)
}

func render(t *testing.T, c *chart.Chart, values map[string]any) []*unstructured.Unstructured {
	t.Helper()
	rendered, err := charts.Preview(c, values, "r", "ns")
	if err != nil {
		t.Error(err)
		return nil
	}
	objects, err := charts.Objects(rendered.Manifest)
	if err != nil {
		t.Error(err)
	}
	return objects
}

func TestRendersAtOnceDoNotShareSubcharts(t *testing.T) {
	shared := chartOf("top", "", chartOf("left", configMap("left", "{}")), chartOf("right", configMap("right", "{}")))
	var renders sync.WaitGroup
	for i := range 16 {
		renders.Go(func() {
			name := []string{"left", "right"}[i%2]
			if objects := render(t, shared, map[string]any{name: map[string]any{"enabled": true}}); len(objects) != 1 || objects[0].GetName() != name {
				t.Errorf("enabling %s rendered %v", name, objects)
			}
		})
	}
	renders.Wait()
}

func TestDiffersLooksPastWhatIsRandom(t *testing.T) {
	for name, random := range map[string]string{
		"a password":           `{{ randAlphaNum 12 }}`,
		"a certificate":        `{{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert | nindent 4 }}`,
		"the year":             `{{ now | date "2006" }}`,
		"the time, in a value": `{{ tpl .Values.stamp . }}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := chartOf("c", configMap("{{ .Release.Name }}", "file: |\n    zone={{ .Values.zone }} {{ \"now\" }}\n    key="+random)+
				"---\n"+configMap("job-{{ randAlpha 8 | lower }}", "{}"))
			values := func(zone string) map[string]any {
				return map[string]any{"zone": zone, "stamp": `{{ now | date "Jan" }}`}
			}
			later := func(zone string) []*unstructured.Unstructured {
				shifted, shiftedValues := charts.Later(c, values(zone))
				return render(t, shifted, shiftedValues)
			}
			// The deployed revision is from a time that neither render sees.
			past, pastValues := charts.Later(charts.Later(c, values("north")))
			deployed := render(t, past, pastValues)
			if charts.Differs(deployed, render(t, c, values("north")), later("north")) {
				t.Error("the same inputs differ")
			}
			if !charts.Differs(deployed, render(t, c, values("south")), later("south")) {
				t.Error("a changed line beside the random one was missed")
			}
		})
	}
}

func TestFieldDiffersLooksIntoText(t *testing.T) {
	for name, form := range map[string]func(password, host string) string{
		"a URL": func(password, host string) string { return "db://user:" + password + "@" + host + ":5432" },
		"a file in a Secret": func(password, host string) string {
			return base64.StdEncoding.EncodeToString([]byte("host: " + host + "\npassword: " + password))
		},
	} {
		t.Run(name, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				// Two random passwords share a few characters at most.
				shared := rapid.StringMatching(`[!-~]{0,3}`).Draw(t, "shared")
				password := func(mark string) string { return mark + rapid.StringMatching(`[!-~]{4,12}`).Draw(t, mark) + mark }
				first, second := form(shared+password("b"), "north.test"), form(shared+password("c"), "north.test")
				if charts.FieldDiffers(form(password("a"), "north.test"), first, second) || !charts.FieldDiffers(form(password("a"), "south.test"), first, second) {
					t.Fatalf("wrong about %q and %q", first, second)
				}
			})
		})
	}
}

func TestObjects(t *testing.T) {
	objects, err := charts.Objects(`# nothing
---
{apiVersion: v1, kind: Secret, metadata: {name: flow}, data: {a: old, b: Yg==}, stringData: {a: x, c: null}}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: inner}}]}
---
{apiVersion: a.io/v1, kind: Basket, metadata: {name: basket}, items: [1]}
`)
	const want = "Secret flow map[a:eA== b:Yg== c:] <nil>; ConfigMap inner <nil> <nil>; Basket basket <nil> <nil>"
	var got []string
	for _, object := range objects {
		got = append(got, fmt.Sprintln(object.GetKind(), object.GetName(), object.Object["data"], object.Object["stringData"]))
	}
	if text := strings.TrimSuffix(strings.ReplaceAll(strings.Join(got, ""), "\n", "; "), "; "); err != nil || text != want {
		t.Errorf("got %s, %v", text, err)
	}
	if _, err := charts.Objects("metadata: {name: nameless}"); err == nil || !strings.Contains(err.Error(), "no kind") {
		t.Errorf("got %v", err)
	}
}

func TestAbridgeKeepsWhatAnUninstallNeeds(t *testing.T) {
	documents, err := charts.Documents("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/resource-policy: Keep}}, data: {big: text}}")
	if err != nil {
		t.Fatal(err)
	}
	if same := charts.Abridge(documents, 1000); same[0].Text != documents[0].Text {
		t.Errorf("a small manifest became %s", same[0])
	}
	if stub := charts.Abridge(documents, 10)[0]; strings.Contains(stub.Text, "big") || !charts.IsKept(stub.Objects[0]) || stub.Objects[0].GetName() != "a" {
		t.Errorf("got %s", stub)
	}
}
