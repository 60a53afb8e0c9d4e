package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/release"
)

// stored returns the objects of a stored manifest. One that cannot be parsed has been tampered with, and has none.
func (a *action) stored(origin, manifest string, data release.Data) ([]apply.Object, error) {
	rendered, _ := a.parse(origin, manifest)
	return a.tools.Release.PlaceStored(rendered, data)
}

// objectsOf returns the objects of a record's manifest. An unfinished one's follow the strays that it has still to delete.
func (a *action) objectsOf(record *helm.Record) ([]apply.Object, error) {
	data := a.dataOf(record)
	objects, err := a.stored(fmt.Sprint("record ", slices.Index(a.records.All(), record)), record.Output.Manifest, data)
	if err != nil || record.ToPrune() == "" || !slices.Contains(a.records.Unfinished, record) {
		return objects, err
	}
	toPrune, err := a.stored("strays", record.ToPrune(), data)
	toPrune = slices.DeleteFunc(toPrune, func(o apply.Object) bool { return !a.tools.Store.Created(record, o.Ref.Key()) })
	return append(toPrune, objects...), err
}

// namesOf returns a manifest that only names some objects.
func namesOf(objects []apply.Object) string {
	var manifest strings.Builder
	for _, o := range objects {
		for _, stub := range object.Abridge([]object.Document{{Objects: []*unstructured.Unstructured{o.Body}}}) {
			manifest.WriteString(stub.String())
		}
	}
	return manifest.String()
}

// deployedObjects returns the objects of the deployed revision, if there is one.
func (a *action) deployedObjects() ([]apply.Former, error) {
	record := a.records.Deployed
	if record == nil {
		return nil, nil
	}
	objects, err := a.objectsOf(record)
	formers := make([]apply.Former, len(objects))
	for i, o := range objects {
		trusted := record.Revision.Sealed || a.in.Trusted[o.Ref.Key()]
		formers[i] = apply.Former{Object: o, Deployed: true, Taken: record.Revision.Taken(), Trusted: trusted}
		if trusted || !object.IsData(o.Ref.GroupKind()) {
			formers[i].Origin = fate.Revision
		}
	}
	return formers, err
}

// unfinishedObjects returns the objects of the unfinished revisions. Those that a revision has not
// created were there before it, and were only adopted.
func (a *action) unfinishedObjects() ([]apply.Former, error) {
	var formers []apply.Former
	for _, record := range a.records.Unfinished {
		objects, err := a.objectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			// A record that is not sealed does not say, so there it goes by what a mistake would cost.
			unknown := !record.Revision.Sealed && !object.IsData(o.Ref.GroupKind())
			former := apply.Former{Object: o, Trusted: record.Revision.Sealed}
			if unknown || a.tools.Store.Created(record, o.Ref.Key()) {
				former.Origin = fate.Attempt
			}
			formers = append(formers, former)
		}
	}
	return formers, nil
}

func (a *action) reportedObjects() ([]apply.Object, error) {
	// Masks are not to be taken for secret values, so this goes past [action.parse].
	rendered, _ := object.Parse(a.in.ReportedManifest)
	return a.tools.Release.PlaceStored(rendered, release.UnknownData(rendered))
}

// awaitAll waits until every object has the wanted health, for a hybrid operator that sets Helm's Wait.
func (a *action) awaitAll(ctx context.Context, objects []apply.Object, wanted health.Verdict, timeout time.Duration) error {
	a.tools.Yielder.Yield()
	ctx, cancel := apply.Abortable(ctx, a.in.Abort)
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

func (a *action) expires(o apply.Object) bool {
	return object.Expires(o.Ref.GroupKind(), o.Body.Object) || slices.Contains(a.in.Traces.Expiring, o.Ref.Key().String())
}

// rules gives an object's policy. A bad annotation is for the drift check to report.
func (a *action) rules(ctx context.Context, o apply.Object) apply.Rules {
	policy, _ := a.tools.Watch.Drift.Resolve(o.Body)
	sharing := object.Sharing{Ignore: policy.Ignore, EventScaled: slices.Contains(a.in.Traces.EventScaled, o.Ref.Key().String())}
	sharing.Leaves = a.leaves(ctx, o, policy, sharing)
	return apply.Rules{
		Sharing: sharing, Recreate: policy.Recreate,
		Repaired: min(policy.Mode, a.in.Ceiling) == config.Correct, Expires: a.expires(o),
	}
}

// leaves returns what an object's strategies leave to others, and what they tolerate of the changes to its
// deployed version. If they give no answer that is everything: they must not hold up an upgrade, nor lose what they allow.
func (a *action) leaves(ctx context.Context, o apply.Object, policy config.Policy, sharing object.Sharing) []pointer.Pattern {
	target := a.tools.Release
	result, err := a.tools.Strategies.Try(ctx, drift.Query{
		Policy: policy, Resource: drift.ResourceOf(a.in.Resource), Now: time.Now(), OnlyLeaves: true,
		Pair: func(leaves []pointer.Pattern) (*object.Pair, error) {
			live, err := target.Read(ctx, o.Ref)
			if live == nil {
				return nil, cmp.Or(err, errMissing)
			}
			sharing.Leaves = leaves
			return target.Pair(ctx, o.Ref, a.asDeployed(o).Body.Object, live, sharing)
		},
		DryRun: func(pair *object.Pair, visible map[string]any) (map[string]any, error) {
			return target.DryRun(ctx, pair, visible)
		},
	})
	if err != nil {
		return drift.Everything
	}
	return result.Leaves
}

var errMissing = errors.New("the object is missing")

// asDeployed returns the deployed revision's version of an object or, if that has none, the object itself.
func (a *action) asDeployed(o apply.Object) apply.Object {
	if a.deployed == nil {
		// If they cannot be placed, the step fails for that by itself.
		a.deployed, _ = a.deployedObjects()
	}
	for _, former := range a.deployed {
		if former.Object.Ref.Key() == o.Ref.Key() && !former.Object.Outmoded() {
			return former.Object
		}
	}
	return o
}

func hasKey(key object.Key) func(apply.Object) bool {
	return func(o apply.Object) bool { return o.Ref.Key() == key }
}
