package drift

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// write stores a repair and its record, if the content is still what was checked.
//
// An edit sets off the object's controller, whose status updates would conflict with
// the repair again and again. So where there is a generation, that is the precondition.
// If that fails for any cause, a plain update says why.
func (c *check) write(ctx context.Context, view map[string]any, record string) (*cluster.Snapshot, error) {
	if name := c.description.RecordAnnotation; name != "" && record != "" {
		view = strategy.Clone(view)
		if err := unstructured.SetNestedField(view, record, "metadata", "annotations", name); err != nil {
			return nil, err
		}
	}
	object := c.pair.whole(view)
	if live := (unstructured.Unstructured{Object: c.pair.live}); live.GetGeneration() > 0 {
		patch := []cluster.Operation{
			{Op: "test", Path: "/metadata/uid", Value: live.GetUID()},
			{Op: "test", Path: "/metadata/generation", Value: live.GetGeneration()},
		}
		if written, err := c.engine.Cluster.PatchJSON(ctx, c.ref, append(patch, c.pair.operations(view, object)...)); err == nil {
			return written, nil
		}
	}
	return c.engine.Cluster.Update(ctx, c.ref, object, cluster.Store)
}

// operations sets an object's content, and the labels and annotations of its view.
// The generation does not cover those, so all are set, and no others are touched.
func (p *pair) operations(view, object map[string]any) []cluster.Operation {
	var patch []cluster.Operation
	for _, key := range fields.Keys(p.live, object) {
		switch path := "/" + strategy.EscapeKey(key); {
		case key == "metadata", strategy.Equal(p.live[key], object[key]):
		case object[key] == nil:
			patch = append(patch, cluster.Operation{Op: "remove", Path: path})
		default:
			patch = append(patch, cluster.Operation{Op: "add", Path: path, Value: object[key]})
		}
	}
	for _, field := range enforcedMetadata {
		for key, value := range metadataMap(view, field) {
			patch = append(patch, cluster.Operation{Op: "add", Path: "/metadata/" + field + "/" + strategy.EscapeKey(key), Value: value})
		}
	}
	return patch
}
