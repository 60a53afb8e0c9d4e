package allow_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/plugins/strategytest"
	"github.com/skeg-operator/skeg/strategies/allow"
	"github.com/skeg-operator/skeg/test/property"
)

func optionsOf(t *testing.T, text string) strategy.Options {
	t.Helper()
	var options strategy.Options
	if err := yaml.Unmarshal([]byte(text), &options); err != nil {
		t.Fatal(err)
	}
	return options
}

// recipe returns the options with the rules under a heading of the manual.
func recipe(t *testing.T, heading string) strategy.Options {
	t.Helper()
	page, err := os.ReadFile("../../docs/allow.md")
	found := regexp.MustCompile("(?s)### " + heading + "\n.*?```yaml\n(.*?)```").FindSubmatch(page)
	if found == nil {
		t.Fatalf("the manual has no recipe %q: %v", heading, err)
	}
	return optionsOf(t, "rules:\n"+string(found[1]))
}

func TestConforms(t *testing.T) {
	strategytest.Conform(t, allow.Strategy{}, recipe(t, "Resources may be raised"))
}

// edit is a change to the one field of an object, whose JSON has a %s in that place.
type edit struct {
	desired, live, manager, until string
	// at is the time of day in UTC, and recheck when the strategy wants to be asked again.
	at, recheck string
	allowed     bool
}

func TestTheRecipes(t *testing.T) {
	const (
		web       = "/spec/template/spec/containers/[name=web]"
		container = `{"spec": {"template": {"spec": {"containers": [{"name": "web", FIELD}]}}}}`
	)
	image := strings.Replace(container, "FIELD", `"image": "%s"`, 1)
	for heading, c := range map[string]struct {
		object, path string
		edits        []edit
	}{
		"Resources may be raised": {strings.Replace(container, "FIELD", `"resources": {"limits": {"cpu": %s}}`, 1), web + "/resources/limits/cpu", []edit{
			{desired: `"900m"`, live: `"1"`, allowed: true}, {desired: `0.5`, live: `"2"`, allowed: true},
			{desired: `"1"`, live: `"900m"`}, {desired: `"1"`, live: `null`}, {desired: `null`, live: `"1"`},
		}},
		"An image may move within a range": {image, web + "/image", []edit{
			{desired: "a.test:5000/web:1.4.2", live: "a.test:5000/web:1.4.10", allowed: true}, {desired: "web:v1.4.2", live: "web:v1.4.3", allowed: true},
			{desired: "web:1.4.2", live: "web:1.4.1"}, {desired: "web:1.4.2", live: "web:1.5.0"}, {desired: "web:1.4.2", live: "other:1.4.3"},
			{desired: "web:1.4.2", live: "web:latest"}, {desired: "web:1.4.2", live: "web:1.4.x"},
		}},
		"Only an updater may move an image": {image, web + "/image", []edit{
			{desired: "web:1", live: "web:2", manager: "keel", allowed: true}, {desired: "web:1", live: "web:2", manager: "kubectl-set"},
		}},
		"An edit that expires": {`{"data": {"a": "%s"}}`, "/data", []edit{
			{desired: "a", live: "b", until: "18:00", at: "17:59", recheck: "18:00", allowed: true},
			{desired: "a", live: "b", until: "18:00", at: "18:00"}, {desired: "a", live: "b"},
		}},
		"Scaling to zero at night": {`{"spec": {"replicas": %s}}`, "/spec/replicas", []edit{
			{desired: "2", live: "0", at: "19:00", recheck: "19:01", allowed: true}, {desired: "2", live: "0", at: "05:59", recheck: "06:00", allowed: true},
			{desired: "2", live: "0", at: "06:00", recheck: "06:01"}, {desired: "2", live: "1", at: "23:00", recheck: "23:01"},
		}},
	} {
		stamp := func(clock string) string { return "2030-01-31T" + clock + ":00Z" }
		at := func(clock string) time.Time {
			parsed, _ := time.Parse(time.RFC3339, stamp(clock))
			return parsed
		}
		for _, e := range c.edits {
			context := &strategy.Context{Time: at(e.at), Changes: []strategy.Change{{Path: c.path, Managers: []string{e.manager}}}}
			if e.until != "" {
				context.Annotations = map[string]string{"ops.example.com/until": stamp(e.until)}
			}
			answer, err := allow.Strategy{}.Check(strategy.Request{
				Options: recipe(t, heading), Context: context,
				Desired: property.Object(t, strings.Replace(c.object, "%s", e.desired, 1)), Live: property.Object(t, strings.Replace(c.object, "%s", e.live, 1)),
			})
			sound := err == nil && answer.Warning == "" && answer.Verdict == strategy.HandOver && answer.Successor.Name == "semantic"
			if !sound || slices.Equal(answer.Tolerated, []string{c.path}) != e.allowed || (answer.Reason != "") != e.allowed || !answer.RecheckAt.Equal(at(e.recheck)) {
				t.Errorf("%s: %+v gives %+v, %v", heading, e, answer, err)
			}
		}
	}
}

func TestMistakesInTheOptions(t *testing.T) {
	for text, want := range map[string]string{
		"rule: []":  `"rule"`,
		"then: [a]": "then: write a strategy's name",
		"rules: [{path: /a}, {path: spec.replicas}]": "rule 2: ",
		"rules: [{when: 'true'}]":                    "rule 1: ",
		"rules: [{path: /a, wen: 'true'}]":           `"wen"`,
		"rules: [{path: /a, when: 'alive > 1'}]":     "undeclared reference to 'alive'",
		"rules: [{path: /a, until: '2030-01-31'}]":   "a fixed time is written timestamp(",
	} {
		if _, err := (allow.Strategy{}).Describe(optionsOf(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestCases(t *testing.T) {
	strategytest.Replay(t, allow.Strategy{}, "testdata")
}
