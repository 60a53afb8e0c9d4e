package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// aliasBomb expands ten times over with each level.
func aliasBomb(leaf string, levels int) string {
	lines := []string{"a0: &a0 " + leaf}
	for i := range levels {
		lines = append(lines, fmt.Sprintf("a%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10)))
	}
	return with(lines...)
}

var mistakes = []struct {
	text     string
	severity yamlfile.Severity
	at, want string
}{
	// helm-operator starts with each of these.
	{"", yamlfile.Advice, "", "no watches"},
	{with("overrideValues: {tag: 1.10}"), yamlfile.Advice, "5:25", "YAML reads 1.10 as 1.1; put it in quotes"},
	{with("reconcilePeriod: -1s"), yamlfile.Advice, "5:20", "negative"},
	{"- {version: v1, kind: shop, chart: chart}", yamlfile.Advice, "1:23", "exactly as the CRD has it"},
	{with("<<: {kind: Stall}"), yamlfile.Advice, "3:3", "put << first"},
	{"- {version: v1, kind: Shop., chart: chart}", yamlfile.Unread, "1:23", `no CRD can have the kind "Shop."`},
	{"- {version: V1, kind: Shop, chart: chart}", yamlfile.Unread, "1:13", `no CRD can have the version "V1"`},
	{with("drfit: {mode: warn}"), yamlfile.Unread, "5:3", `unknown key "drfit" in a watch; did you mean "drift"?`},
	{with("override_values: {a: b}"), yamlfile.Unread, "5:3", `did you mean "overrideValues"?`},
	{with("mode: warn"), yamlfile.Unread, "5:3", "it belongs in drift"},
	{with("selector: {app: web}"), yamlfile.Unread, "5:14", "use matchLabels or matchExpressions"},
	{with("Kind: Stall"), yamlfile.Unread, "5:3", `duplicate key "Kind": it is already set on line 3, and only this one counts`},
	{with("overrideValues: {a: b, a: c}"), yamlfile.Unread, "5:26", `duplicate key "a"`},
	{with() + "---\nnotes: later", yamlfile.Unread, "7:1", "is not read"},

	{"kind: Shop", yamlfile.Fatal, "1:1", `must be a list, not a map; start each item with "- "`},
	{"- Shop", yamlfile.Fatal, "1:3", "a watch must be a map"},
	{"- {version: v1, chart: chart}", yamlfile.Fatal, "1:3", "the watch has no kind"},
	{"- {group: a/v1, version: v1, kind: A, chart: chart}", yamlfile.Fatal, "1:11", "write group: a and version: v1"},
	{"- {version: v1, kind: A, chart: chrat}", yamlfile.Fatal, "1:33", `did you mean "chart"?`},
	{"- {version: v1, kind: A, chart: 'oci://example.com/a'}", yamlfile.Fatal, "1:33", "helm pull"},
	{with() + with(), yamlfile.Fatal, "6:3", "already watched on line 1"},
	{with("reconcilePeriod: 30"), yamlfile.Fatal, "5:20", "such as 30s"},
	{with("maxHistory: 0"), yamlfile.Fatal, "5:15", "1 or more"},
	{with("confine: maybe"), yamlfile.Fatal, "5:12", "true or false"},
	{with("overrideValues: {image: {tag: a}}"), yamlfile.Fatal, "5:27", "image.tag"},
	{with("overrideValues: {a: '{{ nope }}'}"), yamlfile.Fatal, "5:23", `"nope" not defined`},
	{with("selector: {matchLabels: {a: b c}}"), yamlfile.Fatal, "5:28", "invalid selector"},
	{with("selector: {matchExpressions: [{key: a}]}"), yamlfile.Fatal, "5:33", "no operator"},
	{with("valuesFrom: [{kind: Secrets, name: a}]"), yamlfile.Fatal, "5:23", `did you mean "Secret"?`},
	{with("valuesFrom: [{name: a}]"), yamlfile.Fatal, "5:16", "no kind"},
	{with("valuesFrom: [{kind: Secret}]"), yamlfile.Fatal, "5:16", "either name or nameFrom"},
	{with("valuesFrom: [{kind: Secret, name: a/b}]"), yamlfile.Fatal, "5:37", "not a valid name"},
	{with("valuesFrom: [{kind: Secret, name: a, valuesKey: b}]"), yamlfile.Fatal, "5:40", `did you mean "key"?`},
	{with("valuesFrom: [{kind: Secret, nameFrom: /spec/a}]"), yamlfile.Fatal, "5:41", "write spec.a"},
	{with("valuesFrom: [{kind: Secret, name: a, targetPath: a..b}]"), yamlfile.Fatal, "5:52", "empty step"},
	{with("drift: warn"), yamlfile.Fatal, "5:10", `drift must be a map, not "warn"`},
	{with("drift: {mdoe: warn}"), yamlfile.Fatal, "5:11", `did you mean "mode"?`},
	{with("drift: {mode: wran}"), yamlfile.Fatal, "5:17", `did you mean "warn"?`},
	{with("drift: {mode: on}"), yamlfile.Fatal, "5:17", "disabled, warn or correct"},
	{with("drift: {mode: warn, MODE: correct}"), yamlfile.Fatal, "5:23", `duplicate key "MODE"`},
	{with("drift: {}", "drift: {}"), yamlfile.Fatal, "6:3", `duplicate key "drift": it is already set on line 5; keep one`},
	{with("drift: {rules: [{kind: Pod}]}"), yamlfile.Fatal, "5:20", "it belongs in match"},
	{with("drift: {rules: [{match: {name: '[a'}}]}"), yamlfile.Fatal, "5:34", "not a valid pattern"},
	{with("drift: {rules: [{match: {kind: [A, B]}}]}"), yamlfile.Fatal, "5:34", "must be a single value"},
	{with("drift: {rules: [{match: {selector: {matchLables: {a: b}}}}]}"), yamlfile.Fatal, "5:39", `did you mean "matchLabels"?`},
	{with("drift: {ignore: [{path: spec.replicas}]}"), yamlfile.Fatal, "5:27", "not dots; write /spec/replicas"},
	{with("drift: {ignore: [{manager: ''}]}"), yamlfile.Fatal, "5:20", "needs a path, a manager or both"},
	{with("drift: {rules: [&a {mode: x}, *a, *a]}"), yamlfile.Fatal, "5:29", "unknown mode"},

	{with("upgrade: {healthTimeout: 10}"), yamlfile.Fatal, "5:28", "with its unit"},
	{with("upgrade: {onUnhealthy: rolback}"), yamlfile.Fatal, "5:26", `did you mean "rollback"?`},
	{with("rollout: {maxConcurrent: 0}"), yamlfile.Fatal, "5:28", "1 or more"},
	{with("rollout: {maxConcurrent: 150%}"), yamlfile.Fatal, "5:28", "from 1% to 100%"},
	{with("rollout: {maxFailures: 0}"), yamlfile.Fatal, "5:26", "1 or more"},
	{with("patches: [{match: {kind: Pod}}]"), yamlfile.Fatal, "5:13", "no patch"},
	{with("patches: [{patch: 'a: b'}]"), yamlfile.Fatal, "5:21", "with no | and no quotes"},
	{with("patches: [{patch: [{op: remvoe, path: /a}]}]"), yamlfile.Fatal, "5:22", `did you mean "remove"?`},
	{with("patches: [{patch: [{op: add, path: /a}]}]"), yamlfile.Fatal, "5:22", "needs a value"},
	{with("health: [{healthy: status.up}]"), yamlfile.Fatal, "5:22", "undeclared reference to 'status'"},
	{with("health: [{failed: 'true'}]"), yamlfile.Fatal, "5:12", "no healthy"},
	{with("outputs: {a b: {value: object.spec}}"), yamlfile.Fatal, "5:13", "an output's name"},
	{with("overrideValues: {debug: false}"), yamlfile.Advice, "5:27", "fixedValues"},
	{with("overrideValues: {a: $NOT_SET_ANYWHERE}"), yamlfile.Advice, "5:23", "NOT_SET_ANYWHERE"},

	{with("drift:\n\tmode: warn"), yamlfile.Fatal, "6:1", "a tab is used for indentation"},
	{with("confine: true\n\tdrift:"), yamlfile.Fatal, "6:1", "a tab is used for indentation"},
	{with("drift:", "  rules:", "  - match:", "      name: *-web"), yamlfile.Fatal, "8:15", "put the pattern in quotes"},
	{with("drift: {rules: [{match: {name: *}}]}"), yamlfile.Fatal, "5:34", "put the pattern in quotes"},
	{with("drift: *nowhere"), yamlfile.Fatal, "5:10", "no anchor &nowhere"},
	{with("drift: {ignore: [{path: /a/[name=b]}]}"), yamlfile.Fatal, "5:30", "must be in quotes"},
	{"```yaml\n" + with() + "```\n", yamlfile.Fatal, "1:1", "Markdown fence"},
	{"- group:\u00a0a\n  version: v1", yamlfile.Fatal, "1:9", "no-break space"},
	{with("confine: 'true"), yamlfile.Fatal, "5:3", "not valid YAML"},
	{with("overrideValues: {a: caf\xe9}"), yamlfile.Fatal, "5:26", "save the file as UTF-8"},
	{"# caf\xe9\n[]", yamlfile.Fatal, "1:6", "save the file as UTF-8"},                              // Latin-1
	{"[\x00]\x00", yamlfile.Fatal, "1:2", "save the file as UTF-8"},                                 // UTF-16 with no mark
	{"\xff\xfe\x00\x00[\x00\x00\x00]\x00\x00\x00", yamlfile.Fatal, "1:1", "save the file as UTF-8"}, // UTF-32

	{with("values:", "  a: [fine, '${spec.}']"), yamlfile.Fatal, "6:15", "not a valid expression"},
	{with("versionFrom: version"), yamlfile.Fatal, "5:16", "under the custom resource's spec"},
	{with("upgrade: {from: newer}"), yamlfile.Fatal, "5:19", "no version or range"},
	{with("upgrade: {windows: [{cron: '0 2 * * *'}]}"), yamlfile.Fatal, "5:23", "needs a duration"},
	{with("olderCharts: [{chart: chart, confine: true}]"), yamlfile.Fatal, "5:32", "the same for all charts"},
	{with("olderCharts: [{helm: 3}]"), yamlfile.Fatal, "5:17", "has no chart"},

	{with("drift: &a {<<: *a}"), yamlfile.Fatal, "5:18", "inside its own anchor"},
	{with("a: " + strings.Repeat("[", 70) + strings.Repeat("]", 70)), yamlfile.Fatal, "5:68", "limit of 64 levels"},
	{strings.Repeat("[", 20_000), yamlfile.Fatal, "1:1", "limit of 64 levels"},
	{aliasBomb("x", 12), yamlfile.Fatal, "11:16", "limit of 500000"},
	{aliasBomb(strings.Repeat("x", 2000), 4), yamlfile.Fatal, "9:40", "limit of 16 MiB"},
	{with("drift: {rules: [" + strings.Repeat("{},", MaxRules+1) + "]}"), yamlfile.Fatal, "5:18", "rules has 2001 entries; the limit is 2000"},
	{with("drift: {ignore: [" + strings.Repeat("/a,", MaxIgnores+1) + "]}"), yamlfile.Fatal, "5:19", "the limit is 2000"},
}

func TestEachMistakeHasItsPlaceAndCause(t *testing.T) {
	for _, test := range mistakes {
		_, problems := read(test.text)
		at := strings.TrimSuffix(fixture+":"+test.at, ":")
		if len(problems) != 1 || problems[0].Severity != test.severity || problems[0].Position.String() != at || !strings.Contains(problems[0].Cause, test.want) {
			t.Errorf("%.200s\ngot (severity %d) %v\nwant (severity %d) %s: %s", test.text, problems.Worst(), problems, test.severity, at, test.want)
		}
	}
}

func TestReadListsEveryProblem(t *testing.T) {
	for content, want := range map[string]int{
		"- {kind: A, chart: nowhere, drfit: , drift: {mode: x, rules: [{y: z}]}}": 5,
		strings.Repeat("#", yamlfile.MaxFileBytes+1):                              1,
	} {
		path := filepath.Join(t.TempDir(), "watches.yaml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, problems := Read(Input{Path: path}); problems.Worst() != yamlfile.Fatal || strings.Count("\n"+problems.Error(), "\n"+path+":") != want {
			t.Errorf("want %d problems, got: %v", want, problems)
		}
	}
	_, problems := Read(Input{Path: "nowhere.yaml"})
	if problems.Worst() != yamlfile.Fatal || problems.Error() != "nowhere.yaml: cannot read the watches file: no such file or directory" {
		t.Error(problems)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full(f)))
	for _, test := range mistakes {
		if len(test.text) < 300 {
			f.Add([]byte(test.text))
		}
	}
	deployment := rendered(f, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a-web}}")
	f.Fuzz(func(t *testing.T, content []byte) {
		watches, problems := parse(Input{Path: fixture, Content: content})
		for _, problem := range problems {
			if problem.Cause == "" || problem.Severity > yamlfile.Advice && (problem.Line < 1 || problem.Column < 1) {
				t.Fatalf("a problem with no place or cause: %#v", problem)
			}
		}
		for _, watch := range watches {
			if problems.Worst() < yamlfile.Fatal && (watch.ChartPath == "" || watch.GVK.Kind == "" || watch.Selector == nil || watch.MaxHistory < 1) {
				t.Fatalf("an unusable watch was accepted: %#v", watch)
			}
			if policy, err := watch.Drift.Resolve(deployment); err != nil || policy.Strategy == "" {
				t.Fatalf("no policy: %#v, %v", policy, err)
			}
		}
	})
}
