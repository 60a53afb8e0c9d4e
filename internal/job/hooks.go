package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// hookObjects returns the objects of the hooks that run at some events or, with none given, at any but a test.
func (j *job) hookObjects(hooks []render.Hook, data release.Data, events ...string) ([]apply.Object, error) {
	var all []apply.Object
	for _, hook := range hooks {
		if hook.IsTest() || len(events) > 0 && !hook.RunsAt(events...) {
			continue
		}
		objects, err := j.placeHook(hook, data, object.ByReference)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// storedHookObjects is [job.hookObjects] for a record. It passes over what cannot be placed, and so was never run.
func (j *job) storedHookObjects(record *helm.Record) []apply.Object {
	var all []apply.Object
	data := j.dataOf(record)
	for i := range record.Output.Hooks {
		objects, _ := j.hookObjects(record.Output.Hooks[i:i+1], data)
		all = append(all, objects...)
	}
	return all
}

func (j *job) placeHook(hook render.Hook, data release.Data, tie object.Tie) ([]apply.Object, error) {
	documents, err := j.result.Parser.Documents(hook.Manifest)
	if err != nil {
		return nil, &apply.InvalidError{Err: fmt.Errorf("the hook in %s: %w", hook.Path, err)}
	}
	return j.tools.Release.PlaceHook(object.ObjectsOf(documents), data, tie)
}

// work is what Helm's action calls: objects between the hooks, and a run of each hook in its turn.
func (j *job) work(ctx context.Context, data release.Data, tie object.Tie, objects func() error, await func(time.Duration) error) helm.Work {
	return helm.Work{Objects: objects, Await: await, Hook: func(hook render.Hook) (helm.HookRun, error) {
		// It is placed only now, since an earlier object may have defined its kind.
		placed, err := j.placeHook(hook, data, tie)
		run := j.tools.Release.NewHook(ctx, placed, apply.HookOptions{Relation: j.hookRelation(), Abort: j.in.Abort, Report: j.reportData})
		j.hooks, j.harmless = append(j.hooks, run), false
		return run, err
	}}
}

// hookRelation says which unmarked objects a hook may replace. The Helm CLI marks none of its hooks,
// so any hook's object may be the release's own if the CLI may have worked on the release.
func (j *job) hookRelation() apply.Relation {
	if j.records.Deployed != nil || slices.ContainsFunc(j.records.Unfinished, func(record *helm.Record) bool { return !record.Revision.Sealed }) {
		return apply.FormerHook
	}
	return apply.FirstHook
}

// sealedHookObjects returns the objects of some records' hooks. Anyone could name an unmarked object as a hook in
// a record that is not sealed, so those are left out.
func (j *job) sealedHookObjects(records []*helm.Record) []apply.Object {
	var all []apply.Object
	for _, record := range records {
		if record.Revision.Sealed {
			all = append(all, j.storedHookObjects(record)...)
		}
	}
	return all
}
