package generated_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/property"
)

func TestAValueIsFoundInAChangedFile(t *testing.T) {
	// In each file, % is a generated value. In the wanted one, it is a value that must be new.
	for name, test := range map[string]struct{ live, file, want string }{
		"another host":           {"db://app:OLD1old1OLD1@one/app", "db://app:%@two/app", "db://app:OLD1old1OLD1@two/app"},
		"another user":           {"db://amy:OLD1old1OLD1@db", "db://bob:%@db", "db://bob:%@db"},
		"a name's end":           {"jimbob:OLD1old1OLD1", "bob:%", "bob:%"},
		"another length":         {"db://app:edited@db", "db://app:%@db", "db://app:edited@db"},
		"another length in JSON": {`{"a":"ab","bcdef":"OLD1old1OLD1"}`, `{"a":"%","bcdef":"%"}`, `{"a":"ab","bcdef":"OLD1old1OLD1"}`},
		"an option is gone":      {"password=OLD1old1OLD1;ssl=on", "password=%", "password=%"},
		"an empty value":         {"password=\nlevel=debug\n", "password=%\nlevel=debug\n", "password=%\nlevel=debug\n"},
		"moved":                  {"a=1\npassword=OLD1old1OLD1\n", "password=%\nb=2\n", "password=OLD1old1OLD1\nb=2\n"},
		"one line of JSON":       {`{"level":"info","token":"OLD1old1OLD1"}`, `{"level":"debug","token":"%"}`, `{"level":"debug","token":"OLD1old1OLD1"}`},
		"two URLs": {
			"db://app:OLD1old1OLD1@one\nmq://app:OLD2old2OLD2@one", "db://app:%@two\nmq://app:%@two", "db://app:OLD1old1OLD1@two\nmq://app:OLD2old2OLD2@two",
		},
		"two sections": {
			"db:\n  host: one\n  password: OLD1old1OLD1\nmq:\n  host: one\n  password: OLD2old2OLD2\n",
			"mq:\n  host: two\n  password: %\ndb:\n  host: two\n  password: %\n",
			"mq:\n  host: two\n  password: OLD2old2OLD2\ndb:\n  host: two\n  password: OLD1old1OLD1\n",
		},
		"a list in a line": {"KEYS=OLD1old1OLD1,OLD2old2OLD2\nA=1,2", "KEYS=%,%\nA=3,4", "KEYS=OLD1old1OLD1,OLD2old2OLD2\nA=3,4"},
		"a list of lines":  {"a: 1\nkeys:\n- OLD1old1OLD1\n- OLD2old2OLD2", "a: 2\nkeys:\n- %\n- %", "a: 2\nkeys:\n- OLD1old1OLD1\n- OLD2old2OLD2"},
		"entries with no headings": {
			"user=amy\nrole=a\nkey=OLD1old1OLD1\nuser=bob\nrole=a\nkey=OLD2old2OLD2",
			"user=new\nrole=a\nkey=%\nuser=bob\nrole=a\nkey=%",
			"user=new\nrole=a\nkey=%\nuser=bob\nrole=a\nkey=%",
		},
		"lines in doubt": {"key=OLD1old1OLD1\nkey=OLD2old2OLD2", "key=%\nkey=%\nkey=%", "key=%\nkey=%\nkey=%"},
	} {
		t.Run(name, func(t *testing.T) {
			source := asFile(strings.ReplaceAll(test.file, "%", `{{ randAlphaNum 12 }}`))
			live := render(t, source, nil, nil)
			live.set("file", test.live)
			upgraded := upgrade(t, source, nil, live)
			got := upgraded.get("file")
			for _, draw := range upgraded.draws.Calls {
				if !strings.Contains(test.live, draw.Value) {
					got = strings.ReplaceAll(got, draw.Value, "%")
				}
			}
			if got != test.want {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

// perUser returns a template that writes an entry for each user to a file. It prints their passwords too.
func perUser(start, entry, end string) string {
	return `{{ $file := "" }}{{ range . }}{{ $p := randAlphaNum 16 }}{{ $p }} ` +
		"{{ $file = printf `%[3]s" + entry + "` . $p $file }}{{ end }}{{ print `" + start + "` $file `" + end + "` | put `file` }}"
}

// userLists are the ways in which charts list users. In an entry, the first argument is the name and the second the password.
var userLists = map[string]string{
	"a key for each":    `{{ range . }}{{ $p := randAlphaNum 16 }}{{ $p }} {{ put . $p }}{{ end }}`,
	"a Secret for each": `{{ range . }}{{ $p := randAlphaNum 16 }}{{ $p }} {{ putIn . "password" $p }}{{ end }}`,
	"name first":        perUser("", "%[1]s:%[2]s\n", ""),
	"name last":         perUser("", "%[2]s %[1]s\n", ""),
	"commands":          perUser("", "CREATE USER %[1]s PASSWORD '%[2]s';\n", ""),
	"INI":               perUser("", "[%[1]s]\nrole = reader\npassword = %[2]s\n", ""),
	"YAML, name first":  perUser("users:\n", "- name: %[1]s\n  password: %[2]s\n", "level: info\n"),
	"YAML, name last":   perUser("users:\n", "- password: %[2]s\n  user: %[1]s\n", "level: info\n"),
	"a JSON object":     perUser("{", `"%[1]s":"%[2]s",`, `"":""}`),
	"JSON, name first":  perUser("[", `{"name":"%[1]s","password":"%[2]s"},`, "{}]"),
	"JSON, name last":   perUser("[", `{"password":"%[2]s","user":"%[1]s"},`, "{}]"),
	"indented JSON":     perUser("[\n", "  {\n    \"name\": \"%[1]s\",\n    \"password\": \"%[2]s\"\n  },\n", "  {}\n]"),
	"XML":               perUser("<users>\n", "  <user>\n    <password>%[2]s</password>\n    <name>%[1]s</name>\n  </user>\n", "</users>\n"),
}

// changeUsers fails unless the users who stay keep their passwords, and the others get new ones.
func changeUsers(t tester, source string, before, after []string) {
	t.Helper()
	live := render(t, source, before, nil)
	old := strings.Fields(live.text)
	for i, password := range strings.Fields(upgrade(t, source, after, live).text) {
		if slices.Index(old, password) != slices.Index(before, after[i]) {
			t.Fatal("from", before, "to", after, "the user", after[i], "has the password", password, "and those in use were", old)
		}
	}
}

func TestUsersKeepTheirPasswords(t *testing.T) {
	before := []string{"amy", "bob", "cat"}
	for format, source := range userLists {
		for change, after := range map[string][]string{
			"added first":   {"new", "amy", "bob", "cat"},
			"added between": {"amy", "new", "bob", "cat"},
			"added last":    {"amy", "bob", "cat", "new"},
			"removed":       {"amy", "cat"},
			"replaced":      {"amy", "new", "cat"},
			"reordered":     {"cat", "amy", "bob"},
		} {
			t.Run(format+"/"+change, func(t *testing.T) { changeUsers(t, source, before, after) })
		}
	}
}

func TestUsersKeepTheirPasswordsThroughAnyChange(t *testing.T) {
	name := rapid.SampledFrom([]string{"amy", "bob", "jimbob", "bob2", "a.b", "b", "c-d", "eve@example.com"})
	for format, source := range userLists {
		t.Run(format, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				before := rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "before")
				after := rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "after")
				if len(before) == 1 && len(after) == 1 {
					t.Skip("a file's only password is kept when a setting beside it changes, and that may be the name")
				}
				changeUsers(t, source, before, after)
			})
		})
	}
}

func TestAnyUnchangedFileKeepsItsValues(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"\n", "\r\n", " ", ":", "=", `"`, ",", "- ", "key", "A", "é",
		"{{ randAlphaNum 16 }}", "{{ randAscii 16 }}", "{{ uuidv4 }}", "{{ randBytes 16 }}", "{{ randAlpha 16 | b64enc }}",
		"{{ randAlphaNum 16 | sha1sum }}", "{{ $shared }}", "{{ b64enc $shared }}", "{{ sha1sum $shared }}",
	})
	property.Check(t, func(t *rapid.T) {
		source := asFile("{{ $shared := randAlphaNum 16 }}" + strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), ""))
		live := render(t, source, nil, nil)
		if got := upgrade(t, source, nil, live).get("file"); got != live.get("file") {
			t.Fatalf("%q became %q", live.get("file"), got)
		}
	})
}
