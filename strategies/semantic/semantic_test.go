package semantic

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/plugins/strategytest"
	"github.com/skeg-operator/skeg/test/property"
)

func TestConforms(t *testing.T) {
	strategytest.Conform(t, Strategy{}, nil)
}

var schema = &strategy.Schema{Fields: map[string]*strategy.Schema{
	"selector": {Atomic: true},
	"limits":   {Elem: &strategy.Schema{Quantity: true}},
	"env":      {Keys: []string{"name"}},
	"volumes":  {Keys: []string{"name"}, Elem: &strategy.Schema{Union: true}},
	"ports":    {Keys: []string{"port", "protocol"}, Elem: &strategy.Schema{Fields: map[string]*strategy.Schema{"protocol": {Default: "TCP"}}}},
}}

func TestOverlay(t *testing.T) {
	const inSync = ""
	for _, c := range []struct{ name, desired, live, want string }{
		{"an added field stays", `{a: 1}`, `{a: 1, b: 2}`, inSync},
		{"a changed field goes back", `{a: {x: 1}}`, `{a: {x: 2, z: 3}}`, `{a: {x: 1, z: 3}}`},
		{"quantities are compared by amount", `{limits: {cpu: 0.5, memory: 1024Mi}}`, `{limits: {cpu: 500m, memory: 1Gi}}`, inSync},
		{"other text is not", `{note: 1024Mi}`, `{note: 1Gi}`, `{note: 1024Mi}`},
		{"null, an empty keyed list and an empty map declare nothing", `{a: null, env: [], m: {}}`, `{a: 1, env: [{name: A}]}`, inSync},
		{"an empty atomic list is a value", `{args: []}`, `{args: [x]}`, `{args: []}`},
		{"which the server leaves out", `{args: []}`, `{}`, inSync},
		{"an empty selector is a value", `{selector: {}}`, `{}`, `{selector: {}}`},
		{"a selector cannot be widened", `{selector: {a: x}}`, `{selector: {a: x, b: z}}`, `{selector: {a: x}}`},
		{"false is a value", `{mount: false}`, `{}`, `{mount: false}`},
		{"an added item keeps its place", `{env: [{name: A}, {name: B}]}`, `{env: [{name: A}, {name: X}, {name: B}]}`, inSync},
		{"order matters", `{env: [{name: A}, {name: B}]}`, `{env: [{name: B}, {name: A}]}`, `{env: [{name: A}, {name: B}]}`},
		{"items with one key pair up in order", `{env: [{name: A, value: x}, {name: A, value: z}]}`, `{env: [{name: A, value: x}, {name: A, value: z}]}`, inSync},
		{"a declared item cannot be shadowed", `{env: [{name: A}]}`, `{env: [{name: A}, {name: A, value: z}]}`, `{env: [{name: A}]}`},
		{"a key's default identifies an item", `{ports: [{port: 1}]}`, `{ports: [{port: 1, protocol: UDP}, {port: 1, protocol: TCP}]}`, inSync},
		{"an empty member of a union is a choice", `{volumes: [{name: v, emptyDir: {}}]}`, `{volumes: [{name: v, hostPath: {path: /}}]}`,
			`{volumes: [{name: v, emptyDir: {}, hostPath: {path: /}}]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want == inSync {
				c.want = c.live
			}
			if got := overlay(property.Object(t, c.desired), property.Object(t, c.live), schema); !strategy.Equal(got, property.Object(t, c.want)) {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestARepairIsInSyncAndKeepsAdditions(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		desired, live := property.Map(3).Draw(t, "desired"), property.Map(3).Draw(t, "live")
		live["added"] = true
		before := strategy.Clone([]any{desired, live})
		repair, _ := overlay(desired, live, nil).(strategy.Object)
		if repair["added"] != true || !strategy.Equal(overlay(desired, repair, nil), repair) || !strategy.Equal(before, []any{desired, live}) {
			t.Fatalf("the repair is %v", repair)
		}
	})
}

func TestARejectedRepairFallsBackOnTheCandidate(t *testing.T) {
	request := strategy.Request{
		Desired: strategy.Object{"value": "x"}, Live: strategy.Object{"valueFrom": "y"}, Candidate: strategy.Object{"value": "x", "injected": true},
		DryRuns: []strategy.DryRun{{Rejection: "may not have both"}},
	}
	if answer, err := (Strategy{}).Check(request); err != nil || answer.Verdict != strategy.Drifted || !strategy.Equal(answer.Object, request.Candidate) {
		t.Errorf("got %+v, %v", answer, err)
	}
}
