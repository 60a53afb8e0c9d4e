package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/route"
	"github.com/skeg-operator/skeg/test/property"
)

// In whatever order versions come, each channel is one chain of just those that were put into it.
func TestEachChannelIsAChain(t *testing.T) {
	ascending := []string{"0.9.0", "0.10.0-rc.2", "0.10.0-rc.10", "0.10.0", "1.0.0"}
	property.Check(t, func(t *rapid.T) {
		text, given := "schema: olm.package\nname: shop\ndefaultChannel: stable\ndescription: mine\n", map[string][]string{}
		for range rapid.IntRange(1, 8).Draw(t, "bundles") {
			version := rapid.SampledFrom(ascending).Draw(t, "version")
			channels := rapid.SliceOfN(rapid.SampledFrom([]string{"stable", "1.0", "no"}), 1, 2).Draw(t, "channels")
			var err error
			text, err = Add(text, Bundle{Package: "shop", Version: semver.MustParse(version), Channels: channels}, nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, channel := range channels {
				given[channel] = append(given[channel], version)
			}
		}
		documents, _ := parse(text)
		if len(documents) != len(given)+1 || documents[0]["description"] != "mine" || documents[0]["defaultChannel"] != "stable" {
			t.Fatalf("got:\n%s", text)
		}
		for _, channel := range documents[1:] {
			want := slices.DeleteFunc(slices.Clone(ascending), func(v string) bool { return !slices.Contains(given[channel["name"].(string)], v) })
			entries := channel["entries"].([]any)
			var previous any
			for i, entry := range entries {
				if e := jsonvalue.Map(entry); len(entries) != len(want) || e["name"] != "shop.v"+want[i] || e["replaces"] != previous {
					t.Fatalf("want the chain %q in %s:\n%s", want, channel["name"], text)
				}
				previous = jsonvalue.Map(entry)["name"]
			}
		}
	})
}

func TestTheDefaultChannelMustExist(t *testing.T) {
	_, err := Add("", Bundle{Package: "shop", Version: semver.MustParse("1.0.0"), Channels: []string{"fast"}, DefaultChannel: "stable"}, nil)
	if !strings.Contains(fmt.Sprint(err), "stable has no version") {
		t.Errorf("got %v", err)
	}
}

func TestNoStepLeavesAReleaseWithNoPath(t *testing.T) {
	one, two, three := route.Chart{Version: "1.0.0"}, route.Chart{Version: "2.0.0", From: ">=1"}, route.Chart{Version: "3.0.0", From: ">=2"}
	of := func(charts ...route.Chart) Charts { return Charts{"Shop": charts} }
	for name, c := range map[string]struct {
		shipped Shipped
		// order has the versions as they are added. The last is the one to judge.
		order            string
		skipRange, fault string
	}{
		"no limits":                     {Shipped{"0.2.0": of(one)}, "0.1.0 0.2.0", "<0.2.0", ""},
		"the stop is shipped":           {Shipped{"0.1.0": of(one), "0.2.0": of(two), "0.3.0": of(three, two)}, "0.1.0 0.2.0 0.3.0", ">=0.1.0 <0.3.0", ""},
		"the stop is in the one before": {Shipped{"0.1.0": of(one), "0.2.0": of(two), "0.3.0": of(three)}, "0.1.0 0.2.0 0.3.0", ">=0.2.0 <0.3.0", ""},
		"that still ships an older one": {Shipped{"0.2.0": of(two, one), "0.3.0": of(three)}, "0.2.0 0.3.0", "", "runs the chart 1.0.0 of Shop"},
		"which had no path either":      {Shipped{"0.2.0": of(three, one), "0.3.0": of(three)}, "0.2.0 0.3.0", ">=0.2.0 <0.3.0", ""},
		"the one before is not known":   {Shipped{"0.3.0": of(three, two)}, "0.2.0 0.3.0", "", "the charts of version 0.2.0 are not known"},
		"a fix to an old line":          {Shipped{"0.2.0": of(two), "0.3.0": of(three), "0.2.1": of(two, one)}, "0.3.0 0.2.1", ">=0.2.0 <0.2.1", "shop.v0.2.1 to shop.v0.3.0"},
	} {
		var text, skipRange string
		var err error
		for version := range strings.FieldsSeq(c.order) {
			skipRange = c.shipped.SkipRange(version)
			text, err = Add(text, Bundle{Package: "shop", Version: semver.MustParse(version), Channels: []string{"stable"}, SkipRange: skipRange}, c.shipped)
		}
		if skipRange != c.skipRange || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %q, %v", name, skipRange, err)
		}
	}
}
