package object_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/object"
)

func TestParse(t *testing.T) {
	objects, err := object.Parse(`# nothing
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
	for _, o := range objects {
		got = append(got, fmt.Sprintln(o.GetKind(), o.GetName(), o.Object["data"], o.Object["stringData"]))
	}
	if text := strings.TrimSuffix(strings.ReplaceAll(strings.Join(got, ""), "\n", "; "), "; "); err != nil || text != want {
		t.Errorf("got %s, %v", text, err)
	}
	if _, err := object.Parse("metadata: {name: nameless}"); err == nil || !strings.Contains(err.Error(), "no kind") {
		t.Errorf("got %v", err)
	}
}

func TestAbridgeKeepsWhatAnUninstallNeeds(t *testing.T) {
	documents, err := object.Documents("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/resource-policy: Keep}}, data: {big: text}}")
	if err != nil {
		t.Fatal(err)
	}
	if stub := object.Abridge(documents)[0]; strings.Contains(stub.Text, "big") || !object.IsKept(stub.Objects[0]) || stub.Objects[0].GetName() != "a" {
		t.Errorf("got %s", stub)
	}
}

func TestAManifestIsBounded(t *testing.T) {
	const small = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"
	dense := "---\n{apiVersion: v1, kind: Dense, metadata: {name: a}, spec: [" + strings.Repeat("1,", 1000) + "]}\n"
	for manifest, refused := range map[string]bool{strings.Repeat(small, 5000): false, strings.Repeat(small, 5001): true, strings.Repeat(dense, 1000): true} {
		if _, err := (object.Parser{}).Documents(manifest); (err != nil) != refused {
			t.Errorf("a manifest of %d bytes gives %v", len(manifest), err)
		}
	}
}
