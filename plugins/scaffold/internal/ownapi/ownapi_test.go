package ownapi

import (
	"fmt"
	"strings"
	"testing"
)

func TestASchemaThatTheServerWouldRefuse(t *testing.T) {
	for schema, want := range map[string]string{
		`{properties: {a: {type: string, deflt: x}}}`:                                   `unknown field "deflt"`,
		`{properties: {spec: {type: object}}}`:                                          "the spec alone",
		`{properties: {a: {}}}`:                                                         "properties[a].type: must not be empty",
		`{properties: {a: {type: integer, default: x}}}`:                                "properties[a].default",
		`{properties: {a: {type: string}}, x-kubernetes-validations: [{rule: self.b}]}`: "undefined field 'b'",
	} {
		if _, err := Parse([]byte(schema)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func TestASpecMayBeLeftOutOnlyIfItMayBeEmpty(t *testing.T) {
	for schema, want := range map[string]bool{
		`{properties: {a: {type: string}}}`:                            true,
		`{properties: {a: {type: string, default: x}}, required: [a]}`: true,
		`{properties: {a: {type: string}}, required: [a]}`:             false,
	} {
		if spec, err := Parse([]byte(schema)); err != nil || (spec.Default != nil) != want {
			t.Errorf("%s: got %+v, %v", schema, spec, err)
		}
	}
}

func TestWhatASchemaStarts(t *testing.T) {
	spec, err := Parse([]byte(`
required: [tier, owner]
properties:
  version: {type: string}
  storage: {type: string, default: 1Gi, example: 5Gi}
  tier: {type: string, enum: [gold, tin]}
  max-idle: {type: integer}
  owner: {type: object, required: [name], properties: {name: {type: string}}}`))
	if err != nil {
		t.Fatal(err)
	}
	watch := StartWatch(*spec, map[string]any{"storage": nil, "max-idle": 1, "version": "x"})
	if got, want := fmt.Sprint(watch), `{true [{max-idle ${spec["max-idle"]}} {storage ${spec.storage}}] [{owner ${spec.owner}} {tier ${spec.tier}}]}`; got != want {
		t.Errorf("got %s", got)
	}
	if got, want := fmt.Sprint(Sample(*spec)), "map[owner:map[name:example] storage:5Gi tier:gold] [owner.name]"; got != want {
		t.Errorf("got %s", got)
	}
}
