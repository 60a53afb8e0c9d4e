package drift

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// maxConflicts is how often a check starts over because the object changed under it.
const maxConflicts = 10

var errChanged = errors.New("the object keeps changing")

// absent is the digest of an object that is gone.
const absent = 1

// check is one pass over one object.
type check struct {
	*Monitor
	*object
	state    seen
	snapshot *cluster.Snapshot
	unread   bool

	description description
	pair        *pair
	request     strategy.Request
	// digest is that of the request, and trials are its dry runs.
	digest    uint64
	trials    []*trial
	conflicts int
	// comparison, if set, takes the outcome in place of the monitor.
	comparison *Comparison
}

// observe reads the object, deals with the cases that need no strategy, and reports
// whether the strategy has to be asked. While an earlier check is busy, it only reads.
func (c *check) observe(ctx context.Context, busy bool) bool {
	var err error
	if c.ref.Plural == "" {
		if c.unread = true; busy || time.Now().Before(c.due) {
			return false
		}
		err = c.resolve()
	}
	if err == nil {
		settled := !busy && c.seen.digest == absent && c.seen.mode == c.state.mode && time.Now().Before(c.due)
		c.snapshot, err = c.read(ctx, c.object, settled)
	}
	if c.unread = err != nil; busy {
		return false
	}
	if c.state.digest = absent; c.snapshot != nil {
		c.state.digest = c.snapshot.Digest
	}
	if c.hasReplicas && c.ref.Namespaced {
		c.state.scaling = c.engine.cachedScaling(ctx, c.ref)
	}
	switch {
	case err != nil && c.state.mode != watches.Disabled:
		c.state.digest = 0
		c.fail(err)
	case c.state == c.seen && time.Now().Before(c.due):
	case c.state.mode == watches.Disabled, c.snapshot == nil && c.transient, c.snapshot != nil && c.snapshot.Terminating:
		c.conclude(nil)
	case c.snapshot == nil:
		c.restore(ctx)
	default:
		return true
	}
	return false
}

// resolve looks again for a kind that was not served.
func (c *check) resolve() error {
	resource, err := c.engine.Cluster.Resource(c.ref.GroupVersionKind)
	if err != nil {
		return err
	}
	c.Halt()
	c.note(c.ref, nil)
	if c.ref.Resource = resource; !resource.Namespaced {
		c.ref.Namespace = ""
	}
	c.subscribe()
	return nil
}

// begin builds the request for the strategy, and reports whether it has to be sent.
func (c *check) begin(ctx context.Context) (bool, error) {
	if c.policyError != nil {
		return false, c.policyError
	}
	desired, err := jsonvalue.Decode(c.desired)
	if err != nil {
		return false, err
	}
	if c.pair, err = c.newPair(ctx, c.object, desired, c.snapshot, c.description); err != nil {
		return false, err
	}
	p := c.pair
	if owners := missingOwner(p); owners != nil && c.state.mode == watches.Correct && !c.contest.holding() {
		if err := c.adopt(ctx, owners); err != nil {
			return false, err
		}
		return c.begin(ctx)
	}
	earlier, earlierDigest := c.request.DryRuns, c.digest
	c.request = strategy.Request{
		Options: c.policy.Options, Key: c.engine.strategyKey(c.policy.Strategy),
		Desired: p.view(p.desired), Live: p.view(p.live), OwnershipUnknown: len(p.owners) == 0,
	}
	c.request.Candidate = fields.Candidate(c.request.Desired, c.request.Live, p.owners, p.schema)
	c.request.Record, _ = metadataMap(p.live, "annotations")[c.description.RecordAnnotation].(string)
	// Most changes to an object are to parts that the strategy does not see. They spoil
	// neither a verdict nor, when they make a write conflict, the dry runs before it.
	if c.digest = c.requestDigest(); c.digest == earlierDigest {
		c.request.DryRuns = earlier
	} else {
		c.trials = nil
	}
	if c.inSync == c.digest && c.state.mode == c.seen.mode && time.Now().Before(c.due) {
		c.conclude(c.contest.inSync())
		return false, nil
	}
	if c.description.WantsSchema {
		c.request.Schema = fields.Prune(p.schema, c.request.Desired)
	}
	return true, nil
}

// newPair decodes a live object and hides what its policy leaves to others.
func (m *Monitor) newPair(ctx context.Context, o *object, desired map[string]any, live *cluster.Snapshot, described description) (*pair, error) {
	schema, err := m.engine.Cluster.Schema(ctx, o.ref.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	p, err := newPair(o.ref, desired, live, schema)
	if err != nil {
		return nil, err
	}
	if charts.IsSecret(p.live) {
		m.masks.Put("live "+o.ref.String(), mask.SecretValues(p.live))
	}
	scaling := scalingManual
	if o.hasReplicas && o.ref.Namespaced {
		scaling = m.engine.cachedScaling(ctx, o.ref)
		// An autoscaler's first write can arrive ahead of the event that announces it.
		if scaling != scalingAutomatic && p.scaledByController() || scaling == scalingUnknown && o.scope == nil {
			scaling = m.engine.listedScaling(ctx, o.ref)
		}
	}
	p.hide(o.policy.Ignore, described.leaves, scaling)
	return p, nil
}

var requestSeed = maphash.MakeSeed()

func (c *check) requestDigest() uint64 {
	var digest maphash.Hash
	digest.SetSeed(requestSeed)
	r := c.request
	jsonvalue.Hash(&digest, []any{r.Desired, r.Live, r.Candidate, r.Record, r.OwnershipUnknown})
	return digest.Sum64()
}

// advance acts on the strategy's answer, and reports whether to ask it again.
func (c *check) advance(ctx context.Context, answer strategy.Answer) (bool, error) {
	if c.request.Written && answer.Verdict != strategy.InSync {
		return false, nil
	}
	if answer.Verdict == strategy.InSync {
		return false, c.accept(ctx, answer.Record)
	}
	if err := c.pair.vet(answer.Object); err != nil {
		return false, err
	}
	if answer.Verdict == strategy.NeedsDryRun && len(c.request.DryRuns) == strategy.MaxDryRuns {
		return false, fmt.Errorf("the strategy asked for more than %d dry runs", strategy.MaxDryRuns)
	}
	trial, err := c.try(ctx, answer.Object)
	switch {
	case err != nil:
		return false, err
	case answer.Verdict == strategy.NeedsDryRun:
		c.request.DryRuns = append(c.request.DryRuns, trial.DryRun)
		return true, nil
	case trial.Result != nil && len(trial.changes) == 0:
		// Writing the repair would change nothing, so there is nothing to repair.
		return false, c.accept(ctx, "")
	}
	c.observer.Checked(c.policy.Strategy, "drifted")
	return c.repair(ctx, answer, trial)
}

// accept concludes that the object is in sync.
func (c *check) accept(ctx context.Context, record string) error {
	if err := c.keepRecord(ctx, record); err != nil {
		return err
	}
	if !c.request.Written {
		c.observer.Checked(c.policy.Strategy, "in_sync")
		c.recreatedFor = nil
	}
	c.conclude(c.contest.inSync())
	c.inSync = c.requestDigest()
	return nil
}

// step runs one step of the check, and reports whether the strategy has to be asked.
// If the object has changed meanwhile, the check starts over.
func (c *check) step(ctx context.Context, run func(context.Context) (bool, error)) bool {
	again, err := run(ctx)
	for (errors.Is(err, errChanged) || apierrors.IsConflict(err) || apierrors.IsNotFound(err)) && c.conflicts < maxConflicts {
		c.conflicts++
		refused := c.snapshot
		if c.snapshot, err = c.read(ctx, c.object, false); c.snapshot != nil && c.snapshot.ResourceVersion == refused.ResourceVersion {
			c.snapshot, err = c.fetch(ctx, c.object)
		}
		if err != nil {
			break
		}
		if c.snapshot == nil || c.snapshot.Terminating {
			// The event that says so brings the next pass.
			return false
		}
		c.state.digest = c.snapshot.Digest
		again, err = c.begin(ctx)
	}
	if err != nil && ctx.Err() == nil {
		c.fail(err)
	}
	return again && err == nil
}

// fail concludes that the object could not be checked.
func (c *check) fail(err error) {
	finding := &Finding{Ref: c.ref, Strategy: c.policy.Strategy, Reason: CheckFailed, Cause: err.Error()}
	if errors.Is(err, host.ErrUnavailable) || errors.Is(err, host.ErrNotFound) {
		finding.Reason = StrategyUnavailable
	}
	c.observer.Checked(c.policy.Strategy, "error")
	c.conclude(finding)
}

// conclude ends the check, with nil if there is nothing to report.
func (c *check) conclude(finding *Finding) {
	if c.comparison != nil && finding != nil {
		c.comparison.Finding = *finding
	}
	c.settle(c.state, finding)
	if c.note(c.ref, finding) && finding.Reason.IsDrift() {
		c.observer.Found(*finding)
	}
}
