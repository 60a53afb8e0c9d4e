package refusal

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// WithoutAllocations returns a copy of a Service without the node ports and addresses that the live
// one has. The server would refuse those as taken before it looked at anything else.
func WithoutAllocations(replacement, live map[string]any) map[string]any {
	probe := jsonvalue.Clone(replacement)
	held := map[string]bool{}
	allocations := func(service map[string]any, each func(holder map[string]any, key string)) {
		spec := jsonvalue.Map(service, "spec")
		each(spec, "clusterIP")
		each(spec, "healthCheckNodePort")
		ports, _ := spec["ports"].([]any)
		for _, port := range ports {
			each(jsonvalue.Map(port), "nodePort")
		}
	}
	if (&unstructured.Unstructured{Object: live}).GroupVersionKind().GroupKind().String() != "Service" {
		return probe
	}
	allocations(live, func(holder map[string]any, key string) { held[fmt.Sprint(holder[key])] = true })
	allocations(probe, func(holder map[string]any, key string) {
		if value := holder[key]; value != "None" && held[fmt.Sprint(value)] {
			delete(holder, key)
		}
	})
	return probe
}
