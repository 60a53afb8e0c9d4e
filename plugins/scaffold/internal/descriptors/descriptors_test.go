package descriptors

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/crdschema"
)

func TestTheVendorsOwnDescriptorsStay(t *testing.T) {
	var spec crdschema.Schema
	var csv unstructured.Unstructured
	if err := errors.Join(
		yaml.Unmarshal([]byte(`properties: {size: {type: string}, a.b: {type: string}, tier: {type: string, enum: [gold, tin]},
  backup: {title: Backups, properties: {keepDays: {type: integer, description: How long}}}}`), &spec),
		yaml.Unmarshal([]byte(`spec: {customresourcedefinitions: {owned: [{kind: Shop, version: v1, specDescriptors: [{path: size, displayName: Mine}]}]}}`), &csv.Object),
	); err != nil {
		t.Fatal(err)
	}
	AddTo(&csv, schema.GroupVersionKind{Version: "v1", Kind: "Shop"}, OfSpec(spec), OfStatus([]string{"admin_url"}))
	got := fmt.Sprint(csv.Object)
	for _, want := range []string{
		"specDescriptors:[map[displayName:Mine path:size] {backup Backups  []} {tier Tier  [" + widget + "select:gold " + widget + "select:tin]} " +
			"{backup.keepDays Keep Days How long [" + widget + "number]}]",
		"{outputs.admin_url Admin url ",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
}
