package drift

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// maxConflicts is how often a check starts over because the object changed under it.
const maxConflicts = 10

var (
	errChanged        = errors.New("the object keeps changing")
	errTooManyDryRuns = fmt.Errorf("the strategy asked for more than %d dry runs", strategy.MaxDryRuns)
)

// check is one look at one object. Each of its steps reports whether the strategy has to be asked next.
type check struct {
	checker *Checker
	desired *Desired
	results checkResults
	state   state
	live    *kube.Snapshot
	// resource is the custom resource, for a strategy that asks.
	resource strategy.Resource

	// Set by start.
	object inventory.Object

	// Set by begin, for the present version of the live object.
	chain chain
	held  *apply.Held
	pair  *object.Pair
	// fallbacks are the candidates to try if the server refuses that of the request.
	fallbacks []map[string]any
	request   strategy.Request
	// fingerprint is that of the request, and dryRuns are its dry runs.
	fingerprint jsonvalue.Fingerprint
	dryRuns     []*dryRunResult

	conflicts int
	// repaired is the visible part of a drifted object after a repair, and changes are the fields that this changes.
	repaired map[string]any
	changes  []fields.Path
}

// step runs one step. If the object has changed meanwhile, the check starts over. A panic fails only this check.
func (c *check) step(ctx context.Context, run func() (bool, error)) (again bool) {
	err := pool.Safely(ctx, func() (err error) {
		again, err = run()
		for c.live != nil && c.conflicts < maxConflicts && (errors.Is(err, errChanged) || apierrors.IsConflict(err) || apierrors.IsNotFound(err)) {
			c.conflicts++
			again, err = c.startOver(ctx)
		}
		return err
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, waiting.ErrResourceGoing) {
		c.checker.Reporter.Checked(c.desired.policy.Strategy, "error")
		c.conclude(failure(c.desired, err))
	}
	return again && err == nil
}

func (c *check) start(ctx context.Context) (_ bool, err error) {
	if seen := c.results.seen; seen != (state{}) && seen.epoch != c.state.epoch {
		c.results.accepted = lastAccepted{}
	}
	c.object, err = c.desired.object()
	switch {
	case err != nil:
		return false, err
	case c.live == nil:
		c.restore(ctx)
		return false, nil
	case c.desired.fault != nil:
		return false, c.desired.fault
	}
	return c.begin(ctx)
}

func (c *check) startOver(ctx context.Context) (bool, error) {
	release := c.checker.Release
	refused := c.live
	live, err := release.Read(ctx, c.desired.ref)
	if live != nil && live.ResourceVersion == refused.ResourceVersion {
		live, err = release.Fetch(ctx, c.desired.ref)
	}
	if live == nil || live.Terminating || c.state.mode == config.Correct && c.desired.holdOf(live, time.Now()).IsActive() {
		// The event that says so brings the next reconcile.
		return false, err
	}
	c.advanceTo(live)
	return c.begin(ctx)
}

// begin takes the present version of the object to its first strategy.
func (c *check) begin(ctx context.Context) (bool, error) {
	c.chain = newChain(c.checker.Strategies, c.desired.policy, c.resource, time.Now())
	return c.present(ctx)
}

// present builds the request for the strategy that is to judge.
func (c *check) present(ctx context.Context) (bool, error) {
	if own, err := c.takeOwnership(ctx); !own {
		return false, err
	}
	leaves, err := c.chain.leaves(ctx)
	if err != nil {
		return false, err
	}
	sharing := object.Sharing{Ignore: c.desired.policy.Ignore, Leaves: leaves, EventScaled: c.state.eventScaled}
	c.pair, err = c.checker.Release.Pair(ctx, c.desired.ref, c.object.Body.Object, c.live, sharing)
	if err != nil {
		return false, err
	}
	if live := c.pair.View.Live; object.IsSecret(live) {
		c.checker.Masks.Put("live "+c.desired.ref.String(), mask.SecretValues(live))
	}
	earlier := c.request.DryRuns
	earlierFingerprint := c.fingerprint
	c.request, c.fallbacks = c.chain.request(c.pair)
	c.request.Key, err = c.key(ctx)
	if err != nil {
		return false, err
	}
	// Most changes to an object are to parts that the strategy does not see. They spoil
	// neither a verdict nor, when they make a write conflict, the dry runs before it.
	c.fingerprint = fingerprintOf(c.request)
	if c.fingerprint == earlierFingerprint {
		c.request.DryRuns = earlier
	} else {
		c.dryRuns = nil
	}
	if c.results.inSync == c.fingerprint && c.state.mode == c.results.seen.mode && time.Now().Before(c.results.due) {
		c.noteAccepted()
		c.conclude(c.results.contest.inSync(time.Now()))
		return false, nil
	}
	c.request.Schema = c.chain.schema(c.pair, c.request)
	return true, nil
}

// key returns the strategy's key. An object that lacks some of the chart's fields may have had them
// pruned, so its verdict and its memo hold only until its kind's schema changes.
func (c *check) key(ctx context.Context) ([]byte, error) {
	schema, err := c.checker.Release.Cluster.Discovery.Schema(ctx, c.desired.ref.GroupVersionKind)
	digest := schema.Digest
	if digest != "" && !fields.Lacks(c.request.Live, c.request.Desired) {
		digest = ""
	}
	return strategyKey(c.checker.Keys.Hash, c.chain.judge().Name, digest), err
}

// fingerprintOf covers all of a request that a verdict goes by, but for the dry runs and the schema.
func fingerprintOf(r strategy.Request) jsonvalue.Fingerprint {
	return jsonvalue.FingerprintOf([]any{r.Desired, r.Live, r.Candidate, r.Record, r.OwnershipUnknown, string(r.Key), map[string]any(r.Options), r.Context})
}

// advance acts on the strategy's answer.
func (c *check) advance(ctx context.Context, answer strategy.Answer) (bool, error) {
	if c.request.Written && answer.Verdict != strategy.InSync {
		// The repair has not put everything back, or the strategy cannot tell without a dry run.
		c.recheck()
		return false, nil
	}
	if c.hasPredicted() && answer.Verdict != strategy.Drifted && answer.Verdict != strategy.NeedsDryRun {
		return c.askServer(ctx)
	}
	answer, err := c.chain.takeAnswer(answer, c.pair, c.request)
	switch {
	case err != nil:
		return false, err
	case answer.Verdict == strategy.HandOver:
		return c.present(ctx)
	case answer.Verdict == strategy.InSync:
		return false, c.accept(ctx, answer.Record)
	case answer.Verdict == strategy.NeedsDryRun && len(c.request.DryRuns) == strategy.MaxDryRuns:
		return false, errTooManyDryRuns
	}
	run, err := c.try(ctx, answer.Object)
	switch {
	case err != nil:
		return false, err
	case run.refusal != nil && len(c.fallbacks) > 0 && jsonvalue.Equal(answer.Object, c.request.Candidate):
		c.request.Candidate = c.fallbacks[0]
		c.request.DryRuns = nil
		c.fallbacks = c.fallbacks[1:]
		return true, nil
	case answer.Verdict == strategy.NeedsDryRun:
		c.request.DryRuns = append(slices.Clip(c.request.DryRuns), run.forStrategy())
		return true, nil
	case run.refusal == nil && len(run.changes) == 0:
		// Writing the repair would change nothing, so there is nothing to repair.
		return false, c.accept(ctx, "")
	}
	if run.basis == byPrediction {
		return c.repairAsPredicted(ctx, answer, run)
	}
	return c.repair(ctx, answer, run)
}

// accept concludes that the object is in sync.
func (c *check) accept(ctx context.Context, memo string) error {
	before := c.request.Record
	if err := c.keepMemo(ctx, memo); err != nil {
		return err
	}
	if !c.request.Written {
		c.checker.Reporter.Checked(c.desired.policy.Strategy, "in_sync")
		c.results.recreatedFor = nil
	}
	c.noteAccepted()
	c.conclude(c.results.contest.inSync(time.Now()))
	c.results.inSync = c.fingerprint
	if c.request.Record != before {
		c.results.inSync = fingerprintOf(c.request)
	}
	return nil
}

// failure is the finding for an object that could not be checked.
func failure(d *Desired, err error) *Finding {
	finding := &Finding{Ref: d.ref, Strategy: d.policy.Strategy, Reason: CheckFailed, Cause: err.Error()}
	if errors.Is(err, host.ErrUnavailable) || errors.Is(err, host.ErrNotFound) {
		finding.Reason = StrategyUnavailable
	}
	return finding
}

// conclude ends the check, with nil if there is nothing to report.
func (c *check) conclude(finding *Finding) {
	if c.results.settle(c.state, finding, time.Now()) && finding.Reason.IsDrift() {
		c.checker.Reporter.Found(*finding)
	}
	c.keepRemarks()
}

// keepRemarks remembers what the strategies have said, and reports what is new of it.
func (c *check) keepRemarks() {
	said := c.chain.remarks
	reporter := c.checker.Reporter
	if said.Warning != "" && said.Warning != c.results.warning {
		reporter.Warned(c.desired.ref, said.Warning)
	}
	var tolerance *Tolerance
	if len(said.Tolerated) > 0 {
		tolerance = &Tolerance{Ref: c.desired.ref, Paths: c.shownPaths(said.Tolerated), Reason: said.Toleration}
	}
	if tolerance != nil && !reflect.DeepEqual(tolerance, c.results.tolerance) {
		reporter.Tolerated(*tolerance)
	}
	c.results.tolerance = tolerance
	c.results.warning = said.Warning
	c.results.isContextual = c.chain.isContextual
	c.results.recheckAt(said.RecheckAt, time.Now())
}

// mayWrite reports whether the object's mode, and any fight over it, allow a write now.
func (c *check) mayWrite() bool {
	return c.state.mode == config.Correct && !c.results.contest.isWaiting(time.Now())
}
