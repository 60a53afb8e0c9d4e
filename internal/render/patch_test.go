package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object"
)

func patchOf(kind, text string) config.Patch {
	return config.Patch{Group: "*", Kind: strings.ToLower(kind), Name: "*", Namespace: "shop", JSON: text}
}

func TestPatches(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [%s]}}"
	withContainers := func(list string) string { return strings.Replace(pod, "%s", list, 1) }
	two := withContainers("{name: web, image: a}, {name: log, image: b}")
	custom := strings.NewReplacer("v1", "example.com/v1", "Pod", "Box")
	for name, c := range map[string]struct{ before, patch, after string }{
		"a built-in list merges by key": {two, `{"spec": {"containers": [{"name": "web", "image": "c"}]}}`, withContainers("{name: web, image: c}, {name: log, image: b}")},
		"an item is deleted":            {two, `{"spec": {"containers": [{"name": "web", "$patch": "delete"}]}}`, withContainers("{name: log, image: b}")},
		"a custom list is replaced":     {custom.Replace(two), `{"spec": {"containers": [{"name": "web"}]}}`, custom.Replace(withContainers("{name: web}"))},
		"operations":                    {two, `[{"op": "remove", "path": "/spec/containers/1"}]`, withContainers("{name: web, image: a}")},
		"an object is deleted":          {two, `{"$patch": "delete"}`, ""},
		"text stays text":               {withContainers(""), `{"spec": {"containers": [{"name": "no", "image": "1e3\n---\n{{ x }}"}]}}`, withContainers(`{name: "no", image: "1e3\n---\n{{ x }}"}`)},
	} {
		manifest, err := patchManifest("---\n# Source: a.yaml\n"+c.before+"\n", []config.Patch{patchOf("*", c.patch)}, "shop")
		got, _ := object.Parse(manifest)
		want, _ := object.Parse(c.after)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}

	untouched := "---\n# Source: a.yaml\n" + two + "\n"
	if got, err := patchManifest(untouched, []config.Patch{patchOf("Service", `{"a": "b"}`)}, "shop"); got != untouched {
		t.Errorf("a patch for another kind gave %q, %v", got, err)
	}
	_, err := patchManifest(untouched, []config.Patch{patchOf("Pod", `{}`), patchOf("Pod", `[{"op": "remove", "path": "/absent"}]`)}, "shop")
	if err == nil || !strings.Contains(err.Error(), "patch 2 cannot be applied to Pod a") {
		t.Errorf("got %v", err)
	}
}

func TestAPatchToAHooksAnnotationsCounts(t *testing.T) {
	const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: test}}}"
	output := Output{Hooks: []Hook{{Name: "a", Kind: "ConfigMap", Path: "a.yaml", Manifest: manifest, Events: []string{"test"}}}}
	annotated := func(annotations string) (Output, error) {
		return output.patched([]config.Patch{patchOf("*", `{"metadata": {"annotations": {`+annotations+`}}}`)}, "shop")
	}
	got, err := annotated(`"helm.sh/hook": "post-install", "helm.sh/hook-weight": "3"`)
	if err != nil || !got.Hooks[0].RunsAt(PostInstall) || got.Hooks[0].Weight != 3 {
		t.Errorf("got %+v, %v", got.Hooks, err)
	}
	if _, err := annotated(`"helm.sh/hook": null`); err == nil || !strings.Contains(err.Error(), "no event") {
		t.Errorf("a hook with no event gave %v", err)
	}
}
