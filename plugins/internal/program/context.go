package program

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/internal/protocol"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func encodeContext(c *strategy.Context) *protocol.Context {
	if c == nil {
		return nil
	}
	r := c.Resource
	out := &protocol.Context{
		Time: c.Time.UTC().Format(time.RFC3339Nano), Labels: c.Labels, Annotations: c.Annotations,
		Resource: &protocol.Resource{ApiVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, Labels: r.Labels, Annotations: r.Annotations},
	}
	for _, change := range c.Changes {
		out.Changes = append(out.Changes, &protocol.Change{Path: protocol.Text(change.Path), Managers: change.Managers})
	}
	return out
}

func cloneContext(c *strategy.Context) *strategy.Context {
	if c == nil {
		return nil
	}
	clone := *c
	clone.Labels, clone.Annotations, clone.Changes = maps.Clone(c.Labels), maps.Clone(c.Annotations), slices.Clone(c.Changes)
	clone.Resource.Labels, clone.Resource.Annotations = maps.Clone(c.Resource.Labels), maps.Clone(c.Resource.Annotations)
	return &clone
}

func decodeSuccessor(in *protocol.Successor) (strategy.Successor, error) {
	options, err := protocol.Decode(in.GetOptions())
	return strategy.Successor{Name: in.GetName(), Options: options}, err
}

// maxTolerated bounds the paths of one answer.
const maxTolerated = 1000

// vetContextual checks the parts of an answer that only a strategy with the context may give.
func vetContextual(answer strategy.Answer, request *strategy.Request) error {
	switch {
	case request.Context == nil && (answer.Verdict == strategy.HandOver || len(answer.Tolerated) > 0):
		return errors.New("it tolerates paths or hands over, and its description does not ask for the context")
	case answer.Verdict == strategy.HandOver && answer.Successor.Name == "":
		return errors.New("it hands over, and names no successor")
	case len(answer.Tolerated) > maxTolerated:
		return fmt.Errorf("it tolerates %d paths; the limit is %d", len(answer.Tolerated), maxTolerated)
	}
	for _, path := range answer.Tolerated {
		if _, err := pointer.Parse(path); err != nil {
			return fmt.Errorf("it tolerates an invalid %w", err)
		}
	}
	return nil
}
