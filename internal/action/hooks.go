package action

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// work is what Helm's action calls: objects between the hooks, and a run of each hook in order.
func (a *action) work(ctx context.Context, data release.Data, link object.OwnerLink, objects func() error, await func(time.Duration) error) helm.Work {
	return helm.Work{Objects: objects, Await: await, Hook: func(hook render.Hook) (helm.HookRun, error) {
		// It is placed only now, since an earlier object may have defined its kind.
		placed, err := a.manifests.PlaceHook(hook, data, link)
		run := a.tools.Release.NewHook(ctx, placed, apply.HookOptions{
			Relation: manifest.HookRelation(a.records),
			Abort:    a.request.Abort,
			Report:   a.guard.report,
		})
		a.hooks = append(a.hooks, run)
		a.harmless = false
		return run, err
	}}
}

// awaitAll waits until every object has the wanted health, for a hybrid operator that sets Helm's Wait.
func (a *action) awaitAll(ctx context.Context, objects []inventory.Object, wanted health.Verdict, timeout time.Duration) error {
	a.tools.Yielder.Yield()
	ctx, cancel := apply.Abortable(ctx, a.request.Abort)
	defer cancel()
	for _, o := range objects {
		err := wait.PollUntilContextTimeout(ctx, time.Second, timeout, true, func(ctx context.Context) (bool, error) {
			live, err := a.tools.Release.Read(ctx, o.Ref)
			return live == nil || live.Health().Verdict == wanted, err
		})
		if err != nil {
			return fmt.Errorf("waiting for %s: %s", o.Ref, err.Error())
		}
	}
	return nil
}
