package config

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// helm-operator hands its file to sigs.k8s.io/yaml, with fields of these types.
// Whatever that makes of a file, the loader must make too.
func TestHelmOperatorsFilesMeanTheSame(t *testing.T) {
	scalar := rapid.OneOf(
		rapid.SampledFrom([]string{"yes", "No", "on", "y", "TRUE", "", "~", "null", `""`, "'1.10'", "1e3", "0o17", "1_000", "12:30", ".inf", "a b", "|\n      block"}),
		rapid.StringMatching(`[-+]?[0-9]{1,22}(\.[0-9]{1,12})?`),
		rapid.StringMatching(`[a-z0-9][a-zA-Z0-9_.-]{0,6}`),
	)
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		key := func(name string) string {
			return rapid.SampledFrom([]string{name, strings.ToLower(name), strings.ToUpper(name), `"` + name + `"`}).Draw(t, name) + ": "
		}
		lines := rapid.Permutation([]string{
			key("version") + "v1", key("kind") + "Shop", key("chart") + "chart",
			key("watchDependentResources") + rapid.SampledFrom([]string{"true", "no", "Off", "Y", ""}).Draw(t, "watch"),
			key("reconcilePeriod") + rapid.SampledFrom([]string{"0s", "'0'", "1.5h", "90s"}).Draw(t, "period"),
			key("dryRunOption") + scalar.Draw(t, "dry run"),
			key("overrideValues") + "\n    a.B: " + scalar.Draw(t, "first") + "\n    c: x\n    c: " + scalar.Draw(t, "repeated"),
			key("selector") + "\n    " + key("matchLabels") + "\n      tier: " + rapid.SampledFrom([]string{"gold", "yes", "1.10", "010", ""}).Draw(t, "label"),
			"watch_dependent_resources: false", "notes: [" + scalar.Draw(t, "unknown") + "]",
		}).Draw(t, "order")
		text := "- " + strings.Join(lines, "\n  ") + "\n"

		var stock []struct {
			WatchDependentResources *bool
			ReconcilePeriod         metav1.Duration
			OverrideValues          map[string]string
			Selector                metav1.LabelSelector
			DryRunOption            string
		}
		if kubeyaml.Unmarshal([]byte(text), &stock) != nil {
			return
		}
		compared++
		watches, problems := read(text)
		if problems.Worst() == yamlfile.Fatal {
			t.Fatalf("%s\nis refused: %v", text, problems)
		}
		got, want := watches[0], stock[0]
		selector, _ := metav1.LabelSelectorAsSelector(&want.Selector)
		var period time.Duration
		if got.ReconcilePeriod != nil {
			period = *got.ReconcilePeriod
		}
		if !maps.Equal(got.OverrideValues, want.OverrideValues) || got.Selector.String() != fmt.Sprint(selector) || period != want.ReconcilePeriod.Duration ||
			got.WatchDependentResources != (want.WatchDependentResources == nil || *want.WatchDependentResources) {
			t.Fatalf("%s\nreads as %+v\nwant %+v", text, got, want)
		}
	})
	if compared == 0 {
		t.Error("no file was valid, so nothing was compared")
	}
}
