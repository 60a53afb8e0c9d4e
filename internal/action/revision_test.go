package action

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

func TestProgressOutlastsAChangeInTheCluster(t *testing.T) {
	hooks := func(post string) []render.Hook {
		return []render.Hook{{Name: "a", Events: []string{"pre"}, Manifest: "same"}, {Name: "b", Events: []string{"post"}, Manifest: post}}
	}
	pre, post := release.HookRun{Event: "pre", State: release.Succeeded}, release.HookRun{Event: "post", State: release.Running}
	earlier := &helm.Record{
		Output:   render.Output{Hooks: hooks("old")},
		Progress: release.Progress{Done: []string{"pre", phase.Write}, Runs: []release.HookRun{pre, post}},
	}
	for manifest, runs := range map[string][]release.HookRun{"old": {pre, post}, "new": {pre}} {
		got := withUnchangedHooks(release.Progress{}, earlier, hooks(manifest), []string{"pre", "post"})
		expect(t, got, release.Progress{Done: []string{"pre"}, Runs: runs})
	}
}
