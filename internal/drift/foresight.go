package drift

import (
	"context"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// open presents the object to a strategy that has yet to judge it. The dry runs that it is likely to ask for, and
// that the precedent would stand in for, go along with the request. If it uses one, that saves a call.
func (c *check) open(ctx context.Context) (bool, error) {
	asks, err := c.present(ctx)
	if asks && len(c.trials) == 0 {
		c.foreseen = c.foresee()
	}
	return asks, err
}

func (c *check) foresee() []*trial {
	isNew := c.memory.precedent.created
	if isNew && c.request.Record != "" {
		// Its first memo is there to spare it a trial.
		return nil
	}
	stored, candidate := c.lastStored(), c.request.Candidate
	likely := []map[string]any{candidate}
	if !isNew && !jsonvalue.Equal(stored, candidate) {
		// Putting back only what was edited gives the object as it last was.
		likely = append(likely, stored)
	}
	var trials []*trial
	for _, sent := range likely {
		if t := c.recallFrom(stored, sent); t != nil {
			trials = append(trials, t)
		}
	}
	return trials
}

// question is the request, with what has been foreseen for it.
func (c *check) question() host.Question {
	question := host.Question{Request: c.request}
	for _, t := range c.foreseen {
		question.Known = append(question.Known, host.KnownDryRun{Object: t.sent, Result: t.result})
	}
	return question
}

// noteUsed leaves the check as if the strategy had asked for the foreseen trial that it has used, if any.
func (c *check) noteUsed(result host.Result) {
	if result.UsedDryRun > 0 {
		t := c.foreseen[result.UsedDryRun-1]
		c.trials, c.request.DryRuns = []*trial{t}, []strategy.DryRun{t.forStrategy()}
	}
	c.foreseen = nil
}
