package job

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
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/release"
)

// stored returns the objects of a stored manifest. One that cannot be parsed has been tampered with, and has none.
func (j *job) stored(origin, manifest string, data release.Data) ([]apply.Object, error) {
	rendered, _ := j.parse(origin, manifest)
	return j.tools.Release.PlaceStored(rendered, data)
}

// objectsOf returns the objects of a record's manifest. An unfinished one's follow the strays that it has still to delete.
func (j *job) objectsOf(record *helm.Record) ([]apply.Object, error) {
	data := j.dataOf(record)
	objects, err := j.stored(fmt.Sprint("record ", slices.Index(j.records.All(), record)), record.Output.Manifest, data)
	if err != nil || record.Strays() == "" || !slices.Contains(j.records.Unfinished, record) {
		return objects, err
	}
	strays, err := j.stored("strays", record.Strays(), data)
	strays = slices.DeleteFunc(strays, func(o apply.Object) bool { return !j.tools.Store.Created(record, o.Ref.Key()) })
	return append(strays, objects...), err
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
func (j *job) deployedObjects() ([]apply.Former, error) {
	record := j.records.Deployed
	if record == nil {
		return nil, nil
	}
	objects, err := j.objectsOf(record)
	formers := make([]apply.Former, len(objects))
	for i, o := range objects {
		trusted := record.Revision.Sealed || j.in.Trusted[o.Ref.Key()]
		formers[i] = apply.Former{Object: o, Deployed: true, Taken: record.Revision.Taken(), Trusted: trusted}
		if trusted || !object.IsData(o.Ref.GroupKind()) {
			formers[i].Origin = fate.Revision
		}
	}
	return formers, err
}

// unfinishedObjects returns the objects of the unfinished revisions. Those that a revision has not
// created were there before it, and were only adopted.
func (j *job) unfinishedObjects() ([]apply.Former, error) {
	var formers []apply.Former
	for _, record := range j.records.Unfinished {
		objects, err := j.objectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			// A record that is not sealed does not say, so there it goes by what a mistake would cost.
			unknown := !record.Revision.Sealed && !object.IsData(o.Ref.GroupKind())
			former := apply.Former{Object: o, Trusted: record.Revision.Sealed}
			if unknown || j.tools.Store.Created(record, o.Ref.Key()) {
				former.Origin = fate.Attempt
			}
			formers = append(formers, former)
		}
	}
	return formers, nil
}

// ReportedManifest is the last manifest in a resource's status. With the records lost, it is the
// only list of the release's objects. Its content is masked, so it serves only to find them.
func ReportedManifest(resource *unstructured.Unstructured) string {
	manifest, _, _ := unstructured.NestedString(resource.Object, "status", "deployedRelease", "manifest")
	return manifest
}

func (j *job) reportedObjects() ([]apply.Object, error) {
	// Masks are not to be taken for secret values, so this goes past [job.parse].
	rendered, _ := object.Parse(ReportedManifest(j.in.Resource))
	return j.tools.Release.PlaceStored(rendered, release.UnknownData(rendered))
}

// awaitAll waits until every object has the wanted health, for a hybrid operator that sets Helm's Wait.
func (j *job) awaitAll(ctx context.Context, objects []apply.Object, wanted health.Verdict, timeout time.Duration) error {
	pool.Leave(ctx)
	ctx, cancel := apply.Abortable(ctx, j.in.Abort)
	defer cancel()
	for _, o := range objects {
		err := wait.PollUntilContextTimeout(ctx, time.Second, timeout, true, func(ctx context.Context) (bool, error) {
			live, err := j.tools.Release.Read(ctx, o.Ref)
			return live == nil || live.Health().Verdict == wanted, err
		})
		if err != nil {
			return fmt.Errorf("waiting for %s: %s", o.Ref, err.Error())
		}
	}
	return nil
}

func (j *job) expires(o apply.Object) bool {
	return object.Expires(o.Ref.GroupKind(), o.Body.Object) || slices.Contains(j.in.Traces.Expiring, o.Ref.Key().String())
}

// rules gives an object's policy. A bad annotation is for the drift check to report.
func (j *job) rules(ctx context.Context, o apply.Object) apply.Rules {
	policy, _ := j.tools.Watch.Drift.Resolve(o.Body)
	sharing := object.Sharing{Ignore: policy.Ignore, EventScaled: slices.Contains(j.in.Traces.EventScaled, o.Ref.Key().String())}
	sharing.Leaves = j.leaves(ctx, o, policy, sharing)
	return apply.Rules{
		Sharing: sharing, Recreate: policy.Recreate,
		Repaired: min(policy.Mode, j.in.Ceiling) == config.Correct, Expires: j.expires(o),
	}
}

// leaves returns what an object's strategies leave to others, and what they tolerate of the changes to its
// deployed version. If they give no answer that is everything: they must not hold up an upgrade, nor lose what they allow.
func (j *job) leaves(ctx context.Context, o apply.Object, policy config.Policy, sharing object.Sharing) []pointer.Pattern {
	target := j.tools.Release
	ruling, err := j.tools.Strategies.Try(ctx, drift.Trial{
		Policy: policy, Resource: drift.ResourceOf(j.in.Resource), Now: time.Now(), OnlyLeaves: true,
		Pair: func(leaves []pointer.Pattern) (*object.Pair, error) {
			live, err := target.Read(ctx, o.Ref)
			if live == nil {
				return nil, cmp.Or(err, errMissing)
			}
			sharing.Leaves = leaves
			return target.Pair(ctx, o.Ref, j.asDeployed(o).Body.Object, live, sharing)
		},
		DryRun: func(pair *object.Pair, visible map[string]any) (map[string]any, error) {
			return target.DryRun(ctx, pair, visible)
		},
	})
	if err != nil {
		return drift.Everything
	}
	return ruling.Leaves
}

var errMissing = errors.New("the object is missing")

// asDeployed returns the deployed revision's version of an object or, if that has none, the object itself.
func (j *job) asDeployed(o apply.Object) apply.Object {
	if j.deployed == nil {
		// If they cannot be placed, the step fails for that by itself.
		j.deployed, _ = j.deployedObjects()
	}
	for _, former := range j.deployed {
		if former.Object.Ref.Key() == o.Ref.Key() && !former.Object.Outmoded() {
			return former.Object
		}
	}
	return o
}

func hasKey(key object.Key) func(apply.Object) bool {
	return func(o apply.Object) bool { return o.Ref.Key() == key }
}
