package object

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestJudge(t *testing.T) {
	name := types.NamespacedName{Namespace: "shop", Name: "main"}
	owner := Owner{Release: name, Resource: name, Kind: schema.GroupVersionKind{Group: "a.io", Version: "v1", Kind: "Shop"}, UID: "now"}
	helm := func(namespace, name string) string {
		return "annotations: {meta.helm.sh/release-name: " + name + ", meta.helm.sh/release-namespace: " + namespace + "}, "
	}
	controller := func(kind, name string) string {
		return "ownerReferences: [{apiVersion: a.io/v2, kind: " + kind + ", name: " + name + ", uid: restored, controller: true}], "
	}
	named := func(resource string) string {
		return "annotations: {operator-sdk/primary-resource: " + resource + ", operator-sdk/primary-resource-type: Shop.a.io}, "
	}
	const here, away = "namespace: shop", "namespace: other"
	for metadata, want := range map[string]Claim{
		here:                        {Standing: Unmarked},
		helm("shop", "main") + here: {Standing: Own},
		helm("shop", "main"):        {Standing: Own},
		helm("shop", "next") + here: {Elsewhere, "the release shop/next"},
		helm("old", "main") + here:  {Copied, "the release old/main"},
		helm("old", "main") + away:  {Elsewhere, "the release old/main"},
		helm("old", "main"):         {Elsewhere, "the release old/main"},

		helm("shop", "next") + controller("Shop", "main") + here: {Elsewhere, "the release shop/next"},
		helm("shop", "main") + controller("Blog", "main") + here: {Elsewhere, "the Blog main"},
		controller("Shop", "main") + here:                        {Standing: Own},
		controller("Shop", "main") + away:                        {Elsewhere, "the Shop main"},
		controller("Shop", "next") + here:                        {Elsewhere, "the Shop next"},
		named("shop/main"):                                       {Standing: Own},
		named("other/main"):                                      {Elsewhere, "the Shop.a.io other/main"},
	} {
		objects, err := Parse("{apiVersion: v1, kind: Thing, metadata: {name: x, " + metadata + "}}")
		if err != nil {
			t.Fatal(err)
		}
		if got := owner.Judge(objects[0]); got != want {
			t.Errorf("%s: got %+v, want %+v", metadata, got, want)
		}
	}
}
