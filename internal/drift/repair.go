package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Bounds on what one finding holds, since a strategy may answer anything.
const (
	maxPaths      = 20
	maxPathLength = 300
)

// repair deals with drift that a dry run has confirmed.
func (c *check) repair(ctx context.Context, answer strategy.Answer, run *dryRunResult) (bool, error) {
	c.checker.Reporter.Checked(c.desired.policy.Strategy, "drifted")
	schema := c.pair.View.Schema
	c.changes = run.changes
	c.repaired = run.result
	if run.refusal != nil {
		c.changes = c.deliberate(run.sent)
		c.repaired = jsonvalue.Clone(c.request.Live)
		fields.Remove(c.repaired, c.changes, run.sent, schema)
		fields.Copy(c.repaired, c.changes, run.sent, schema)
	}
	finding := c.describeDrift(answer.Paths, c.changes)
	if run.refusal != nil {
		return false, c.handleRefusal(ctx, finding, run.refusal)
	}
	if !c.mayRepair(finding) {
		return false, nil
	}
	written, err := c.writeRepair(ctx, answer, run)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, err
	}
	if !c.wrote(finding, written, err) {
		return false, nil
	}
	return c.afterRepair(ctx, run)
}

// repairAsPredicted lets the write itself confirm the drift. If it does not, nothing is reported.
func (c *check) repairAsPredicted(ctx context.Context, answer strategy.Answer, run *dryRunResult) (bool, error) {
	written, err := c.writeRepair(ctx, answer, run)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return false, err
	case err != nil:
		// Only a dry run's refusal is weighed.
		return c.askServer(ctx)
	}
	if err := c.confirm(run, written); err != nil {
		return false, err
	}
	if len(run.changes) == 0 {
		c.advanceTo(written)
		return c.askServer(ctx)
	}
	c.checker.Reporter.Checked(c.desired.policy.Strategy, "drifted")
	c.wrote(c.describeDrift(answer.Paths, run.changes), written, nil)
	return c.afterRepair(ctx, run)
}

// writeRepair writes the strategy's object, with its memo.
func (c *check) writeRepair(ctx context.Context, answer strategy.Answer, run *dryRunResult) (*kube.Snapshot, error) {
	visible := answer.Object
	if name := c.chain.description.memoAnnotation; name != "" && answer.Record != "" {
		visible = jsonvalue.Clone(visible)
		if err := unstructured.SetNestedField(visible, answer.Record, "metadata", "annotations", name); err != nil {
			return nil, err
		}
	}
	write := func() (*kube.Snapshot, error) { return c.checker.Release.Repair(ctx, c.held, c.pair, visible) }
	if c.results.isHousekeeping(c.describeDrift(answer.Paths, run.changes)) && !slices.ContainsFunc(run.changes, c.wasRemoved) {
		return write()
	}
	changesIn := func(restored map[string]any, _ bool) []fields.Path {
		return c.changesBy(run.sent, c.pair.View.Of(restored))
	}
	return c.checker.Release.Undo(apply.Undoing{Edit: c.edit(run.result), PathsIn: changesIn}, write)
}

// wasRemoved reports whether a repair puts back a field that someone has removed. Such an edit has no manager to tell it by.
func (c *check) wasRemoved(path fields.Path) bool {
	return fields.Get(c.request.Live, path, c.pair.View.Schema) == nil && !slices.ContainsFunc(object.MarkPaths, path.Equals)
}

// edit describes the present object's drift for the history. Repaired is the visible part that is to take its place.
func (c *check) edit(repaired map[string]any) history.Edit {
	return history.Edit{Cause: history.Repair, Ref: c.desired.ref, Pair: c.pair, Restored: c.pair.View.Whole(repaired), MayHold: c.desired.policy.MaxHold > 0}
}

// afterRepair has the written object judged again, unless the repair has undone everything. A strategy that keeps a memo gets it at once.
func (c *check) afterRepair(ctx context.Context, run *dryRunResult) (bool, error) {
	if c.request.OwnershipUnknown {
		// The repair may have left additions that cannot be told from defaults. It is for the strategy to say so.
		c.recheck()
		return false, nil
	}
	c.results.accepted = lastAccepted{stored: c.live, sent: jsonvalue.FingerprintOf(run.sent)}
	if c.chain.description.memoAnnotation == "" {
		if !jsonvalue.Equal(run.sent, c.request.Candidate) {
			// The strategy may have put only a part of the object back.
			c.recheck()
		}
		return false, nil
	}
	again, err := c.present(ctx)
	c.request.Written = true
	return again, err
}

func (c *check) describeDrift(paths []string, changes []fields.Path) Finding {
	if len(paths) == 0 {
		paths = fields.FormatAll(changes)
	}
	return Finding{
		Ref:      c.desired.ref,
		Strategy: c.desired.policy.Strategy,
		Reason:   DriftDetected,
		Paths:    c.shownPaths(paths),
		Managers: c.pair.ChangedBy(changes),
		Remark:   c.chain.remarks.Reason,
	}
}

func (c *check) shownPaths(paths []string) []string {
	var shown []string
	for _, path := range paths[:min(len(paths), maxPaths)] {
		shown = append(shown, fmt.Sprintf("%.*s", maxPathLength, c.checker.Masks.Text(path)))
	}
	return shown
}

// deliberate returns where a refused object differs from the live one, less the defaults
// that it merely leaves out.
func (c *check) deliberate(sent map[string]any) []fields.Path {
	schema := c.pair.View.Schema
	return slices.DeleteFunc(fields.Diff(c.request.Live, sent, schema), func(path fields.Path) bool {
		return fields.IsEmpty(fields.Get(sent, path, schema)) && len(c.pair.ChangedBy([]fields.Path{path})) == 0
	})
}

// handleRefusal deals with drift whose repair the server will not have.
func (c *check) handleRefusal(ctx context.Context, finding Finding, refusal error) error {
	if c.state.mode != config.Correct {
		finding.Cause = "the API server would refuse the repair: " + refusal.Error()
		c.conclude(&finding)
		return nil
	}
	release := c.checker.Release
	replacement := c.chain.tolerating(c.pair.Replacement(object.Transition{}, c.pair.View.Whole(c.request.Desired)), c.pair, c.request)
	immutable, err := release.IsImmutable(ctx, c.pair, refusal, replacement)
	if err != nil {
		return err
	}
	finding.Reason = ImmutableField
	finding.Cause = refusal.Error()
	switch reason := apply.Irreplaceable(c.object, c.held); {
	case !immutable:
		finding.Reason = RepairFailed
	case !c.desired.policy.Recreate:
	case reason != "":
		finding.Cause += "; it is not recreated, because " + reason
	case c.results.recreatedFor != nil && slices.Equal(c.results.recreatedFor, finding.Paths):
		finding.Cause += "; recreating it did not help"
	case !c.mayRepair(finding):
		return nil
	default:
		undoing := apply.Undoing{Edit: c.edit(c.repaired), PathsIn: func(map[string]any, bool) []fields.Path { return c.changes }}
		created, err := release.Undo(undoing, func() (*kube.Snapshot, error) { return release.Recreate(ctx, c.held, replacement) })
		if apierrors.IsConflict(err) {
			return err
		}
		c.results.recreatedFor = append([]string{}, finding.Paths...)
		if c.wrote(finding, created, err) {
			c.recheck()
		}
		return nil
	}
	c.conclude(&finding)
	return nil
}

// restore creates an object that is missing.
func (c *check) restore(ctx context.Context) {
	name := c.desired.policy.Strategy
	c.checker.Reporter.Checked(name, "drifted")
	c.repaired = c.object.Body.Object
	finding := Finding{Ref: c.desired.ref, Strategy: name, Reason: DriftDetected, Missing: true}
	if !c.mayRepair(finding) {
		return
	}
	created, err := c.create(ctx)
	if apierrors.IsNotFound(err) {
		// Its version may no longer be served.
		c.checker.Release.Cluster.Discovery.Recheck()
	}
	if apierrors.IsAlreadyExists(err) || c.wrote(finding, created, err) {
		c.results.accepted = lastAccepted{stored: created, created: true}
		c.recheck()
	}
}

// create records the object's deletion as undone, unless that was Skeg's own, to recreate it.
func (c *check) create(ctx context.Context) (*kube.Snapshot, error) {
	release := c.checker.Release
	write := func() (*kube.Snapshot, error) { return release.Create(ctx, c.object, kube.Store) }
	if c.results.recreatedFor != nil {
		return write()
	}
	return release.Undo(apply.Undoing{Edit: history.Edit{Cause: history.Repair, Ref: c.desired.ref}}, write)
}

// mayRepair reports whether drift is to be repaired now. If not, it concludes the check.
func (c *check) mayRepair(finding Finding) bool {
	if c.mayWrite() {
		return true
	}
	if c.state.mode == config.Correct {
		finding.Reason = Contested
	}
	c.conclude(&finding)
	return false
}

// wrote concludes the check with the outcome of a repair, and reports success.
func (c *check) wrote(finding Finding, written *kube.Snapshot, err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	if err != nil {
		finding.Reason = RepairFailed
		finding.Cause = err.Error()
		c.conclude(&finding)
		return false
	}
	if !c.results.isHousekeeping(finding) {
		c.checker.Reporter.Corrected(finding)
		c.results.contest.repaired(finding, time.Now())
	}
	c.advanceTo(written)
	c.results.inSync = 0
	c.conclude(c.results.contest.inSync(time.Now()))
	return true
}

// advanceTo makes a response of the server the current version of the object.
func (c *check) advanceTo(live *kube.Snapshot) {
	c.live, c.state.digest = live, live.Digest
}

// recheck has the next reconcile take the object to its strategy.
func (c *check) recheck() {
	c.results.seen = state{}
}
