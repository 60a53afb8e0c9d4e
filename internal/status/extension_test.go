package status

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/test/property"
)

func TestAnExtensionChangesOnlyWhatIsNotSkegs(t *testing.T) {
	resource := &unstructured.Unstructured{Object: property.Object(t, `{"status": {"rollout": {"recipe": "a-b", "inFlight": true}, "old": 1, "kept": 1,
		"conditions": [{"type": "Mine", "status": "False"}, {"type": "Ready", "status": "False", "reason": "Old", "message": ""}, {"type": "Gone"}, {"type": "Deployed", "status": "True", "reason": "Old", "message": ""}]}}`)}
	s := Edit(resource, &mask.Set{}, time.Time{})
	s.Extend(property.Object(t, `{"attempts": {"count": 1}, "new": 2, "kept": 1,
		"conditions": [{"type": "New"}, {"type": "Stalled"}, {"type": "Ready", "status": "True"}, {"type": "Mine", "status": "True"}]}`))
	want := property.Object(t, `{"rollout": {"recipe": "a-b", "inFlight": true}, "new": 2, "kept": 1,
		"conditions": [{"type": "Mine", "status": "True"}, {"type": "Ready", "status": "False", "reason": "Old", "message": ""}, {"type": "Deployed", "status": "True", "reason": "Old", "message": ""}, {"type": "New"}]}`)
	got, _ := s.Result()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
