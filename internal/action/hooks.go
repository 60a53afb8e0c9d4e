package action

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
func (a *action) hookObjects(hooks []render.Hook, data release.Data, events ...string) ([]apply.Object, error) {
	var all []apply.Object
	for _, hook := range hooks {
		if hook.IsTest() || len(events) > 0 && !hook.RunsAt(events...) {
			continue
		}
		objects, err := a.placeHook(hook, data, object.ByReference)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// storedHookObjects is [action.hookObjects] for a record. It passes over what cannot be placed, and so was never run.
func (a *action) storedHookObjects(record *helm.Record) []apply.Object {
	var all []apply.Object
	data := a.dataOf(record)
	for i := range record.Output.Hooks {
		objects, _ := a.hookObjects(record.Output.Hooks[i:i+1], data)
		all = append(all, objects...)
	}
	return all
}

func (a *action) placeHook(hook render.Hook, data release.Data, link object.OwnerLink) ([]apply.Object, error) {
	documents, err := a.result.Parser.Documents(hook.Manifest)
	if err != nil {
		return nil, &apply.InvalidError{Err: fmt.Errorf("the hook in %s: %w", hook.Path, err)}
	}
	return a.tools.Release.PlaceHook(object.ObjectsOf(documents), data, link)
}

// work is what Helm's action calls: objects between the hooks, and a run of each hook in its turn.
func (a *action) work(ctx context.Context, data release.Data, link object.OwnerLink, objects func() error, await func(time.Duration) error) helm.Work {
	return helm.Work{Objects: objects, Await: await, Hook: func(hook render.Hook) (helm.HookRun, error) {
		// It is placed only now, since an earlier object may have defined its kind.
		placed, err := a.placeHook(hook, data, link)
		run := a.tools.Release.NewHook(ctx, placed, apply.HookOptions{Relation: a.hookRelation(), Abort: a.in.Abort, Report: a.reportData})
		a.hooks, a.harmless = append(a.hooks, run), false
		return run, err
	}}
}

// hookRelation says which unmarked objects a hook may replace. The Helm CLI marks none of its hooks,
// so any hook's object may be the release's own if the CLI may have worked on the release.
func (a *action) hookRelation() apply.Relation {
	if a.records.Deployed != nil || slices.ContainsFunc(a.records.Unfinished, func(record *helm.Record) bool { return !record.Revision.Sealed }) {
		return apply.FormerHook
	}
	return apply.FirstHook
}

// sealedHookObjects returns the objects of some records' hooks. Anyone could name an unmarked object as a hook in
// a record that is not sealed, so those are left out.
func (a *action) sealedHookObjects(records []*helm.Record) []apply.Object {
	var all []apply.Object
	for _, record := range records {
		if record.Revision.Sealed {
			all = append(all, a.storedHookObjects(record)...)
		}
	}
	return all
}
