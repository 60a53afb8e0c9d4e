package object_test

import (
	"encoding/base64"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/property"
)

func TestFieldDiffersLooksIntoText(t *testing.T) {
	for name, form := range map[string]func(password, host string) string{
		"a URL": func(password, host string) string { return "db://user:" + password + "@" + host + ":5432" },
		"a file in a Secret": func(password, host string) string {
			return base64.StdEncoding.EncodeToString([]byte("host: " + host + "\npassword: " + password))
		},
	} {
		t.Run(name, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				// Two random passwords share a few characters at most.
				shared := rapid.StringMatching(`[!-~]{0,3}`).Draw(t, "shared")
				password := func(mark string) string { return mark + rapid.StringMatching(`[!-~]{4,12}`).Draw(t, mark) + mark }
				first, second := form(shared+password("b"), "north.test"), form(shared+password("c"), "north.test")
				if object.FieldDiffers(form(password("a"), "north.test"), first, second) || !object.FieldDiffers(form(password("a"), "south.test"), first, second) {
					t.Fatalf("wrong about %q and %q", first, second)
				}
			})
		})
	}
}
