package config

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

func TestWhenAnEntryForAnotherKindMakesAPolicyUnusable(t *testing.T) {
	watches := []Watch{{GVK: schema.GroupVersionKind{Group: "shop.example.com", Kind: "Bakery"}}}
	const good = "- {group: shop.example.com, kind: Bakery}\n"
	for text, want := range map[string]yamlfile.Severity{
		"":   yamlfile.Advice,
		good: yamlfile.Advice,
		good + "- {group: shop.example.com, kind: BakeryBackup}":         yamlfile.Unread,
		good + "- {group: other.org, kind: Baker}":                       yamlfile.Unread,
		"- {group: shop.example.com, kind: BakeryBackup}":                yamlfile.Fatal,
		good + "- {group: shop.example.com, kind: Bakeries}":             yamlfile.Fatal,
		good + "- {group: shop.example.com, kind: bakery}":               yamlfile.Fatal,
		good + "- {group: shop.example.com, kind: Bakrey}":               yamlfile.Fatal,
		good + "- {group: shop.example.com/v1, kind: Bakery}":            yamlfile.Fatal,
		good + "- {kind: bakeries.shop.example.com}":                     yamlfile.Fatal,
		good + "- {group: shops.example.com, kind: Bakerys, names: [a]}": yamlfile.Fatal,
	} {
		if _, problems := ParseOverlay("policy", []byte(text), watches); problems.Worst() != want {
			t.Errorf("%q: got %v", text, problems)
		}
	}
}
