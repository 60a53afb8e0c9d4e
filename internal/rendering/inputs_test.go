package rendering

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/version"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

func TestNotedCapabilities(t *testing.T) {
	apis := &kube.APIs{Digest: "digest", Version: version.Info{GitVersion: "v1.35.0"}}
	asked := render.Result{Asked: map[string]bool{"a/v1": true}}
	all := release.Inputs{Capabilities: "digest"}
	byName := func(asked map[string]bool) release.Inputs {
		return release.Inputs{Capabilities: "digest", KubeVersion: "v1.35.0", Asked: asked}
	}
	tests := []struct {
		name    string
		reading recipe.Reading
		result  render.Result
		awaited string
		want    release.Inputs
	}{
		{name: "nothing is read", reading: recipe.ReadsNothing},
		{name: "the chart may read the list", reading: recipe.ReadsAll, result: asked, want: all},
		{name: "the render has printed the list", reading: recipe.ReadsByName, result: render.Result{AskedAll: true}, want: all},
		{name: "the chart may read the version", reading: recipe.ReadsByName, want: byName(nil)},
		{name: "the render has asked for an API", reading: recipe.ReadsNothing, result: asked, want: byName(asked.Asked)},
		{name: "an API is awaited", reading: recipe.ReadsNothing, awaited: "b/v1", want: byName(map[string]bool{"b/v1": false})},
		{name: "the list covers an awaited API", reading: recipe.ReadsAll, awaited: "b/v1", want: all},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var got release.Inputs
			noteCapabilities(&got, apis, test.reading, test.result)
			if test.awaited != "" {
				AwaitAPI(&got, apis, test.awaited)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestARenderWaitsOnlyIfItAsksAboutTheKindsOfAnAPIThatIsDown(t *testing.T) {
	apis := &kube.APIs{Names: []string{"down.example.com/v1"}, Unreachable: []string{"down.example.com"}}
	asking := func(name string) release.Inputs {
		return release.Inputs{Capabilities: "digest", KubeVersion: "v1", Asked: map[string]bool{name: false}}
	}
	for name, c := range map[string]struct {
		inputs          release.Inputs
		mentions, waits bool
	}{
		"it reads no capabilities":           {release.Inputs{}, true, false},
		"it asks about the group":            {asking("down.example.com/v1"), true, false},
		"it asks about one of its kinds":     {asking("down.example.com/v1/Route"), true, true},
		"it asks about another group's kind": {asking("other.example.com/v1/Route"), true, false},
		"it reads the list":                  {release.Inputs{Capabilities: "digest"}, false, false},
		"and names the group":                {release.Inputs{Capabilities: "digest"}, true, true},
	} {
		if got := unansweredGroup(&c.inputs, apis, func(string) bool { return c.mentions }); (got != "") != c.waits {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
