package release

import (
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Limits on a release's values, far above real use. Helm copies values many times
// over, so larger ones would take memory from every other release.
const (
	maxValuesBytes = 1 << 20
	maxValuesDepth = 100
)

// Values merges what a chart is rendered with, weakest first: the values of each
// source, the custom resource's spec, and the watch's overrideValues. Helm adds the
// chart's defaults beneath. The result shares nothing with the arguments.
func Values(watch *watches.Watch, spec map[string]any, sources ...map[string]any) (map[string]any, error) {
	overrides := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(watch.OverrideValues)) {
		// As in the stock operator, this is the syntax of `helm --set-string`.
		if err := strvals.ParseIntoString(key+"="+watch.OverrideValues[key], overrides); err != nil {
			return nil, fmt.Errorf("overrideValues: the entry %s is not in the form of --set-string (write a comma as \\,)", key)
		}
	}
	values := map[string]any{}
	for _, layer := range append(slices.Clone(sources), spec, overrides) {
		if tooDeep(layer, maxValuesDepth) {
			return nil, fmt.Errorf("the values are nested more than %d levels deep", maxValuesDepth)
		}
		merge(values, strategy.Clone(layer))
	}
	encoded, err := jsonvalue.Encode(values)
	if err != nil {
		return nil, fmt.Errorf("the values are not JSON: %w", err)
	}
	if len(encoded) > maxValuesBytes {
		return nil, fmt.Errorf("the values are too large: %d bytes, and the limit is %d (1 MiB)", len(encoded), maxValuesBytes)
	}
	return values, nil
}

// merge keeps a null, which tells Helm to drop the chart's default.
func merge(into, layer map[string]any) {
	for key, value := range layer {
		weaker, _ := into[key].(map[string]any)
		if stronger, isMap := value.(map[string]any); isMap && weaker != nil {
			merge(weaker, stronger)
		} else {
			into[key] = value
		}
	}
}

func tooDeep(value any, levels int) bool {
	switch value := value.(type) {
	case map[string]any:
		return tooDeep(slices.Collect(maps.Values(value)), levels)
	case []any:
		return levels == 0 || slices.ContainsFunc(value, func(item any) bool { return tooDeep(item, levels-1) })
	}
	return false
}
