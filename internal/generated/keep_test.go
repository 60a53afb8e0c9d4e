package generated_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/internal/generated"
)

func TestAnUpgradeChangesNothing(t *testing.T) {
	const password = `{{ $p := randAlphaNum 16 }}`
	for name, source := range map[string]string{
		"randAlphaNum":              `{{ randAlphaNum 16 | put "a" }}`,
		"randAlpha":                 `{{ randAlpha 16 | put "a" }}`,
		"randAscii":                 `{{ randAscii 16 | put "a" }}`,
		"randNumeric":               `{{ randNumeric 16 | put "a" }}`,
		"randBytes":                 `{{ randBytes 16 | put "a" }}`,
		"randBytes, as binary":      `{{ randBytes 16 | b64dec | put "a" }}`,
		"uuidv4":                    `{{ uuidv4 | put "a" }}`,
		"randInt":                   `{{ $n := randInt 100000 999999 }}{{ toString $n | put "a" }}{{ add1 $n }} {{ printf "%d" $n }}`,
		"shuffle":                   `{{ print (randAlpha 8) (randNumeric 8) | shuffle | put "a" }}`,
		"b64enc":                    `{{ randAlphaNum 16 | b64enc | put "a" }}`,
		"b64enc twice":              `{{ randAlphaNum 16 | b64enc | b64enc | put "a" }}`,
		"b64enc and trunc":          `{{ randAlphaNum 32 | b64enc | trunc 20 | put "a" }}`,
		"lower":                     `{{ randAlphaNum 32 | lower | put "a" }}`,
		"trunc":                     `{{ uuidv4 | trunc 13 | put "a" }}`,
		"sha256sum":                 `{{ randAlphaNum 16 | sha256sum | put "a" }}`,
		"a chain":                   `{{ uuidv4 | replace "-" "" | sha1sum | upper | substr 2 30 | b64enc | put "a" }}`,
		"a value and its hash":      password + `{{ put "b" $p }}{{ sha256sum $p | put "a" }}`,
		"two conversions":           password + `{{ sha1sum $p | put "a" }}{{ sha256sum $p | put "b" }}`,
		"two values":                `{{ randAlphaNum 16 | put "b" }}{{ randAlphaNum 16 | put "a" }}`,
		"an unused default":         `{{ "given" | default (randAlphaNum 16) | put "a" }}{{ randAlphaNum 16 | put "b" }}`,
		"two Secrets":               password + `{{ putIn "db" "password" $p }}{{ putIn "app" "url" (print "db://app:" $p "@db") }}`,
		"a checksum":                `{{ define "secret" }}password: {{ b64enc . }}{{ end }}` + password + `{{ put "a" $p }}checksum: {{ include "secret" $p | sha256sum }}`,
		"another object":            password + `{{ put "a" $p }}args: [--password={{ $p }}, --hash={{ sha256sum $p }}]`,
		"a URL":                     `{{ print "postgres://app:" (randAlphaNum 16) "@db/app" | put "a" }}`,
		"a prefix":                  `{{ print "base64:" (randAlphaNum 32 | b64enc) | put "a" }}`,
		"a suffix":                  `{{ print (randAlphaNum 64) "Aa1" | put "a" }}`,
		"side by side":              `{{ print (randAlpha 8) (randNumeric 8) | put "a" }}`,
		"a letter first":            `{{ range list "a" "b" }}{{ print (randAlpha 1) (randAlphaNum 15) | put . }}{{ end }}`,
		"a letter first, in a file": asFile(`password: "{{ randAlpha 1 }}{{ randAlphaNum 15 }}"`),
		"any characters":            asFile(`{{ randAscii 200 }}:{{ randAscii 200 }} "{{ randAscii 200 }}"`),
		"lines that are alike":      asFile(`{{ range until 3 }}key = {{ randAlphaNum 16 }}` + "\n{{ end }}"),
		"a file of many":            asFile(`{{ range until 3000 }}key = {{ randAlphaNum 16 }}` + "\n{{ end }}"),
		"a loop over keys":          `{{ range keys (dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5) }}{{ randAlphaNum 16 | put . }}{{ end }}`,
	} {
		t.Run(name, func(t *testing.T) {
			installed := render(t, source, nil, nil)
			live := installed
			for range 2 {
				live = upgrade(t, source, nil, live)
				if diff := cmp.Diff(installed.secrets, live.secrets); diff != "" || live.text != installed.text {
					t.Fatalf("%q became %q, and the Secrets:\n%s", installed.text, live.text, diff)
				}
			}
		})
	}
}

func TestOtherRandomValuesStayNew(t *testing.T) {
	const password = `{{ randAlphaNum 16 | put "password" }}`
	for name, source := range map[string]string{
		"an annotation that restarts pods": `{{ randAlphaNum 16 }}` + password,
		"the name of a Job":                password + `migrate-{{ randAlpha 16 | lower }}`,
		"the checksum of a random value":   password + `{{ randAlphaNum 16 | sha256sum }}`,
		"a UUID":                           password + `{{ uuidv4 }}`,
	} {
		t.Run(name, func(t *testing.T) {
			live := render(t, source, nil, nil)
			got := upgrade(t, source, nil, live)
			if got.text == live.text || got.get("password") != live.get("password") {
				t.Errorf("%q and %v became %q and %v", live.text, live.secrets, got.text, got.secrets)
			}
		})
	}
}

func TestNothingIsKept(t *testing.T) {
	const password = `{{ randAlphaNum 16 | put "a" }}`
	for name, test := range map[string]struct{ before, after string }{
		"no Secret is live":        {``, password},
		"the key is new":           {`{{ put "b" "other" }}`, password},
		"the key is empty":         {`{{ put "a" "" }}`, password},
		"the Secret is another":    {`{{ putIn "old" "a" "other" }}`, password},
		"the value is now given":   {password, `{{ "given" | default (randAlphaNum 16) | put "a" }}`},
		"the value is too short":   {password, `{{ randAlphaNum 3 | put "a" }}`},
		"the value is too large":   {password, `{{ randAlphaNum 9000 | put "a" }}`},
		"the conversion is opaque": {password, `{{ randAlphaNum 16 | adler32sum | put "a" }}`},
		// The password cannot be recovered from its hash, and the two must agree.
		"only the hash is in a Secret": {password, `{{ $p := randAlphaNum 16 }}{{ sha256sum $p | put "a" }}{{ $p }}`},
	} {
		t.Run(name, func(t *testing.T) {
			if _, replay := keep(t, test.after, nil, render(t, test.before, nil, nil)); replay != nil {
				t.Errorf("got the swaps %v", replay.Swaps)
			}
		})
	}
}

func TestAnEditedValueIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		value, edited string
		plain         bool
	}{
		"shorter":                 {`randAlphaNum 16`, "x", true},
		"longer":                  {`randAlphaNum 16`, strings.Repeat("long", 20), true},
		"any bytes":               {`randAlphaNum 16`, "a: \"b\"\n\xff", false},
		"upper case after lower":  {`randAlphaNum 32 | lower`, "UPPER", true},
		"longer after trunc":      {`randAlphaNum 32 | trunc 8`, "longer-than-eight", true},
		"no letter first":         {`print (randAlpha 1) (randAlphaNum 15)`, `"edited`, false},
		"a word for a number":     {`randInt 1000 9999 | toString`, "word", true},
		"zeros before the number": {`randInt 1000 9999 | toString`, "0042", true},
		"no base64 after b64enc":  {`randAlphaNum 16 | b64enc`, "my-password", true},
	} {
		t.Run(name, func(t *testing.T) {
			source := `{{ $p := ` + test.value + ` }}{{ put "password" $p }}{{ print "db://app:" $p "@db" | put "url" }}{{ $p }}`
			live := render(t, source, nil, nil)
			live.set("password", test.edited)
			got := upgrade(t, source, nil, live)
			if got.get("password") != test.edited || got.get("url") != "db://app:"+test.edited+"@db" || got.text != test.edited {
				t.Errorf("got %q and %q", got.text, got.secrets)
			}
			if _, replay := keep(t, source, nil, live); replay.IsPlain() != test.plain {
				t.Errorf("IsPlain is %t", !test.plain)
			}
		})
	}
}

func TestANewSecretGetsTheValueInUse(t *testing.T) {
	const before = `{{ $p := randAlphaNum 16 }}{{ put "password" $p }}`
	live := render(t, before, nil, nil)
	got := upgrade(t, before+`{{ putIn "added" "copy" $p }}`, nil, live)
	if copied := got.secrets["ns/added"].Data["copy"]; copied != live.get("password") {
		t.Errorf("got %q, want %q", copied, live.get("password"))
	}
}

func TestCheckNamesTheKeyAndNoValue(t *testing.T) {
	// The second render cuts off the end of a value that is longer than the chart expects.
	const source = `{{ randAlphaNum 16 | printf "%.16s" | put "password" }}`
	live := render(t, source, nil, nil)
	live.set("password", "a-password-that-is-longer")
	_, replay := keep(t, source, nil, live)
	err := replay.Check(render(t, source, nil, replay).list())
	if want := `the chart does not render the value in use for key "password" of Secret ns/main`; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestNoReplayIsPlainAndPassesItsCheck(t *testing.T) {
	var none *generated.Replay
	if err := none.Check(nil); err != nil || !none.IsPlain() {
		t.Errorf("got %v and %t", err, none.IsPlain())
	}
}

func TestHolders(t *testing.T) {
	got := render(t, `{{ uuidv4 | putIn "whole" "a" }}{{ print "key=" (randAlpha 16 | b64enc) | putIn "embedded" "a" }}
		{{ randBytes 16 | b64dec | putIn "binary" "a" }}{{ putIn "given" "a" "text" }}{{ randAlpha 16 }}`, nil, nil)
	if holders := got.draws.Holders(got.list()); !slices.Equal(holders, []string{"ns/binary", "ns/embedded", "ns/whole"}) {
		t.Errorf("got %v", holders)
	}
	if holders := got.draws.Holders(nil); holders == nil {
		t.Error("got nil for no Secrets")
	}
}
