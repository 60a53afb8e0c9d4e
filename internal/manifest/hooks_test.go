package manifest

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/render"
)

func TestWhichObjectsAHookOverwrites(t *testing.T) {
	ref := object.Ref{Resource: object.ConfigMaps, Namespace: "shop", Name: "a"}
	for text, want := range map[string]bool{
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}":                   true,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}":  true,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: other}}": false,
		"{apiVersion: example.com/v1, kind: ConfigMap, metadata: {name: a}}":       false,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}":                   false,
	} {
		if got := OverwrittenBy(render.Hook{Manifest: text}, "shop")(inventory.Object{Ref: ref}); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
