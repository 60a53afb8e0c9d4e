package hook

import (
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/render"
)

func TestTheOrderOfHooks(t *testing.T) {
	hook := func(kind, name string, weight int, events ...string) render.Hook {
		return render.Hook{Kind: kind, Name: name, Weight: weight, Events: events}
	}
	for _, c := range []struct {
		name  string
		hooks []render.Hook
		want  string
	}{
		{"another event", []render.Hook{hook("Job", "a", 0, "post")}, ""},
		{"by weight", []render.Hook{hook("Job", "a", 10, "pre"), hook("Job", "b", -1, "post", "pre")}, "Job/b/1 Job/a/1"},
		{"then by name", []render.Hook{hook("Secret", "b", 0, "pre"), hook("Job", "a", 0, "pre")}, "Job/a/1 Secret/b/1"},
		{"then as given", []render.Hook{hook("Secret", "a", 0, "pre"), hook("Job", "a", 0, "pre")}, "Secret/a/1 Job/a/1"},
		{"with no names", []render.Hook{hook("Job", "", 2, "pre"), hook("Job", "", 1, "pre")}, "Job//2 Job//1"},
		{"an event listed twice", []render.Hook{hook("Job", "a", 0, "pre", "pre")}, "Job/a/1 Job/a/2"},
	} {
		var keys []string
		for _, named := range At("pre", c.hooks) {
			keys = append(keys, named.Key)
			if c.hooks[named.Index].Weight != named.Weight {
				t.Errorf("%s: %s has the index %d", c.name, named.Key, named.Index)
			}
		}
		if got := strings.Join(keys, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDeletePolicies(t *testing.T) {
	for _, c := range []struct {
		kind     string
		policies []string
		policy   string
		want     bool
	}{
		{"Job", nil, beforeCreation, true},
		{"Job", nil, onSuccess, false},
		{"Job", []string{onSuccess}, beforeCreation, false},
		{"Job", []string{onSuccess, onFailure}, onFailure, true},
		{"Job", []string{"never"}, beforeCreation, false},
		{"CustomResourceDefinition", []string{onSuccess}, onSuccess, false},
	} {
		if got := isDeleted(render.Hook{Kind: c.kind, DeletePolicies: c.policies}, c.policy); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
