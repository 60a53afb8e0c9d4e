package dataguard

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/object"
)

func TestReleaseFacts(t *testing.T) {
	claims := []object.Ref{{Resource: object.Claims, Name: "a"}}
	whenDropped := config.Data{DeleteWhenDropped: true}
	whenDeleted := config.Data{DeleteWhenDeleted: true}
	tests := []struct {
		name     string
		cause    fate.Cause
		settings config.Data
		retained []object.Ref
		want     fate.Release
	}{
		{"an upgrade goes by whenDropped", fate.Dropped, whenDropped, claims, fate.Release{DeletesData: true, ClaimStays: true}},
		{"an upgrade ignores whenDeleted", fate.Dropped, whenDeleted, nil, fate.Release{}},
		{"an uninstall ignores whenDropped", fate.Uninstalled, whenDropped, claims, fate.Release{ClaimStays: true}},
		{"an uninstall may delete retained claims", fate.Uninstalled, whenDeleted, claims, fate.Release{DeletesData: true}},
		{"a retained Secret is no claim", fate.Dropped, config.Data{}, []object.Ref{{Resource: object.Secrets, Name: "a"}}, fate.Release{}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := releaseFacts(test.cause, test.settings, test.retained); got != test.want {
				t.Errorf("got %+v", got)
			}
		})
	}
}
