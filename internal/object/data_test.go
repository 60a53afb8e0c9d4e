package object

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func parseOne(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	objects, err := Parse(manifest)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestClaimsOf(t *testing.T) {
	const templates = "volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: log}}], "
	const deleting = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
	both := []string{"data", "log"}
	for _, c := range []struct {
		apiVersion, spec string
		templates        []string
		deleted          bool
	}{
		{"apps/v1", templates, both, false},
		{"apps/v1", templates + deleting, both, true},
		{"apps/v1", templates + "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}", both, false},
		{"apps/v1", deleting, nil, false},
		{"other.io/v1", templates + deleting, nil, false},
	} {
		got := ClaimsOf(parseOne(t, "{apiVersion: "+c.apiVersion+", kind: StatefulSet, metadata: {name: db}, spec: {"+c.spec+"}}"))
		if !slices.Equal(got.Templates, c.templates) || got.DeletedWithSet != c.deleted || got.Has("log-db-0") != (c.templates != nil) {
			t.Errorf("%s %s: got %+v", c.apiVersion, c.spec, got)
		}
	}
}

func TestSetHasClaim(t *testing.T) {
	claims := SetClaims{Templates: []string{"data", "log"}, set: "db"}
	for name, want := range map[string]bool{
		"data-db-0":         true,
		"log-db-12":         true,
		"data-db-":          false,
		"data-db--1":        false,
		"data-db-replica-0": false,
		"data-db-1-0":       false,
		"cache-db-0":        false,
		"0":                 false,
	} {
		if got := claims.Has(name); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
