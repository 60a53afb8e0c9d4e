package drift

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// accepted is what the server last made of an object that was in sync. In two common cases it tells what
// a dry run would answer: just after the object was created, and when someone has edited it since.
type accepted struct {
	// stored is nil if there is no precedent.
	stored *kube.Snapshot
	// sent is the fingerprint of a visible part that the server has turned into stored, if one is known.
	sent jsonvalue.Fingerprint
	// created is set if stored is the answer to creating the desired object.
	created bool
}

// follow keeps a precedent from holding on to an old version of its object, where only the status is new.
func (p *accepted) follow(live *kube.Snapshot) {
	if p.stored != nil && live != nil && p.stored.Digest == live.Digest {
		p.stored = live
	}
}

// noteAccepted notes that the live object is in sync, and what the server makes of the trials that changed nothing.
func (c *check) noteAccepted() {
	p := accepted{stored: c.live}
	if c.request.Written || c.checkState.inSync == c.fingerprint {
		p.sent = c.checkState.accepted.sent
	}
	if at := slices.IndexFunc(c.dryRuns, func(t *dryRunResult) bool { return t.refusal == nil && len(t.changes) == 0 }); at >= 0 {
		p.sent = jsonvalue.FingerprintOf(c.dryRuns[at].sent)
	}
	c.checkState.accepted = p
}

// lastStored returns the visible part of the precedent, or nil if this object has none.
func (c *check) lastStored() map[string]any {
	stored := c.checkState.accepted.stored
	if stored == nil || stored.UID != c.live.UID {
		return nil
	}
	if stored.Digest == c.live.Digest {
		return c.request.Live
	}
	decoded, err := stored.Decode()
	if err != nil {
		return nil
	}
	return c.pair.View.Of(decoded.Object)
}

// recall returns the trial that the precedent stands in for, or nil if the server has to be asked.
func (c *check) recall(sent map[string]any) *dryRunResult {
	stored := c.lastStored()
	p, live, schema := c.checkState.accepted, c.request.Live, c.pair.View.Schema
	if stored == nil {
		return nil
	}
	if p.created {
		if jsonvalue.Equal(stored, live) && creationShows(c.request, sent, schema) {
			return &dryRunResult{sent: sent, result: live, basis: creation}
		}
		return nil
	}
	// Someone has changed a field, and so taken it from the operator, that the server has accepted as it is
	// now to be sent. What admission changes has no new owner, so it never gets here.
	changes := slices.DeleteFunc(fields.Diff(live, stored, schema), sameAt(sent, live, schema))
	takenAsSent := sameAt(sent, stored, schema)
	edited := slices.ContainsFunc(changes, func(path fields.Path) bool { return takenAsSent(path) && c.pair.IsTakenOver(path) })
	if edited && c.mayWrite() && (jsonvalue.Equal(sent, stored) || p.sent != 0 && jsonvalue.FingerprintOf(sent) == p.sent) {
		return &dryRunResult{sent: sent, result: stored, changes: changes, basis: prediction}
	}
	return nil
}

// creationShows reports whether a live object that is just as it was created can stand for a dry run of sent.
func creationShows(request strategy.Request, sent map[string]any, schema *strategy.Schema) bool {
	return jsonvalue.Equal(sent, request.Candidate) && fields.OnlyAdds(request.Live, sent, schema)
}

// hasPredicted reports whether the strategy may have been told of a dry run that only a write can confirm.
func (c *check) hasPredicted() bool {
	return slices.ContainsFunc(c.dryRuns, func(t *dryRunResult) bool { return t.basis == prediction })
}

// askServer goes back to the present strategy's first question, to answer it with a real dry run.
func (c *check) askServer(ctx context.Context) (bool, error) {
	c.checkState.accepted, c.fingerprint = accepted{}, 0
	return c.present(ctx)
}

// confirm replaces the changes that a trial has predicted by those that its write has made.
func (c *check) confirm(t *dryRunResult, written *kube.Snapshot) error {
	decoded, err := written.Decode()
	if err != nil {
		return err
	}
	live, schema := c.request.Live, c.pair.View.Schema
	t.result = c.pair.View.Of(decoded.Object)
	t.changes = slices.DeleteFunc(fields.Diff(live, t.result, schema), sameAt(t.sent, live, schema))
	return nil
}
