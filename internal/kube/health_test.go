package kube

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/object"
)

func TestHealthIsThatOfTheWholeObject(t *testing.T) {
	const (
		bulk      = `"labels":{"l":"1"},"annotations":{"n":"1"},"managedFields":[{"manager":"m","fieldsV1":{"f:spec":{}}}]`
		template  = `"template":{"spec":{"containers":[{"name":"main"}]}}`
		available = `"observedGeneration":2,"replicas":2,"updatedReplicas":2,"readyReplicas":2,"availableReplicas":2,"conditions":[{"type":"Available","status":"True"}]`
	)
	for name, c := range map[string]struct {
		kind, metadata, rest string
		want                 health.Verdict
	}{
		"available":        {"Deployment.apps", `"generation":2`, `"spec":{"replicas":2,` + template + `},"status":{` + available + `}`, health.Healthy},
		"short of pods":    {"Deployment.apps", `"generation":2`, `"spec":{"replicas":3,` + template + `},"status":{` + available + `}`, health.InProgress},
		"not yet observed": {"Deployment.apps", `"generation":3`, `"spec":{"replicas":2,` + template + `},"status":{` + available + `}`, health.InProgress},
		"updated by hand":  {"StatefulSet.apps", `"generation":1`, `"spec":{"updateStrategy":{"type":"OnDelete"}},"status":{"observedGeneration":1,"readyReplicas":1}`, health.Healthy},
		"no address":       {"Service", `"uid":"u"`, `"spec":{"type":"LoadBalancer"},"status":{}`, health.InProgress},
		"deleted":          {"ConfigMap", `"deletionTimestamp":"2026-01-01T00:00:00Z"`, `"data":{"a":"b"}`, health.Terminating},
		"long unscheduled": {"Pod", `"creationTimestamp":"2020-01-01T00:00:00Z"`,
			`"spec":{},"status":{"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"no room"}]}`, health.Failed},
		"no spec":        {"Thing.example.com", `"uid":"u"`, `"status":{"conditions":[{"type":"Stalled","status":"True","message":"stuck"}]}`, health.Failed},
		"a list as spec": {"Thing.example.com", `"uid":"u"`, `"spec":[1],"status":{"conditions":[{"type":"Ready","status":"False","message":"soon"}]}`, health.InProgress},
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.Join([]string{`{"metadata":{"name":"a"`, c.metadata, bulk + "}", c.rest + "}"}, ",")
			snapshot, err := parseSnapshot(object.Resource{GroupVersionKind: schema.ParseGroupKind(c.kind).WithVersion("v1")}, []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			whole, err := snapshot.Unstructured()
			if err != nil {
				t.Fatal(err)
			}
			if got := snapshot.Health(); got.Verdict != c.want || got != health.Of(whole) {
				t.Errorf("got %+v, want %q as in %+v", got, c.want, health.Of(whole))
			}
		})
	}
}
