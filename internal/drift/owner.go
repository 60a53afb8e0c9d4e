package drift

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
)

// protect keeps an object from being deleted by mistake, whatever the object's mode is. It always returns a version of the object.
func (m *Monitor) protect(ctx context.Context, d *Desired, live *kube.Snapshot) (*kube.Snapshot, error) {
	written, err := m.checker.Release.Protect(ctx, d.ref, live, d.referenced)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The event for the newer version brings another check.
		return live, nil
	case err != nil:
		return live, fmt.Errorf("keeping it from being deleted with the resource: %w", err)
	}
	return written, nil
}

// takeOwnership reports whether the live object is the release's to check. If it is, it gets the owner
// reference that it should have. If it is not, the check is concluded.
func (c *check) takeOwnership(ctx context.Context) (bool, error) {
	release := c.checker.Release
	ref := c.desired.ref
	held, err := release.Own(ctx, ref, c.live, inventory.Deployed)
	if notOwn, ok := errors.AsType[*apply.NotOwnError](err); ok {
		c.giveUp(notOwn)
		return false, nil
	}
	c.held = held
	if err != nil || !c.mayWrite() {
		return err == nil, err
	}
	if adopted, err := release.NoteAdoption(ctx, held); err != nil {
		return false, fmt.Errorf("marking it as adopted: %w", err)
	} else if adopted != nil {
		c.advanceTo(adopted)
		return c.takeOwnership(ctx)
	}
	written, added, err := release.SyncOwnerReference(ctx, c.object, held)
	if err != nil {
		return false, fmt.Errorf("setting the owner reference: %w", err)
	}
	if written == nil {
		return true, nil
	}
	finding := Finding{Ref: ref, Strategy: c.desired.policy.Strategy, Paths: []string{"/metadata/ownerReferences"}}
	if added && !c.results.upgraded {
		c.checker.Reporter.Corrected(finding)
	}
	c.results.contest.repaired(finding, time.Now())
	c.advanceTo(written)
	c.held, err = release.Own(ctx, ref, written, inventory.Deployed)
	return err == nil, err
}

// giveUp reports an object that is not the release's.
func (c *check) giveUp(notOwn *apply.NotOwnError) {
	finding := Finding{Ref: c.desired.ref, Strategy: c.desired.policy.Strategy, Reason: OwnedElsewhere, Holder: notOwn.Holder}
	if notOwn.Holder == "" {
		finding.Reason = DriftDetected
		finding.Paths = []string{"/metadata/annotations"}
		finding.Cause = "it holds data and has no owner, so it may be someone else's; `adopt: true` in watches.yaml takes it over"
	}
	c.checker.Reporter.Checked(finding.Strategy, "drifted")
	c.conclude(&finding)
}
