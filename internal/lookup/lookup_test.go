package lookup

import (
	"testing"

	"k8s.io/apimachinery/pkg/version"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestHidesOwn(t *testing.T) {
	secret := object.Ref{Resource: object.Secrets, Namespace: "shop", Name: "password"}
	list := object.Ref{Resource: object.Secrets, Namespace: "shop"}
	for _, c := range []struct {
		name   string
		replay *release.Inputs
		ref    object.Ref
		want   bool
	}{
		{"no replay", nil, secret, false},
		{"an install", &release.Inputs{Install: true}, secret, true},
		{"an upgrade", &release.Inputs{}, secret, false},
		{"an install that found a retained Secret", &release.Inputs{Install: true, Lookups: []release.Lookup{{Path: secret.Path()}}}, secret, false},
		{"an upgrade that found none", &release.Inputs{Lookups: []release.Lookup{{Path: secret.Path(), Missing: true}}}, secret, true},
		{"an install's list", &release.Inputs{Install: true, Lookups: []release.Lookup{{Path: list.Path()}}}, list, true},
	} {
		if got := hidesOwn(c.replay, c.ref); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestAPIsDiffer(t *testing.T) {
	apis := &kube.APIs{
		Version:     version.Info{GitVersion: "v1.33.0"},
		Names:       []string{"up.io/v1"},
		Unreachable: []string{"down.io"},
		Digest:      "now",
	}
	asked := func(name string, served bool, own ...string) release.Inputs {
		return release.Inputs{Capabilities: "then", KubeVersion: "v1.33.0", Asked: map[string]bool{name: served}, OwnAPIs: own}
	}
	for _, c := range []struct {
		name      string
		inputs    release.Inputs
		mentioned string
		want      bool
	}{
		{"nothing was read", release.Inputs{}, "", false},
		{"the same digest", release.Inputs{Capabilities: "now"}, "", false},
		{"another digest", release.Inputs{Capabilities: "then"}, "up.io", true},
		{"another digest, while a group of the chart's is down", release.Inputs{Capabilities: "then"}, "down.io", false},
		{"another Kubernetes", release.Inputs{Capabilities: "then", KubeVersion: "v1.32.0"}, "", true},
		{"an API is still served", asked("up.io/v1", true), "", false},
		{"an API has come", asked("up.io/v1", false), "", true},
		{"the release's own API has come", asked("up.io/v1", false, "up.io/v1"), "", false},
		{"an API has gone", asked("gone.io/v1", true), "", true},
		{"an API is down", asked("down.io/v1", true), "", false},
	} {
		if got := apisDiffer(&c.inputs, apis, func(group string) bool { return group == c.mentioned }); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}
