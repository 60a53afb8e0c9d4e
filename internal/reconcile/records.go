package reconcile

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// records is what is kept in memory of a release's records. The chart, the values and the manifest are not. It never changes.
type records struct {
	history release.History
	// versions are the records' resource versions, as read.
	versions string
	// origin and deployed are nil if no revision is deployed.
	origin   *fleet.Origin
	deployed *deployedRevision
	// expectations are those of a revision at the health gate.
	expectations release.Expectations
}

// deployedRevision is the record that the objects should match.
type deployedRevision struct {
	number int
	// content is the digest of all that a seal covers.
	content string
	// inputs decide which objects have an owner reference, and which annotations count. They may be nil.
	inputs *release.Inputs
	refs   []object.Ref
}

// manifest is the objects of the deployed revision, on their way to those who need them. There are none if no revision is deployed.
type manifest struct {
	objects []inventory.Object
	inputs  *release.Inputs
	// content is the digest of the record.
	content string
	// isNewRevision is false if the objects have only been placed anew.
	isNewRevision bool
	// shown is the revision for the status, and parser has its documents.
	shown  status.Release
	parser object.Parser
}

// after returns a manifest that takes the place of an earlier one which nobody has seen. Either may be nil.
func (m *manifest) after(earlier *manifest) *manifest {
	if m != nil && earlier != nil {
		m.isNewRevision = m.isNewRevision || earlier.isNewRevision
	}
	return m
}

func (r *records) isEmpty() bool {
	return r.deployed == nil && len(r.history.Unfinished) == 0 && r.history.Foreign == ""
}

func (r *records) isAtGate() bool {
	return r.deployed != nil && !r.history.Deployed.AtGateSince.IsZero()
}

// hasBegun reports whether an attempt with a recipe has left an unfinished revision.
func (r *records) hasBegun(with *recipe.Recipe) bool {
	return slices.ContainsFunc(r.history.Unfinished, func(revision release.Revision) bool { return revision.Sealed && revision.Recipe == with.ID })
}

// isMidway is [records.hasBegun] for an attempt that has neither ended nor been given up.
func (r *records) isMidway(with *recipe.Recipe) bool {
	return slices.ContainsFunc(r.history.Unfinished, func(revision release.Revision) bool {
		return revision.Sealed && revision.Recipe == with.ID && revision.Pending && !revision.RollingBack
	})
}

func (r *records) deployedContent() string {
	if r.deployed == nil {
		return ""
	}
	return r.deployed.content
}

func (r *records) deployedRefs() []object.Ref {
	if r.deployed == nil {
		return nil
	}
	return r.deployed.refs
}

// recipeIDs returns those of the deployed revision, and of the one that it may go back to.
func (r *records) recipeIDs() []string {
	var ids []string
	if r.origin != nil {
		ids = append(ids, r.origin.Recipe)
	}
	if r.history.Fallback != nil {
		ids = append(ids, r.history.Fallback.Recipe)
	}
	return ids
}

// recordCache holds a release's records as last read, for as long as their watch shows no change.
type recordCache struct {
	cache   *kube.Cache
	changes *kube.Subscription

	// last is nil until the first read. It stays when it is no longer valid.
	last    *records
	isValid bool
	// needsPlacing is set if the deployed objects have to be worked out anew, even if their record is the same.
	needsPlacing bool
	// watchedAtRead is what the watch showed just before the last read, at readAt.
	watchedAtRead string
	readAt        time.Time
	// parser, if set, has documents that an action has just parsed.
	parser object.Parser
}

func (c *recordCache) invalidate() {
	c.isValid = false
}

func (c *recordCache) invalidateObjects() {
	c.isValid = false
	c.needsPlacing = true
}

// wasDeployed reports whether the last read found a deployed revision.
func (c *recordCache) wasDeployed() bool {
	return c.last != nil && c.last.deployed != nil
}

// holds reports whether the last read still holds: the watch shows just that, or has not caught up with it yet.
// It notes when the watch has caught up, since from then on any other version is a change.
func (c *recordCache) holds(watched string, now time.Time) bool {
	if !c.isValid {
		return false
	}
	if watched == c.last.versions {
		c.watchedAtRead = watched
		return true
	}
	return watched == c.watchedAtRead && now.Before(c.readAt.Add(kube.WatchLag))
}

// read returns the records, and a manifest if the deployed objects are new. After an error
// they are unknown: what was read before may name a revision that is no longer deployed.
func (c *recordCache) read(ctx context.Context, o observed, resource *unstructured.Unstructured) (*records, *manifest, error) {
	store := o.tools.Store
	watched, isWatched := c.cache.ResourceVersions(ctx, store.Selection(c.cache))
	if isWatched && c.holds(watched, o.now) {
		return c.last, nil, nil
	}
	c.isValid = false
	stored, err := store.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	o.tools.Masks.Put("records", stored.Masked())
	found := &records{history: store.History(stored), versions: stored.ResourceVersions, origin: fleet.OriginOf(stored.Deployed, o.config.Latest)}
	found.history.Since = o.now
	if c.last != nil && c.last.versions == found.versions {
		found.history.Since = c.last.history.Since
	}
	if stored.Deployed != nil {
		found.expectations = stored.Deployed.Expectations()
	}
	var fresh *manifest
	found.deployed, fresh, err = c.readDeployed(stored.Deployed, o, resource)
	if err != nil {
		return nil, nil, err
	}
	*c = recordCache{cache: c.cache, changes: c.changes, last: found, isValid: true, watchedAtRead: watched, readAt: o.now}
	return found, fresh, nil
}

// readDeployed parses a record's manifest, unless it has before. The record may be nil.
func (c *recordCache) readDeployed(record *helm.Record, o observed, resource *unstructured.Unstructured) (*deployedRevision, *manifest, error) {
	if record == nil {
		return nil, &manifest{isNewRevision: true}, nil
	}
	revision := &deployedRevision{number: record.Revision.Number, content: record.Content, inputs: record.Revision.Inputs}
	isSame := c.wasDeployed() && c.last.deployed.content == revision.content && c.last.deployed.number == revision.number
	if isSame && !c.needsPlacing && reflect.DeepEqual(revision.inputs, c.last.deployed.inputs) {
		return c.last.deployed, nil, nil
	}

	m := &manifest{content: record.Content, inputs: revision.inputs, isNewRevision: !isSame, parser: c.parser}
	if m.parser == nil {
		m.parser = object.Parser{}
	}
	// A manifest that cannot be parsed has been tampered with. It has no objects, and an upgrade replaces it.
	documents, _ := m.parser.Documents(record.Output.Manifest)
	rendered := object.ObjectsOf(documents)
	o.tools.MaskRecord(record, rendered, resource, record.Revision.Values == o.values.digest)
	var err error
	m.objects, err = o.tools.ObjectsOf(record, rendered)
	for _, placed := range m.objects {
		revision.refs = append(revision.refs, placed.Ref)
	}
	m.shown = status.Release{Revision: revision.number, ChartVersion: record.ChartVersion, Notes: record.Output.Notes}.WithManifest(documents)
	if resource.GetNamespace() == "" {
		m.shown.Namespace = o.tools.Store.Owner.Release.Namespace
	}
	return revision, m, err
}
