package customresource

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/kube"
)

func TestAWrittenVersionStandsInOnlyForThoseBeforeIt(t *testing.T) {
	now := time.Unix(100000, 0)
	version := func(text string) *unstructured.Unstructured {
		resource := &unstructured.Unstructured{}
		resource.SetResourceVersion(text)
		return resource
	}
	for name, c := range map[string]struct {
		cached string
		after  time.Duration
		want   string
	}{
		"the informer is two behind": {"1", time.Second, "3"},
		"it is one behind":           {"2", time.Second, "3"},
		"it has a later one":         {"4", time.Second, "4"},
		"it is behind for too long":  {"1", kube.WatchLag, "1"},
	} {
		var ahead aheadOfInformer
		ahead.set(version("2"), version("1"), now)
		ahead.set(version("3"), version("2"), now)
		if got := ahead.over(version(c.cached), now.Add(c.after)).GetResourceVersion(); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
