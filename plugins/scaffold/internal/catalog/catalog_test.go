package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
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
			text, err = Add(text, Bundle{Package: "shop", Version: semver.MustParse(version), Channels: channels})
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
	_, err := Add("", Bundle{Package: "shop", Version: semver.MustParse("1.0.0"), Channels: []string{"fast"}, DefaultChannel: "stable"})
	if !strings.Contains(fmt.Sprint(err), "stable has no version") {
		t.Errorf("got %v", err)
	}
}
