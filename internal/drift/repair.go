package drift

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Bounds on what one finding holds, since a strategy may answer anything.
const (
	maxPaths      = 20
	maxPathLength = 300
)

// repair deals with confirmed drift, and reports whether to ask the strategy for its record.
func (c *check) repair(ctx context.Context, answer strategy.Answer, t *trial) (bool, error) {
	finding := c.describeDrift(answer, t)
	if c.comparison != nil {
		c.comparison.Live, c.comparison.Repaired = c.request.Live, t.Result
		if t.Result == nil {
			c.comparison.Repaired = c.pair.rejected(c.request.Live, t.sent)
		}
	}
	switch {
	case t.Result == nil:
		return false, c.handleRejection(ctx, finding, t.Rejection)
	case !c.mayWrite(finding):
		return false, nil
	}
	object := c.pair.whole(answer.Object)
	if name := c.description.RecordAnnotation; name != "" && answer.Record != "" && !c.unrecordable {
		metadataMap(object, "annotations")[name] = answer.Record
	}
	written, err := c.engine.Cluster.Update(ctx, c.ref, object, cluster.Store)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, err
	}
	if !c.wrote(finding, written, err) || c.description.RecordAnnotation == "" {
		return false, nil
	}
	again, err := c.begin(ctx)
	c.request.Written = true
	return again, err
}

func (c *check) describeDrift(answer strategy.Answer, t *trial) Finding {
	changes := t.changes
	if t.Result == nil {
		changes = c.pair.deliberate(c.request.Live, t.sent)
	}
	finding := Finding{Ref: c.ref, Strategy: c.policy.Strategy, Reason: DriftDetected, Managers: c.pair.changedBy(changes)}
	paths := answer.Paths
	if len(paths) == 0 {
		for _, path := range changes {
			paths = append(paths, fields.Format(path))
		}
		paths = slices.Compact(paths)
	}
	for _, path := range paths[:min(len(paths), maxPaths)] {
		finding.Paths = append(finding.Paths, fmt.Sprintf("%.*s", maxPathLength, path))
	}
	return finding
}

// deliberate returns where a rejected object differs from live, less the defaults
// that it merely leaves out.
func (p *pair) deliberate(live, sent map[string]any) []fields.Path {
	return slices.DeleteFunc(fields.Diff(live, sent, p.schema), func(path fields.Path) bool {
		return fields.IsEmpty(fields.Get(sent, path, p.schema)) && len(p.changedBy([]fields.Path{path})) == 0
	})
}

// rejected returns live as it would be, had the server accepted sent.
func (p *pair) rejected(live, sent map[string]any) map[string]any {
	result, paths := strategy.Clone(live), p.deliberate(live, sent)
	fields.Remove(result, paths, sent, p.schema)
	fields.Copy(result, paths, sent, p.schema)
	return result
}

// mayWrite reports whether drift is to be repaired now. If not, it concludes the check.
func (c *check) mayWrite(finding Finding) bool {
	switch {
	case c.state.mode != watches.Correct:
	case c.contest.holding():
		finding.Reason = Contested
	default:
		return true
	}
	c.conclude(&finding)
	return false
}

// wrote concludes the check with the outcome of a repair, and reports success.
func (c *check) wrote(finding Finding, written *cluster.Snapshot, err error) bool {
	if err != nil {
		finding.Reason, finding.Cause = RepairFailed, err.Error()
		c.conclude(&finding)
		return false
	}
	// Removing the chart's own leftovers is part of the upgrade, and nobody's drift.
	if !c.upgraded || finding.Missing || len(finding.Managers) > 0 {
		c.observer.Corrected(finding)
		c.contest.repaired(finding)
	}
	c.advanceTo(written)
	c.inSync = 0
	c.conclude(c.contest.inSync())
	return true
}

// advanceTo makes the response to a write the current version of the object.
func (c *check) advanceTo(written *cluster.Snapshot) {
	c.snapshot, c.state.digest = written, written.Digest
	c.remember(c.object, written)
}

// restore creates an object that is missing.
func (c *check) restore(ctx context.Context) {
	c.observer.Checked(c.policy.Strategy, "drifted")
	finding := Finding{Ref: c.ref, Strategy: c.policy.Strategy, Reason: DriftDetected, Missing: true}
	if !c.mayWrite(finding) {
		return
	}
	created, err := c.create(ctx, c.object)
	if apierrors.IsAlreadyExists(err) || c.wrote(finding, created, err) {
		c.recheck()
	}
}

// recheck has the next pass take a new object to its strategy.
func (c *check) recheck() {
	c.seen = seen{}
	c.notify()
}

func (m *Monitor) create(ctx context.Context, o *object) (*cluster.Snapshot, error) {
	desired, err := jsonvalue.Decode(o.desired)
	if err != nil {
		return nil, err
	}
	return m.engine.Cluster.Create(ctx, o.ref, desired, cluster.Store)
}

// keepRecord writes the strategy's record, unless any write would change the object:
// a webhook that stamps the pod template would turn bookkeeping into a rollout.
func (c *check) keepRecord(ctx context.Context, record string) error {
	name := c.description.RecordAnnotation
	if name == "" || record == "" || record == c.request.Record || c.state.mode != watches.Correct || c.unrecordable {
		return nil
	}
	if len(c.trials) == 0 {
		if _, err := c.try(ctx, c.request.Live); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(c.trials, func(t *trial) bool { return t.quiet }) {
		return nil
	}
	if c.recordAfter.IsZero() && c.hasInjectedTemplate() {
		c.recordAfter = time.Now().Add(stampResolution)
	}
	if time.Now().Before(c.recordAfter) {
		return nil
	}
	written, err := c.engine.Cluster.PatchMetadata(ctx, c.ref, c.snapshot.ResourceVersion,
		map[string]any{"annotations": map[string]any{name: record}})
	if err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	stored, _, err := written.Decode()
	c.unrecordable = !strategy.Equal(c.pair.view(stored), c.request.Live)
	c.request.Record = record
	c.advanceTo(written)
	return err
}

// stampResolution is how long a time stamp may stay the same. A dry run that comes
// sooner after the last write does not show it.
const stampResolution = 1100 * time.Millisecond

var podTemplate = fields.Path{fields.Key("spec"), fields.Key("template")}

func (c *check) hasInjectedTemplate() bool {
	return !strategy.Equal(fields.Get(c.request.Candidate, podTemplate, nil), fields.Get(c.request.Desired, podTemplate, nil))
}

// missingOwner returns the owner references that the object should have, if it has
// lost the one to its custom resource and no other controller has taken it.
func missingOwner(p *pair) []metav1.OwnerReference {
	wanted := metav1.GetControllerOfNoCopy(&unstructured.Unstructured{Object: p.desired})
	if wanted == nil {
		return nil
	}
	owners := (&unstructured.Unstructured{Object: p.live}).GetOwnerReferences()
	// A restore from backup leaves a reference to an earlier resource of the same name.
	owners = slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool {
		return owner.UID != wanted.UID && owner.Kind == wanted.Kind && owner.Name == wanted.Name
	})
	if slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		return owner.UID == wanted.UID || owner.Controller != nil && *owner.Controller
	}) {
		return nil
	}
	return append(owners, *wanted)
}

func (c *check) adopt(ctx context.Context, owners []metav1.OwnerReference) error {
	references := &unstructured.Unstructured{}
	references.SetOwnerReferences(owners)
	metadata, _ := references.Object["metadata"].(map[string]any)
	written, err := c.engine.Cluster.PatchMetadata(ctx, c.ref, c.snapshot.ResourceVersion, metadata)
	if err != nil {
		return fmt.Errorf("restoring the owner reference: %w", err)
	}
	finding := Finding{Ref: c.ref, Strategy: c.policy.Strategy, Paths: []string{"/metadata/ownerReferences"}}
	if !c.upgraded {
		c.observer.Corrected(finding)
	}
	c.contest.repaired(finding)
	c.advanceTo(written)
	return nil
}
