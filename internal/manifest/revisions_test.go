package manifest

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestOriginAndTrustOfARecordsObject(t *testing.T) {
	plain := inventory.Object{Ref: object.Ref{Resource: object.ConfigMaps}}
	data := inventory.Object{Ref: object.Ref{Resource: object.Claims}}
	sealed := release.Revision{Sealed: true}
	var unsealed release.Revision
	tests := []struct {
		name    string
		got     inventory.Former
		origin  fate.Origin
		trusted bool
	}{
		{"deployed, sealed data", deployedFormer(data, sealed, false), fate.Revision, true},
		{"deployed, verified data", deployedFormer(data, unsealed, true), fate.Revision, true},
		{"deployed, unverified data", deployedFormer(data, unsealed, false), fate.Adopted, false},
		{"deployed, unverified, no data", deployedFormer(plain, unsealed, false), fate.Revision, false},
		{"unfinished, created data", unfinishedFormer(data, sealed, true), fate.Attempt, true},
		{"unfinished, there before", unfinishedFormer(plain, sealed, false), fate.Adopted, true},
		{"unfinished, unsealed data", unfinishedFormer(data, unsealed, false), fate.Adopted, false},
		{"unfinished, unsealed, no data", unfinishedFormer(plain, unsealed, false), fate.Attempt, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if test.got.Origin != test.origin || test.got.Trusted != test.trusted {
				t.Errorf("got origin %v and trusted %t, want %v and %t", test.got.Origin, test.got.Trusted, test.origin, test.trusted)
			}
		})
	}
}

func TestHookRelation(t *testing.T) {
	sealed := &helm.Record{Revision: release.Revision{Sealed: true}}
	tests := []struct {
		name    string
		records helm.Records
		want    inventory.Relation
	}{
		{"a first install", helm.Records{}, inventory.FirstHook},
		{"after the operator's own attempt", helm.Records{Unfinished: []*helm.Record{sealed}}, inventory.FirstHook},
		{"after the Helm CLI's attempt", helm.Records{Unfinished: []*helm.Record{{}}}, inventory.FormerHook},
		{"a deployed release", helm.Records{Deployed: sealed}, inventory.FormerHook},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := HookRelation(&test.records); got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}
