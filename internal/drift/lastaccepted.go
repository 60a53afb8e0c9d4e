package drift

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// lastAccepted is what the server last made of an object that was in sync. In two common cases it tells what
// a dry run would answer: just after the object was created, and when someone has edited it since.
type lastAccepted struct {
	// stored is nil if no version is known to have been accepted.
	stored *kube.Snapshot
	// sent is the fingerprint of a visible part that the server has turned into stored, if one is known.
	sent jsonvalue.Fingerprint
	// created is set if stored is the answer to creating the desired object.
	created bool
}

// follow replaces the accepted version by the live one if only the status is new, so that the old one can be freed.
func (last *lastAccepted) follow(live *kube.Snapshot) {
	if last.stored != nil && live != nil && last.stored.Digest == live.Digest {
		last.stored = live
	}
}

// noteAccepted notes that the live object is in sync, and what the server makes of the dry runs that changed nothing.
func (c *check) noteAccepted() {
	last := lastAccepted{stored: c.live}
	if c.request.Written || c.results.inSync == c.fingerprint {
		last.sent = c.results.accepted.sent
	}
	if at := slices.IndexFunc(c.dryRuns, func(run *dryRunResult) bool { return run.refusal == nil && len(run.changes) == 0 }); at >= 0 {
		last.sent = jsonvalue.FingerprintOf(c.dryRuns[at].sent)
	}
	c.results.accepted = last
}

// lastStored returns the visible part of the last accepted object, or nil if this object has none.
func (c *check) lastStored() map[string]any {
	stored := c.results.accepted.stored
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

// recall returns the result of a dry run as the last accepted object tells it, or nil if the server has to be asked.
func (c *check) recall(sent map[string]any) *dryRunResult {
	stored := c.lastStored()
	last := c.results.accepted
	live := c.request.Live
	schema := c.pair.View.Schema
	if stored == nil {
		return nil
	}
	if last.created {
		if jsonvalue.Equal(stored, live) && creationShows(c.request, sent, schema) {
			return &dryRunResult{sent: sent, result: live, basis: byCreation}
		}
		return nil
	}
	// Someone has changed a field, and so taken it from the operator, that the server has accepted as it is
	// now to be sent. What admission changes has no new owner, so it never gets here.
	changes := c.changesBy(sent, stored)
	takenAsSent := sameAt(sent, stored, schema)
	edited := slices.ContainsFunc(changes, func(path fields.Path) bool { return takenAsSent(path) && c.pair.IsTakenOver(path) })
	if edited && c.mayWrite() && (jsonvalue.Equal(sent, stored) || last.sent != 0 && jsonvalue.FingerprintOf(sent) == last.sent) {
		return &dryRunResult{sent: sent, result: stored, changes: changes, basis: byPrediction}
	}
	return nil
}

// creationShows reports whether a live object that is just as it was created can stand for a dry run of sent.
func creationShows(request strategy.Request, sent map[string]any, schema *strategy.Schema) bool {
	return jsonvalue.Equal(sent, request.Candidate) && fields.OnlyAdds(request.Live, sent, schema)
}

// hasPredicted reports whether the strategy may have been told of a dry run that only a write can confirm.
func (c *check) hasPredicted() bool {
	return slices.ContainsFunc(c.dryRuns, func(run *dryRunResult) bool { return run.basis == byPrediction })
}

// askServer goes back to the present strategy's first question, to answer it with a real dry run.
func (c *check) askServer(ctx context.Context) (bool, error) {
	c.results.accepted = lastAccepted{}
	c.fingerprint = 0
	return c.present(ctx)
}

// confirm replaces the changes that were predicted by those that the write has made.
func (c *check) confirm(run *dryRunResult, written *kube.Snapshot) error {
	decoded, err := written.Decode()
	if err != nil {
		return err
	}
	run.result = c.pair.View.Of(decoded.Object)
	run.changes = c.changesBy(run.sent, run.result)
	return nil
}

// changesBy returns where the result of a write differs from the live object, less what the server has changed unasked. All are visible parts.
func (c *check) changesBy(sent, result map[string]any) []fields.Path {
	live := c.request.Live
	schema := c.pair.View.Schema
	return slices.DeleteFunc(fields.Diff(live, result, schema), sameAt(sent, live, schema))
}
