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
	resource := &unstructured.Unstructured{Object: property.Object(t, `{"status": {"rollout": {"inFlight": true}, "old": 1, "kept": 1,
		"conditions": [{"type": "Mine", "status": "False"}, {"type": "Ready", "status": "False"}, {"type": "Gone"}, {"type": "Deployed"}]}}`)}
	s := Of(resource, &mask.Set{}, time.Time{})
	s.Extend(property.Object(t, `{"attempts": {"count": 1}, "new": 2, "kept": 1,
		"conditions": [{"type": "New"}, {"type": "Stalled"}, {"type": "Ready", "status": "True"}, {"type": "Mine", "status": "True"}]}`))
	want := property.Object(t, `{"rollout": {"inFlight": true}, "new": 2, "kept": 1,
		"conditions": [{"type": "Mine", "status": "True"}, {"type": "Ready", "status": "False"}, {"type": "Deployed"}, {"type": "New"}]}`)
	if diff := cmp.Diff(want, s.Fields()); diff != "" {
		t.Error(diff)
	}
}
