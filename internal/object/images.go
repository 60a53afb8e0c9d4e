package object

import (
	"iter"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// ImageHolders yields each map in an object's spec whose key `image` has text: the containers of any
// workload, and the fields with which custom resources ask for an image.
func ImageHolders(content map[string]any) iter.Seq[map[string]any] {
	return func(yield func(map[string]any) bool) {
		for pending := []any{content["spec"]}; len(pending) > 0; pending = pending[1:] {
			items, _ := pending[0].([]any)
			fields := jsonvalue.Map(pending[0])
			if image, _ := fields["image"].(string); image != "" && !yield(fields) {
				return
			}
			pending = append(pending, items...)
			for _, key := range jsonvalue.Keys(fields) {
				pending = append(pending, fields[key])
			}
		}
	}
}
