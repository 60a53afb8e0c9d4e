package helm

import (
	"slices"
	"testing"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/internal/object"
)

func sealable() *helmrelease.Release {
	return &helmrelease.Release{
		Name:      "app",
		Namespace: "ns",
		Version:   2,
		Info:      &helmrelease.Info{Status: deployed},
		Config:    map[string]any{"size": "large"},
		Manifest:  "kind: ConfigMap",
		Hooks: []*helmrelease.Hook{
			{Kind: "Job", Name: "a", Manifest: "kind: Job", Events: []helmrelease.HookEvent{helmrelease.HookPreUpgrade}, Weight: 1},
			{Kind: "Pod", Name: "b", Manifest: "kind: Pod", Events: []helmrelease.HookEvent{helmrelease.HookTest}},
		},
	}
}

// These values are in users' clusters. If one changes, the records of earlier versions are no longer trusted.
func TestStoredHashesDoNotChange(t *testing.T) {
	store := newStore()
	key := object.Ref{Resource: object.Secrets, Namespace: "ns", Name: "a"}.Key()
	expect(t, store.seal(sealable(), "recipe"), "d8109d06470e9baca5c664cb67212ada")
	expect(t, store.gateMark("seal", time.UnixMilli(1700000000123)), "1700000000123.c9b039302a0ab84b2cf47f2dd14fd280")
	expect(t, store.listing(verifiedPurpose, "seal", key), "85564464ea972fd6")

	record := recordsWith(failed)[0]
	record.Content = "seal"
	record.secret.Annotations = map[string]string{"skeg.dev/creates": "1fcb12259eb10f85"}
	expect(t, store.Created(record, key), true)
}

func TestWhatASealCovers(t *testing.T) {
	type revision = helmrelease.Release
	tests := []struct {
		name    string
		change  func(*Store, *revision)
		covered bool
	}{
		{"the manifest", func(_ *Store, r *revision) { r.Manifest += "x" }, true},
		{"the values", func(_ *Store, r *revision) { r.Config = nil }, true},
		{"the number", func(_ *Store, r *revision) { r.Version++ }, true},
		{"the namespace", func(_ *Store, r *revision) { r.Namespace = "other" }, true},
		{"a hook's manifest", func(_ *Store, r *revision) { r.Hooks[0].Manifest += "x" }, true},
		{"a hook's events", func(_ *Store, r *revision) { r.Hooks[1].Events[0] = helmrelease.HookPreDelete }, true},
		{"the key", func(s *Store, _ *revision) { s.Key = []byte("other") }, true},
		{"the resource's name", func(s *Store, _ *revision) { s.Owner.Resource.Name = "other" }, true},
		{"the resource's kind", func(s *Store, _ *revision) { s.Owner.Kind.Kind = "Other" }, true},
		{"the resource's UID", func(s *Store, _ *revision) { s.Owner.UID = "restored" }, false},
		{"the status", func(_ *Store, r *revision) { r.Info.Status = superseded }, false},
		{"the order of hooks", func(_ *Store, r *revision) { slices.Reverse(r.Hooks) }, false},
		{"a hook's last run", func(_ *Store, r *revision) { r.Hooks[0].LastRun.Phase = helmrelease.HookPhaseFailed }, false},
		{"a hook's default policy", func(_ *Store, r *revision) {
			r.Hooks[0].DeletePolicies = []helmrelease.HookDeletePolicy{helmrelease.HookBeforeHookCreation}
		}, false},
	}
	original := newStore().seal(sealable(), "recipe")
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			store := newStore()
			stored := sealable()
			test.change(store, stored)
			expect(t, store.seal(stored, "recipe") != original, test.covered)
		})
	}
}

func TestOnlyATrueGateMarkCounts(t *testing.T) {
	store := newStore()
	since := time.UnixMilli(1700000000123)
	mark := store.gateMark("seal", since)
	tests := []struct {
		name   string
		mark   string
		sealed bool
		want   time.Time
	}{
		{"a true mark", mark, true, since},
		{"no mark", "", true, time.Time{}},
		{"no seal", mark, false, time.Time{}},
		{"an edited time", "2" + mark[1:], true, time.Time{}},
		{"another record's mark", store.gateMark("other", since), true, time.Time{}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			record := recordsWith(deployed)[0]
			record.Content = "seal"
			record.Revision.Sealed = test.sealed
			record.secret.Labels = map[string]string{"skeg.dev/trial": test.mark, "skeg.dev/seal": "seal"}
			expect(t, store.atGateSince(record), test.want)
		})
	}
}
