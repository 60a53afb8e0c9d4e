package controller

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// stored is what is kept in memory of a release's records. The chart and the values are not.
type stored struct {
	// history is nil until the records have been read, and whenever they have to be read again.
	history *release.History
	// stamp is that of the records as read, and since when they have had it.
	stamp string
	since time.Time
	known stamps

	// origin is nil if no revision is deployed. Recipes are the IDs of its recipe, and of the one that it may go back to.
	origin  *origin
	recipes []string

	// deployed is nil if no revision is. It stays while the history is unknown.
	deployed *deployedRevision
	// replace is set if the deployed revision's objects have to be worked out anew.
	replace bool
	// fromJob is the result of a job whose writes have not been read yet.
	fromJob job.Result
}

// deployedRevision is the record that the objects should match.
type deployedRevision struct {
	// content is as in [helm.Record].
	content string
	// data decides which objects have an owner reference. It is nil if the record does not say.
	data  *release.Data
	refs  []object.Ref
	shown status.Release
}

func (d *deployedRevision) objects() []object.Ref {
	if d == nil {
		return nil
	}
	return d.refs
}

// readRecords reads the records unless their watch shows that they are as they were. If they cannot
// be read, the history is unknown: what was read before may name a revision that is no longer deployed.
func (in *instance) readRecords(ctx context.Context, at *situation, valuesDigest string) error {
	s, resource, now := &in.stored, at.resource, at.now
	watched, isWatched := in.watchedStamp(ctx)
	if s.history != nil && isWatched && s.known.holds(watched, now) {
		return nil
	}
	known := s.known
	s.history, s.known = nil, stamps{}
	var records *helm.Records
	var err error
	if latest, isKnown := known.latest(watched); isKnown && isWatched {
		records, err = in.tools.store.ReadKnown(ctx, latest)
	} else {
		records, err = in.tools.store.Read(ctx)
	}
	if err != nil {
		return err
	}
	if err := in.expect(resource, records.Deployed, valuesDigest); err != nil {
		return err
	}
	if records.Stamp != s.stamp {
		s.since = now
	}
	history := in.tools.store.History(records)
	history.Since = s.since
	s.history, s.stamp, s.known = &history, records.Stamp, known.afterRead(records.Stamp, watched, now)
	s.replace, s.fromJob = false, job.Result{}
	s.origin, s.recipes = originOf(records.Deployed, at.offer.latest), nil
	if s.origin != nil {
		s.recipes = append(s.recipes, s.origin.recipe)
	}
	if history.Fallback != nil {
		s.recipes = append(s.recipes, history.Fallback.Recipe)
	}
	return nil
}

func (in *instance) watchedStamp(ctx context.Context) (stamp string, isWatched bool) {
	cache := in.kind.operator.cache
	return cache.Stamp(ctx, in.tools.store.Interest(cache))
}

// isRewritingRecords reports whether the running job is a brief one, and has begun to change the records.
// Its end brings a pass that reads them.
func (in *instance) isRewritingRecords(ctx context.Context, now time.Time) bool {
	if step := in.running.identity.step; step != release.Accept && step != release.Tidy {
		return false
	}
	watched, isWatched := in.watchedStamp(ctx)
	return isWatched && !in.stored.known.holds(watched, now)
}

// originOf returns nil for no record.
func originOf(record *helm.Record, latest *recipe.Recipe) *origin {
	if record == nil {
		return nil
	}
	return &origin{recipe: record.RecipeID(latest), chartVersion: record.ChartVersion, sealed: record.Revision.Sealed}
}

// expect hands the deployed revision's objects to the monitor, if they are new.
func (in *instance) expect(resource *unstructured.Unstructured, record *helm.Record, valuesDigest string) error {
	s := &in.stored
	if record == nil {
		s.deployed = nil
		in.monitor.Expect(nil, drift.Writes{}, drift.Traces{})
		return nil
	}
	isSame := s.deployed != nil && s.deployed.content == record.Content && s.deployed.shown.Revision == record.Revision.Number
	var data *release.Data
	if inputs := record.Revision.Inputs; inputs != nil {
		data = inputs.Data
	}
	if isSame && !s.replace && reflect.DeepEqual(data, s.deployed.data) {
		return nil
	}
	parser := s.fromJob.Parser
	if parser == nil {
		parser = object.Parser{}
	}
	// A manifest that cannot be parsed has been tampered with. It has no objects, and an upgrade replaces it.
	documents, _ := parser.Documents(record.Output.Manifest)
	desired, err := in.tools.desired(resource, record, documents, record.Revision.Values == valuesDigest)
	if err != nil {
		return err
	}
	writes := drift.Writes{Written: s.fromJob.Written}
	if s.fromJob.Deployed == record.Content {
		writes.Created, writes.Memos = s.fromJob.Created, s.fromJob.Memos
	}
	in.monitor.Expect(desired, writes, status.Traces(resource))
	revision := &deployedRevision{content: record.Content, data: data}
	for _, d := range desired {
		revision.refs = append(revision.refs, d.Ref())
	}
	revision.shown = status.Release{Revision: record.Revision.Number, ChartVersion: record.ChartVersion, Notes: record.Output.Notes}.WithManifest(documents)
	if in.name.Namespace == "" {
		revision.shown.Namespace = in.tools.store.Owner.Release.Namespace
	}
	switch {
	case isSame:
		revision.shown = s.deployed.shown
	case !in.last.step.ChangesObjects():
		// The revision is not of this process's making.
		revision.shown = revision.shown.Resumed(resource, parser)
	}
	s.deployed = revision
	return nil
}

// desired returns the objects of a record, whose manifest is documents, and masks its secret values.
// Current is set if the record has the values that the resource gives now.
func (t *tools) desired(resource *unstructured.Unstructured, record *helm.Record, documents []object.Document, current bool) ([]*drift.Desired, error) {
	rendered := object.ObjectsOf(documents)
	secretive := slices.Clone(rendered)
	for _, hook := range record.Output.Hooks {
		if hook.Kind == object.Secrets.Kind {
			secrets, _ := object.Parse(hook.Manifest)
			secretive = append(secretive, secrets...)
		}
	}
	masks, name := t.job.Masks, t.store.Owner.Release
	masks.PutRendered("deployed", secretive)
	t.values.MaskStored(record.Values, resource, current)
	masks.SpareNames(rendered, name.Name, name.Namespace)
	objects, err := t.release.PlaceStored(rendered, record.Data(rendered))
	desired := make([]*drift.Desired, len(objects))
	for i, o := range objects {
		desired[i] = drift.NewDesired(o, t.job.Watch)
	}
	return desired, err
}
