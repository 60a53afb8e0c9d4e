package generated_test

import (
	"strings"
	"testing"
)

// withSecret returns a template that renders the Secret "main" with some lines of data, and then goes on with rest.
// There, `include "secret" .` runs the Secret's template again.
func withSecret(data, rest string) string {
	return `{{ define "secret" }}name: main` + "\ndata:\n  " + data + `{{ end }}{{ $text := include "secret" . }}` +
		`{{ range rest (splitList "\n  " $text) }}{{ $line := splitList ": " . }}` +
		`{{ last $line | trimAll "\"" | b64dec | put (first $line) }}{{ end }}` + rest
}

const (
	passwordLine = `password: "{{ randAlphaNum 16 | b64enc }}"`
	checksum     = `{{ include "secret" . | sha256sum }}`
)

func install(t tester, source string, values any) output {
	t.Helper()
	return upgrade(t, source, values, output{})
}

func TestTheChecksumOfAnIncludeIsThatOfTheSecret(t *testing.T) {
	for name, data := range map[string]string{
		"a password":     passwordLine,
		"two passwords":  passwordLine + "\n  admin: {{ randAlphaNum 16 | b64enc }}",
		"a conversion":   `id: {{ uuidv4 | replace "-" "" | trunc 20 | b64enc }}`,
		"b64enc twice":   `key: {{ randAlphaNum 16 | b64enc | b64enc }}`,
		"binary data":    `key: {{ randBytes 16 }}`,
		"any characters": `key: {{ randAscii 64 | b64enc }}`,
		"a letter first": `key: {{ print (randAlpha 1) (randAlphaNum 15) | b64enc }}`,
		"a URL":          `url: {{ print "db://app:" (randAlphaNum 16) "@db" | b64enc }}`,
		"a list":         `keys: {{ list (randAlpha 16) (randAlpha 16) | join "," | b64enc }}`,
	} {
		t.Run(name, func(t *testing.T) {
			source := withSecret(data, checksum+` {{ sha256sum $text }}`)
			installed := install(t, source, nil)
			if got, want, _ := strings.Cut(installed.text, " "); got != want {
				t.Errorf("got the checksum %s, want %s", got, want)
			}
			if upgraded := upgrade(t, source, nil, installed); upgraded.text != installed.text {
				t.Errorf("%q became %q", installed.text, upgraded.text)
			}
		})
	}
}

func TestWhichChecksumsAreStable(t *testing.T) {
	const (
		other   = `{{ randAlphaNum 16 | putIn "main-2" "password" }}`
		unnamed = `{{ include "secret" . | trimPrefix "name: main" | sha256sum }}`
	)
	for name, test := range map[string]struct {
		rest   string
		stable bool
	}{
		"sha1sum":                           {`{{ include "secret" . | sha1sum }}`, true},
		"sha512sum":                         {`{{ include "secret" . | sha512sum }}`, true},
		"adler32sum":                        {`{{ include "secret" . | adler32sum }}`, true},
		"a part of the sum":                 {`{{ include "secret" . | sha256sum | trunc 16 }}`, true},
		"two workloads":                     {checksum + checksum, true},
		"another layout":                    {`{{ include "secret" . | replace "\"" "" | indent 4 | sha256sum }}`, true},
		"the data alone":                    {unnamed, true},
		"two Secrets with the key":          {other + checksum, true},
		"two Secrets, and neither is named": {other + unnamed, false},
		"a value that no Secret holds":      {`{{ print (include "secret" .) " restart: " (randAlphaNum 16) | sha256sum }}`, false},
		"a text that is too large":          {`{{ print (include "secret" .) (repeat 1100000 " ") | sha256sum }}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			source := withSecret(passwordLine, test.rest)
			installed := install(t, source, nil)
			if upgraded := upgrade(t, source, nil, installed); (upgraded.text == installed.text) != test.stable {
				t.Errorf("%q became %q", installed.text, upgraded.text)
			}
		})
	}
}

func TestAChecksumChangesOnceWithItsSecret(t *testing.T) {
	source := withSecret(passwordLine+"\n  user: {{ b64enc . }}", checksum)
	for name, test := range map[string]struct {
		user string
		edit func(live output)
	}{
		"another key changes":    {"bob", func(output) {}},
		"the password is edited": {"amy", func(live output) { live.set("password", "x") }},
		"a regeneration":         {"amy", func(live output) { clear(live.secrets) }},
	} {
		t.Run(name, func(t *testing.T) {
			installed := install(t, source, "amy")
			test.edit(installed)
			changed := upgrade(t, source, test.user, installed)
			next := upgrade(t, source, test.user, changed)
			if changed.text == installed.text || next.text != changed.text {
				t.Errorf("got the checksums %s, %s and %s", installed.text, changed.text, next.text)
			}
		})
	}
}

func TestAHashedValueThatIsUsedStaysItsOwn(t *testing.T) {
	for name, use := range map[string]string{
		"in another object":          `{{ $config }}`,
		"in another object, encoded": `{{ b64enc $config }}`,
		"in another Secret":          `{{ putIn "other" "token" $p }}`,
		"in another Secret, encoded": `{{ b64enc $config | putIn "other" "file" }}`,
	} {
		t.Run(name, func(t *testing.T) {
			source := withSecret(passwordLine, `{{ $p := randAlphaNum 16 }}{{ $config := print "password: " $p }}{{ sha256sum $config }} `+use)
			if _, replay := keep(t, source, nil, output{}); replay != nil {
				t.Errorf("got a replay of %v", replay.Draws.Calls)
			}
		})
	}
}
