package status

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/property"
)

func statusOf(t *testing.T, text string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: property.Object(t, `{"status": `+text+`}`)}
}

func TestAStoredStatusIsWrittenBackAsItIs(t *testing.T) {
	resource := statusOf(t, `{
		"observedGeneration": 3, "mine": {"a": [1]},
		"conditions": [{"type": "Mine", "extra": 1}, {"type": "Ready", "status": "True", "reason": "Healthy", "message": "", "observedGeneration": 3}, "junk"],
		"deployedRelease": {"name": "a", "manifest": "", "revision": 2, "chartVersion": "1.0.0"},
		"attempts": {"count": 2, "last": "2030-01-01T12:00:00Z", "step": "upgrade", "inputs": "x", "cause": "Refused", "blockedBy": {"Job.batch/a/b": ""}},
		"rollout": {"recipe": "a-b", "inFlight": true, "healthySince": "2030-01-01T12:00:00.25Z"},
		"drift": [{"apiVersion": "v1", "kind": "Service", "name": "a", "paths": ["/spec"], "managers": ["m"], "strategy": "semantic"}],
		"retained": [{"apiVersion": "v1", "kind": "Namespace", "name": "a"}],
		"outputs": {"port": 80, "ratio": 0.5, "hosts": ["a"]}, "expiring": ["Job.batch/a/b"]}`)
	if _, patch := Edit(resource, nil, now).Result(); len(patch) > 0 {
		t.Errorf("got the patch %v", patch)
	}
}

func TestAFieldOfTheWrongTypeSpoilsNoOther(t *testing.T) {
	for _, junk := range []string{`"text"`, `1.5`, `true`, `[[null]]`, `{"count": "x", "recipe": 1, "name": {}, "last": "soon"}`} {
		for _, field := range append(slices.Clone(ownFields), conditionsField) {
			if field == "eventScaled" {
				continue
			}
			got := Of(statusOf(t, fmt.Sprintf(`{%q: %s, "eventScaled": ["a"]}`, field, junk)))
			if diff := cmp.Diff([]string{"a"}, got.EventScaled); diff != "" {
				t.Errorf("with %s as %s: %s", junk, field, diff)
			}
		}
	}
}

func TestOnlyAddressesOfKindsThatAreRetainedAreRead(t *testing.T) {
	got := Of(statusOf(t, `{"retained": [
		{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": "shop", "name": "data"},
		{"apiVersion": "v1", "kind": "Node", "name": "a"},
		{"apiVersion": "v1", "kind": "Secret", "namespace": "..", "name": "a"},
		{"apiVersion": "v1", "kind": "Secret", "namespace": "shop"}]}`)).RetainedRefs()
	if want := []object.Ref{{Resource: object.Claims, Namespace: "shop", Name: "data"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
