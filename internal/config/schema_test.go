package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

type schemaNode struct {
	Properties, Definitions map[string]schemaNode
	Enum, Examples          []string
	MaxItems, MaxLength     int
}

func TestSchemaHasTheLoadersKeysChoicesAndLimits(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal([]byte(Schema), &root); err != nil {
		t.Fatal(err)
	}
	defined := root.Definitions
	keys := func(name string) []string { return slices.Collect(maps.Keys(defined[name].Properties)) }
	for _, pair := range [][2][]string{
		{keys("watch"), watchShape.keys()},
		{keys("source"), sourceShape.keys()},
		{keys("upgrade"), upgradeShape.keys()},
		{defined["upgrade"].Properties["crds"].Enum, crdActions},
		{defined["upgrade"].Properties["onUnhealthy"].Enum, unhealthyActions},
		{keys("window"), windowShape.keys()},
		{keys("olderChart"), olderShape.keys()},
		{keys("rollout"), rolloutShape.keys()},
		{keys("drift"), driftShape.keys()},
		{keys("rule"), ruleShape.keys()},
		{keys("match"), matchShape.keys()},
		{keys("ignore"), ignoreShape.keys()},
		{keys("selector"), selectorKeys},
		{keys("expression"), expressionKeys},
		{defined["mode"].Enum, modeNames},
		{defined["onImmutable"].Enum, immutableActions},
		{defined["strategy"].Examples, BuiltInStrategies()},
		{defined["source"].Properties["kind"].Enum, sourceKinds},
		{defined["expression"].Properties["operator"].Enum, operators},
	} {
		if !slices.Equal(slices.Sorted(slices.Values(pair[0])), slices.Sorted(slices.Values(pair[1]))) {
			t.Errorf("the schema has %v where the loader has %v", pair[0], pair[1])
		}
	}
	limits := []int{defined["drift"].Properties["rules"].MaxItems, defined["ignores"].MaxItems, defined["path"].MaxLength}
	if want := []int{MaxRules, MaxIgnores, pointer.MaxLength}; !slices.Equal(limits, want) {
		t.Errorf("the schema's limits are %v, the loader's %v", limits, want)
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("watches.json", document); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("watches.json")
	agree := func(text string, good bool) {
		t.Helper()
		var content any
		if err := kubeyaml.Unmarshal([]byte(text), &content); err != nil {
			t.Fatal(err)
		}
		_, problems := read(text)
		if err := compiled.Validate(content); (err == nil) != good || (problems.Worst() == yamlfile.Advice) != good {
			t.Errorf("%s\nshould pass: %t\nschema: %v\nloader: %v", text, good, err, problems)
		}
	}
	agree(full(t), true)
	agree("- {kind: Shop, chart: chart}", false)
	for _, line := range []string{
		"drift:", "drift: {rules: }", "drift: {ignore: [/spec/replicas]}", "drift: {strategy: mine, options: {a: [1]}}",
		"drift: {rules: [{match: {selector: {app: web}}}]}", "overrideValues: {a: 1, b: true}", "reconcilePeriod: 1h30m",
		"rollout: {first: {tier: canary}, maxConcurrent: 10%, maxFailures: 2, soak: 5m, paused: false}", "rollout: {maxConcurrent: 3}",
		"upgrade: {healthTimeout: 10m, onUnhealthy: rollback}", "drift: {locked: true}", "fixedValues: {a: {b: false}}",
		"patches: [{match: {kind: Pod}, patch: {a: b}}, {patch: [{op: remove, path: /a}]}]",
		"health: [{match: {kind: Pod}, healthy: 'true', failed: 'false'}]", "outputs: {address: {match: {kind: Service}, value: object.spec}}",
	} {
		agree(with(line), true)
	}
	for _, line := range []string{
		"drfit: {}", "maxHistory: 0", "confine: maybe", "reconcilePeriod: 30", "overrideValues: {a: {b: c}}", "selector: {app: web}",
		"valuesFrom: [{kind: Secret}]", "valuesFrom: [{kind: Secret, name: a, nameFrom: spec.a}]", "valuesFrom: [{kind: Secret, nameFrom: a}]",
		"drift: {mode: fix}", "drift: {rules: {}}", "drift: {ignore: [{}]}", "drift: {ignore: [{path: spec.replicas}]}",
		"drift: {rules: [{kind: Pod}]}", "drift: {rules: [{match: {group: apps/v1}}]}",
		"rollout: {maxConcurrent: 0}", "rollout: {soak: 5}", "fixedValues: [a]", "patches: [{patch: text}]", "health: [{}]", "outputs: {a: {}}",
	} {
		agree(with(line), false)
	}
}
