package object

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/property"
)

func TestPathsParseBack(t *testing.T) {
	word := func(t *rapid.T, label string, choices ...string) string {
		return rapid.SampledFrom(choices).Draw(t, label)
	}
	property.Check(t, func(t *rapid.T) {
		ref := Ref{
			Resource:  Resource{GroupVersionKind: schema.GroupVersionKind{Group: word(t, "group", "", "a.io"), Version: "v1"}, Plural: word(t, "plural", "pods", "namespaces")},
			Namespace: word(t, "namespace", "", "shop", "namespaces"), Name: word(t, "name", "", "web", "namespaces"),
		}
		ref.Namespaced = ref.Namespace != ""
		if got, ok := ParsePath(ref.Path()); !ok || got != ref {
			t.Fatalf("%s parsed as %+v, %v", ref.Path(), got, ok)
		}
	})
	for _, path := range []string{"/version", "/api/v1", "/apis/apps/v1", "/api/v1/namespaces/a/pods/b/log"} {
		if ref, ok := ParsePath(path); ok {
			t.Errorf("%s parsed as %+v", path, ref)
		}
	}
}
