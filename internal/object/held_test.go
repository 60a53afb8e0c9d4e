package object

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func TestWhatAnUpgradeWritesWhereEditsAreKept(t *testing.T) {
	items := &strategy.Schema{Keys: []string{"name"}}
	schema := &strategy.Schema{Fields: map[string]*strategy.Schema{"spec": {Fields: map[string]*strategy.Schema{"env": items}}}}
	for name, c := range map[string]struct {
		before, after, live, want string
		returning                 bool
	}{
		"an edit beside a change":            {before: "{a: 1, b: 1}", after: "{a: 2, b: 1}", live: "{a: 1, b: 9}", want: "{a: 2, b: 9}"},
		"an edit of what changes":            {before: "{a: 1}", after: "{a: 2}", live: "{a: 9}", want: "{a: 2}"},
		"a removal":                          {before: "{a: 1, b: 1}", after: "{a: 2, b: 1}", live: "{a: 1}", want: "{a: 2}"},
		"a dropped field":                    {before: "{a: 1, b: 1}", after: "{a: 1}", live: "{a: 9, b: 1}", want: "{a: 9}"},
		"a removed map that changes":         {before: "{p: {a: 1, b: 1}}", after: "{p: {a: 2, b: 1}}", live: "{}", want: "{p: {a: 2, b: 1}}"},
		"dropped labels beside added ones":   {before: "{labels: {a: x}}", after: "{}", live: "{labels: {a: x, b: z}}", want: "{labels: {b: z}}"},
		"an item beside a changed one":       {before: "{env: [{name: a, v: 1}, {name: b, v: 1}]}", after: "{env: [{name: a, v: 2}, {name: b, v: 1}]}", live: "{env: [{name: a, v: 1}, {name: b, v: 9}, {name: c}]}", want: "{env: [{name: a, v: 2}, {name: b, v: 9}, {name: c}]}"},
		"a removed item":                     {before: "{env: [{name: a, v: 1}, {name: b}]}", after: "{env: [{name: a, v: 2}, {name: b}]}", live: "{env: [{name: a, v: 1}]}", want: "{env: [{name: a, v: 2}]}"},
		"a removed item that changes":        {before: "{env: [{name: a, v: 1, w: 1}]}", after: "{env: [{name: a, v: 2, w: 1}]}", live: "{}", want: "{env: [{name: a, v: 2, w: 1}]}"},
		"named items with no schema":         {before: "{l: [{name: a, v: 1, w: 1}]}", after: "{l: [{name: a, v: 2, w: 1}]}", live: "{l: [{name: c}, {name: a, v: 1, w: 9}]}", want: "{l: [{name: c}, {name: a, v: 2, w: 9}]}"},
		"items by position":                  {before: "{l: [{h: a, p: 1}, {h: b}]}", after: "{l: [{h: a, p: 2}, {h: b}]}", live: "{l: [{h: z, p: 1}, {h: b, x: 1}, {h: c}]}", want: "{l: [{h: z, p: 2}, {h: b, x: 1}, {h: c}]}"},
		"an added argument":                  {before: "{l: [a, b]}", after: "{l: [a, c]}", live: "{l: [a, b, z]}", want: "{l: [a, c, z]}"},
		"an item added on both sides":        {before: "{l: [{k: a}]}", after: "{l: [{k: a}, {k: b}]}", live: "{l: [{k: a}, {k: z}]}", want: "{l: [{k: a}, {k: z}, {k: b}]}"},
		"arguments that have moved":          {before: "{l: [a, b]}", after: "{l: [a, c]}", live: "{l: [b, a]}", want: "{l: [a, c]}"},
		"other arguments altogether":         {before: "{l: [a, b]}", after: "{l: [a, c]}", live: "{l: [sleep, long]}", want: "{l: [a, c]}"},
		"a rollback":                         {before: "{a: 2, b: 1}", after: "{a: 1, b: 1}", live: "{a: 2, b: 9}", want: "{a: 1, b: 9}", returning: true},
		"a rollback of what is edited since": {before: "{a: 2}", after: "{a: 1}", live: "{a: 9}", want: "{a: 9}", returning: true},
	} {
		whole := func(spec string) map[string]any {
			objects, err := Parse("{apiVersion: v1, kind: Thing, metadata: {name: x}, spec: " + spec + "}")
			if err != nil {
				t.Fatal(err)
			}
			return objects[0].Object
		}
		ignored := Sharing{Ignore: []Ignore{{Path: pointer.Pattern{{Name: "spec"}}}}}
		for how, sharing := range map[string]Sharing{"by the mode": {}, "by an ignored path": ignored} {
			pair, err := NewPair(Ref{}, whole(c.after), Live{Object: whole(c.live)}, schema, sharing)
			if err != nil {
				t.Fatal(err)
			}
			transition := Transition{Before: []map[string]any{whole(c.before)}, Returning: c.returning, KeepsEdits: sharing.Ignore == nil}
			for version := range pair.Upgrades(transition) {
				if !jsonvalue.Equal(version, whole(c.want)) {
					t.Errorf("%s, %s: got %v", name, how, version["spec"])
				}
				break
			}
		}
	}
}
