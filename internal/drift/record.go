package drift

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// keepRecord writes the strategy's record, unless any write would change the object:
// a webhook that stamps the pod template would turn bookkeeping into a rollout.
func (c *check) keepRecord(ctx context.Context, record string) error {
	name := c.description.RecordAnnotation
	if name == "" || record == "" || record == c.request.Record || c.state.mode != watches.Correct || c.spoiltRecords >= maxSpoiltRecords {
		return nil
	}
	if c.engine.KeyIsTemporary && c.request.Record != "" {
		return nil
	}
	// With no pods to roll, and no trace of a webhook, the write is not worth a dry run of its own.
	harmless := fields.Get(c.request.Live, podTemplate, nil) == nil && strategy.Equal(c.request.Desired, c.request.Live)
	if len(c.trials) == 0 && !harmless {
		if _, err := c.try(ctx, c.request.Live); err != nil {
			return err
		}
	}
	if len(c.trials) > 0 && !slices.ContainsFunc(c.trials, func(t *trial) bool { return t.quiet }) {
		return nil
	}
	if c.recordAfter.IsZero() && c.hasInjectedTemplate() {
		c.recordAfter = time.Now().Add(stampResolution)
	}
	if time.Now().Before(c.recordAfter) {
		return nil
	}
	// A record says what was verified, so it is harmless on any other version, and the
	// write need not conflict with updates of the status.
	written, err := c.engine.Cluster.PatchMetadata(ctx, c.ref, "", map[string]any{"annotations": map[string]any{name: record}})
	if err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	stored, _, err := written.Decode()
	if err != nil {
		return err
	}
	if !strategy.Equal(c.pair.view(stored), c.request.Live) {
		c.spoiltRecords++
		return errChanged
	}
	c.request.Record, c.spoiltRecords = record, 0
	c.advanceTo(written)
	return nil
}

// maxSpoiltRecords ends the attempts where it is the write itself that changes the object.
const maxSpoiltRecords = 2

// stampResolution is how long a time stamp may stay the same. A dry run that comes
// sooner after the last write does not show it.
const stampResolution = 1100 * time.Millisecond

var podTemplate = fields.Path{fields.Key("spec"), fields.Key("template")}

func (c *check) hasInjectedTemplate() bool {
	return !strategy.Equal(fields.Get(c.request.Candidate, podTemplate, nil), fields.Get(c.request.Desired, podTemplate, nil))
}
