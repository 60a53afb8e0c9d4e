package action

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

func TestRollbackHooks(t *testing.T) {
	sealed := release.Revision{Sealed: true}
	tests := []struct {
		name             string
		deployed, undone release.Revision
		runs             []release.HookRun
		hasFailed        bool
		want             string
	}{
		{name: "an upgrade was cut short", deployed: sealed, undone: sealed},
		{name: "after it had run a hook", deployed: sealed, undone: sealed, runs: []release.HookRun{{}}, want: "deployed"},
		{name: "an upgrade has failed", deployed: sealed, undone: sealed, hasFailed: true, want: "deployed"},
		{name: "a rollback was cut short", deployed: sealed, undone: release.Revision{Sealed: true, RollingBack: true}, want: "deployed"},
		{name: "an upgrade has failed its health gate", deployed: sealed, undone: release.Revision{Sealed: true, AtGateSince: time.Unix(1, 0)}, want: "deployed"},
		{name: "unsealed hooks never run", undone: sealed, hasFailed: true, want: "undone"},
		{name: "another program's revision", deployed: sealed, hasFailed: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			deployed := &helm.Record{Revision: test.deployed, Output: render.Output{Hooks: []render.Hook{{Name: "deployed"}}}}
			undone := &helm.Record{Revision: test.undone, Output: render.Output{Hooks: []render.Hook{{Name: "undone"}}}}
			undone.Progress.Runs = test.runs
			got := ""
			for _, hook := range rollbackHooks(deployed, undone, test.hasFailed) {
				got += hook.Name
			}
			expect(t, got, test.want)
		})
	}
}

func TestRollbackObjects(t *testing.T) {
	a, b := configMap("a"), configMap("b")
	both := []inventory.Object{a, b}
	unserved := configMap("a")
	unserved.Ref.Plural = ""
	outmoded := configMap("a")
	outmoded.Ref.Version = "v2"
	trusted := func(o inventory.Object) []inventory.Former { return []inventory.Former{{Object: o, Trusted: true}} }
	tests := []struct {
		name                 string
		deployed, unfinished []inventory.Former
		last                 attempt
		everything           bool
		written              []object.Key
		// pruned has the origin of each former object that is not written.
		pruned map[string]fate.Origin
	}{
		{name: "an untouched object is left alone", deployed: trusted(a), last: attempt{wanted: both}},
		{name: "unless everything is written", deployed: trusted(a), last: attempt{wanted: both}, everything: true, written: keysOf(a)},
		{name: "a changed object", deployed: trusted(a), last: attempt{wanted: both, written: keysOf(a)}, written: keysOf(a)},
		{name: "a dropped object", deployed: trusted(a), last: attempt{wanted: both[1:]}, written: keysOf(a)},
		{name: "a created object", last: attempt{wanted: both, written: keysOf(b), absent: keysOf(b)}, pruned: map[string]fate.Origin{"b": fate.Attempt}},
		{name: "an adopted object", last: attempt{wanted: both, written: keysOf(b)}, pruned: map[string]fate.Origin{"b": fate.Adopted}},
		{name: "an earlier attempt's object", unfinished: []inventory.Former{{Object: b, Origin: fate.Attempt}}, pruned: map[string]fate.Origin{"b": fate.Attempt}},
		{name: "an untrusted object is neither written nor pruned", deployed: []inventory.Former{{Object: a}}, unfinished: trusted(a), everything: true},
		{name: "nor is one of a kind that is gone", deployed: trusted(unserved), unfinished: trusted(a), everything: true},
		{name: "nor is one in a version that is gone", deployed: trusted(outmoded), unfinished: trusted(a), everything: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			wanted, formers := rollbackObjects(test.deployed, test.unfinished, test.last, test.everything)
			expect(t, keysOf(wanted...), test.written)
			pruned := map[string]fate.Origin{}
			for _, former := range formers {
				if !slices.ContainsFunc(wanted, hasKey(former.Object.Ref.Key())) {
					pruned[former.Object.Ref.Name] = former.Origin
				}
			}
			if !maps.Equal(pruned, test.pruned) {
				t.Errorf("pruned %v, want %v", pruned, test.pruned)
			}
		})
	}
}

func TestWhatARollbackGoesOnDespite(t *testing.T) {
	webhookDown := apierrors.NewInternalError(errors.New("failed calling webhook"))
	for name, c := range map[string]struct {
		err             error
		hasWaited, want bool
	}{
		"a refusal":                    {errForbidden, false, true},
		"a failed hook":                {errors.New("it failed"), false, true},
		"an object that is going":      {waiting.ErrTerminating, false, true},
		"the resource's deletion":      {waiting.ErrResourceGoing, true, false},
		"an outage":                    {apierrors.NewServiceUnavailable("down"), true, false},
		"a webhook that is down":       {webhookDown, false, false},
		"and has been waited for long": {webhookDown, true, true},
	} {
		t.Run(name, func(t *testing.T) { expect(t, mayRollBackDespite(c.err, c.hasWaited), c.want) })
	}
}
