package render

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAKilledProcessIsNotTheChartsFault(t *testing.T) {
	chart := RecipeOf(t, map[string]string{"templates/all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ (lookup "v1" "Secret" "ns" "key").type }} }}`})
	for name, test := range map[string]struct {
		killsIdle bool
		// kills is the number of processes that are killed while they render.
		kills int
		fails bool
	}{
		"between two renders": {killsIdle: true},
		"amid a render":       {kills: 1},
		"amid the next too":   {kills: maxKills},
		"amid every one":      {kills: maxKills + 1, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			renderer, kills := New(Limits{}), 0
			t.Cleanup(renderer.Close)
			request := Request{Recipe: chart, Lookup: func(_ context.Context, path string) ([]byte, error) {
				if path == "/api/v1" {
					return []byte(`{"kind": "APIResourceList", "groupVersion": "v1", "resources": [{"name": "secrets", "kind": "Secret", "namespaced": true}]}`), nil
				}
				if kills > 0 {
					kills--
					renderer.busy[0].kill()
				}
				return []byte(`{"apiVersion": "v1", "kind": "Secret", "type": "found"}`), nil
			}}
			if _, err := renderer.Render(t.Context(), request); err != nil {
				t.Fatal(err)
			}
			if test.killsIdle {
				renderer.idle.kill()
			}
			kills = test.kills
			result, err := renderer.Render(t.Context(), request)
			_, stopped := errors.AsType[*LimitError](err)
			if stopped != test.fails || strings.Contains(result.Output.Manifest, "name: found") == test.fails || kills > 0 {
				t.Errorf("with %d kills to go, got %v and %q", kills, err, result.Output.Manifest)
			}
		})
	}
}

func TestNoProcessIsKeptAfterALargeRender(t *testing.T) {
	chart := RecipeOf(t, map[string]string{"templates/NOTES.txt": `{{ repeat (int .Values.size) "x" }}`})
	for size, wantKept := range map[int]bool{largeOutput - 1: true, largeOutput: false} {
		renderer := New(Limits{})
		t.Cleanup(renderer.Close)
		request := Request{Recipe: chart, Inputs: Inputs{Values: map[string]any{"size": size}}}
		if _, err := renderer.Render(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		if kept := renderer.idle != nil; kept != wantKept {
			t.Errorf("after %d bytes, a process is kept: %t", size, kept)
		}
	}
}
