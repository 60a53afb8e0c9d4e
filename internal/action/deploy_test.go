package action

import (
	"slices"
	"testing"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestResumable(t *testing.T) {
	fresh := &release.Inputs{Data: &release.Data{Claims: true}, Regenerated: "once"}
	same := func(change func(*release.Revision)) release.Revision {
		r := release.Revision{Number: 2, Sealed: true, SameChart: true, Values: "digest", Inputs: new(*fresh)}
		if change != nil {
			change(&r)
		}
		return r
	}
	unsealed := same(func(r *release.Revision) { r.Sealed = false })
	const none = -1
	tests := []struct {
		name    string
		records []*helm.Record
		want    int
	}{
		{"the same inputs", recordsOf(same(nil)), 0},
		{"the latest of two", recordsOf(same(nil), same(nil)), 1},
		{"one before a record that does not count", recordsOf(same(nil), unsealed), 0},
		{"the inputs of an earlier version", recordsOf(same(func(r *release.Revision) { r.Inputs = &release.Inputs{} })), 0},
		{"no seal", recordsOf(unsealed), none},
		{"another chart", recordsOf(same(func(r *release.Revision) { r.SameChart = false })), none},
		{"other values", recordsOf(same(func(r *release.Revision) { r.Values = "other" })), none},
		{"another number", recordsOf(same(func(r *release.Revision) { r.Number = 3 })), none},
		{"no inputs", recordsOf(same(func(r *release.Revision) { r.Inputs = nil })), none},
		{"other lookups", recordsOf(same(func(r *release.Revision) { r.Inputs.Lookups = []release.Lookup{{Fingerprint: "x"}} })), none},
		{"a regeneration since", recordsOf(same(func(r *release.Revision) { r.Inputs.Regenerated = "" })), none},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			record, inputs := resumable(test.records, 2, "digest", fresh)
			expect(t, slices.Index(test.records, record), test.want)
			if test.want != none {
				expect(t, inputs, fresh)
			}
		})
	}
}

func TestCreatedAndTrustedKeys(t *testing.T) {
	a, absent := configMap("a"), configMap("absent")
	made := inventory.Former{Object: a, Origin: fate.Attempt, Trusted: true}
	tests := []struct {
		name             string
		formers          []inventory.Former
		created, trusted []object.Key
	}{
		{"made by an earlier attempt", []inventory.Former{made}, keysOf(absent, a), nil},
		{"adopted by an earlier attempt", []inventory.Former{{Object: a}}, keysOf(absent), nil},
		{"also deployed", []inventory.Former{{Object: a, Deployed: true}, made}, keysOf(absent), nil},
		{"deployed and trusted", []inventory.Former{{Object: a, Deployed: true, Trusted: true, Origin: fate.Revision}}, keysOf(absent), keysOf(a)},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			expect(t, createdKeys(keysOf(absent), test.formers), test.created)
			expect(t, trustedKeys(test.formers), test.trusted)
		})
	}
}
