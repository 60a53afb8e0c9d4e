package job

import (
	"context"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/object"
)

// giveMemos has a deployment create its objects with their first memos.
func (j *job) giveMemos(ctx context.Context, d *deployment) {
	j.result.Memos, d.change.Memos = j.firstMemos(ctx, d), map[object.Key]apply.Annotation{}
	for key, memo := range j.result.Memos {
		d.change.Memos[key] = memo.Annotation
	}
}

// firstMemos returns the strategies' memos for the objects that a deployment is to create.
func (j *job) firstMemos(ctx context.Context, d *deployment) map[object.Key]drift.FirstMemo {
	var newborns []drift.Newborn
	for _, o := range d.change.Wanted {
		// Beside the others, a definition of a megabyte would cost more than its write.
		if _, isDefinition := object.Defines(o.Body); isDefinition || d.survey.Existing[o.Ref.Key()] != nil || !o.Ref.Served() {
			continue
		}
		policy, err := j.tools.Watch.Drift.Resolve(o.Body)
		if err != nil || min(policy.Mode, j.in.Ceiling) != config.Correct {
			continue
		}
		if schema, err := j.tools.Release.Cluster.Discovery.Schema(ctx, o.Ref.GroupVersionKind); err == nil {
			newborns = append(newborns, drift.Newborn{Object: o, Policy: policy, Schema: schema.Fields})
		}
	}
	return j.tools.Strategies.FirstMemos(ctx, j.tools.Release, j.tools.Store.Key, newborns)
}
