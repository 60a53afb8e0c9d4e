package drift

import (
	"testing"
	"time"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

func TestWhichFirstChecksAForecastSettles(t *testing.T) {
	asked := strategy.Request{Key: []byte("key"), Desired: strategy.Object{"a": "b"}, Live: strategy.Object{"a": "b"}, Candidate: strategy.Object{"a": "b"}}
	for name, c := range map[string]struct {
		answer  strategy.Answer
		check   func(*strategy.Request)
		settles bool
	}{
		"the same request":           {check: func(*strategy.Request) {}, settles: true},
		"a strategy that warns":      {answer: strategy.Answer{Warning: "mind"}, check: func(*strategy.Request) {}},
		"one that wants a recheck":   {answer: strategy.Answer{RecheckAt: time.Unix(1, 0)}, check: func(*strategy.Request) {}},
		"a memo that was not stored": {check: func(r *strategy.Request) { r.Record = "" }},
		"another live object":        {check: func(r *strategy.Request) { r.Live = strategy.Object{"a": "c"} }},
		"another desired object":     {check: func(r *strategy.Request) { r.Desired = strategy.Object{"a": "c"} }},
		"another candidate":          {check: func(r *strategy.Request) { r.Candidate = strategy.Object{"a": "c"} }},
		"another key":                {check: func(r *strategy.Request) { r.Key = []byte("other") }},
		"other options":              {check: func(r *strategy.Request) { r.Options = strategy.Options{"replicas": "enforce"} }},
		"unknown owners":             {check: func(r *strategy.Request) { r.OwnershipUnknown = true }},
	} {
		t.Run(name, func(t *testing.T) {
			c.answer.Record = "memo"
			memo, checked := (&forecast{request: asked}).memo(c.answer), asked
			checked.Record = memo.Value
			c.check(&checked)
			if settles := memo.foretold == fingerprintOf(checked); settles != c.settles {
				t.Errorf("the forecast settles the check: %v", settles)
			}
		})
	}
}
