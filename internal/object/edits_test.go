package object

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestEditsUndoneBy(t *testing.T) {
	data := func(value any) map[string]any { return map[string]any{"data": map[string]any{"a": value}} }
	for name, c := range map[string]struct {
		before, live, next any
		manager            string
		isUndone           bool
	}{
		"the chart's own change":       {"1", "1", "2", FieldManager, false},
		"a normalised value":           {"1000m", "1", "2", FieldManager, false},
		"a value of the Helm CLI's":    {"1000m", "1", "2", "helm", false},
		"an edit":                      {"1", "hot", "2", "person", true},
		"an edit that stays":           {"1", "hot", "hot", "person", false},
		"the same value, applied":      {"1", "1", "2", "person", false},
		"an addition that is dropped":  {nil, "hot", nil, "person", true},
		"a removal":                    {"1", nil, "1", FieldManager, true},
		"a zero that the server drops": {false, nil, true, FieldManager, false},
		"a zero that the server keeps": {false, nil, false, FieldManager, true},
		"a field that the chart adds":  {nil, nil, "1", FieldManager, false},
	} {
		managers := []Manager{{Name: c.manager, Fields: jsontext.Value(`{"f:data":{"f:a":{}}}`)}}
		pair, err := NewPair(Ref{}, data(c.next), Live{Object: data(c.live), Managers: managers}, nil, Sharing{})
		if err != nil {
			t.Fatal(err)
		}
		if got := pair.EditsUndoneBy(Transition{Before: []map[string]any{data(c.before)}}, data(c.next), true); (len(got) > 0) != c.isUndone {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
