package drift

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
)

// takeHold reports whether the live object is the release's to check. If it is, it gets the owner
// reference that it should have. If it is not, the check is concluded.
func (c *check) takeHold(ctx context.Context) (bool, error) {
	release, ref := c.checker.Release, c.desired.ref
	held, err := release.Hold(ctx, ref, c.live, apply.Deployed)
	if notOwn, ok := errors.AsType[*apply.NotOwnError](err); ok {
		return false, c.giveUp(ctx, notOwn)
	}
	c.held = held
	if err != nil || !c.mayWrite() {
		return err == nil, err
	}
	written, added, err := release.Tie(ctx, c.object, held)
	if err != nil {
		return false, fmt.Errorf("setting the owner reference: %w", err)
	}
	if written == nil {
		return true, nil
	}
	finding := Finding{Ref: ref, Strategy: c.desired.policy.Strategy, Paths: []string{"/metadata/ownerReferences"}}
	if added && !c.memory.upgraded {
		c.checker.Observer.Corrected(finding)
	}
	c.memory.contest.repaired(finding, time.Now())
	c.advanceTo(written)
	c.held, err = release.Hold(ctx, ref, written, apply.Deployed)
	return err == nil, err
}

// giveUp reports an object that is not the release's, and keeps the garbage collector from taking it with the resource.
func (c *check) giveUp(ctx context.Context, notOwn *apply.NotOwnError) error {
	finding := Finding{Ref: c.desired.ref, Strategy: c.desired.policy.Strategy, Reason: OwnedElsewhere, Holder: notOwn.Holder}
	if notOwn.Holder == "" {
		finding.Reason, finding.Paths = DriftDetected, []string{"/metadata/annotations"}
		finding.Cause = "it holds data and has no owner, so it may be someone else's; `adopt: true` in watches.yaml takes it over"
	}
	if c.state.mode == config.Correct {
		untied, err := c.checker.Release.Untie(ctx, c.desired.ref, c.live)
		if err != nil {
			return fmt.Errorf("taking off the owner reference: %w", err)
		}
		c.advanceTo(untied)
	}
	c.checker.Observer.Checked(finding.Strategy, "drifted")
	c.conclude(&finding)
	return nil
}
