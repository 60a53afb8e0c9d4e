package config

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

func entryWith(fields string) string {
	return "- {group: demo.skeg.dev, kind: Shop, " + fields + "}\n"
}

func TestAPolicyLiesOverItsWatch(t *testing.T) {
	watches := mustRead(t, with("upgrade: {retries: 2}", "rollout: {maxConcurrent: 3}", "patches: [{patch: {a: b}}]",
		"drift: {ignore: [/spec/a], rules: [{match: {kind: '*'}, mode: warn, strategy: spec-hash}]}"))
	overlay, problems := ParseOverlay(PolicyKey, []byte(
		entryWith("rollout: {paused: true}, drift: {locked: true}")+
			entryWith("namespaces: [team-*], upgrade: {onUnhealthy: rollback}, drift: {rules: [{mode: correct}], ignore: [/spec/b]}")+
			entryWith("selector: {matchLabels: {tier: lab}}, adopt: true, patches: [{patch: {c: d}}], drift: {locked: false, mode: disabled}")), watches)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	lab := map[string]string{"tier": "lab"}
	for _, c := range []struct {
		resource                metav1.ObjectMeta
		mode                    Mode
		ignores, patches        int
		locked, adopt, rollBack bool
	}{
		{metav1.ObjectMeta{Namespace: "shop"}, Warn, 1, 1, true, false, false},
		{metav1.ObjectMeta{Namespace: "team-a"}, Correct, 2, 1, true, false, true},
		{metav1.ObjectMeta{Namespace: "team-a", Labels: lab}, Disabled, 2, 2, false, true, true},
		{metav1.ObjectMeta{Labels: lab}, Disabled, 1, 2, false, true, false},
	} {
		w := overlay.Apply(&watches[0], overlay.Select(&watches[0], &c.resource))
		policy, err := w.Drift.Resolve(rendered(t, "{}"))
		if err != nil || policy.Mode != c.mode || policy.Strategy != "spec-hash" || len(policy.Ignore) != c.ignores {
			t.Errorf("%+v: got %+v, %v", c, policy, err)
		}
		if len(w.Patches) != c.patches || w.Locked != c.locked || w.Adopt != c.adopt || w.Upgrade.RollBack != c.rollBack || w.Upgrade.Retries != 2 {
			t.Errorf("%+v: got %+v", c, w)
		}
		if !w.Rollout.Paused || w.Rollout.MaxConcurrent != 3 {
			t.Errorf("%+v: got the rollout %+v", c, w.Rollout)
		}
	}
	if watch := watches[0]; watch.Rollout.Paused || len(watch.Patches) != 1 || len(watch.Drift.Rules) != 1 {
		t.Errorf("the watch itself was changed: %+v", watch)
	}
}

func TestMistakesInAPolicy(t *testing.T) {
	watches := mustRead(t, with())
	for text, want := range map[string]string{
		entryWith("drfit: {}"):                       `policy.yaml:1:38: unknown key "drfit"`,
		entryWith("chart: mine"):                     `unknown key "chart"`,
		entryWith("namespaces: []"):                  "leave it out",
		entryWith("namespaces: ['[a']"):              "not a valid pattern",
		entryWith("namespaces: [a], rollout: {}"):    "no namespaces, no names and no selector",
		entryWith("") + "- {group: demo.skeg.dev}\n": "policy.yaml:2:3: the entry has no kind",
		"kind: Shop": "must be a list",
	} {
		if overlay, problems := ParseOverlay(PolicyKey, []byte(text), watches); overlay != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, problems, want)
		}
	}
	if overlay, problems := ParseOverlay(PolicyKey, []byte(entryWith("")+"- {kind: Stall}"), watches); overlay == nil || problems.Worst() != yamlfile.Unread {
		t.Errorf("a kind that is not watched gives %v, want a warning", problems)
	}
	if overlay, problems := OverlayIn(map[string]string{"policy.yml": ""}, watches); overlay != nil || !strings.Contains(problems.Error(), "only policy.yml") {
		t.Errorf("a misspelt key gives %v", problems)
	}
}

func TestARolloutBringsAHealthTimeout(t *testing.T) {
	for lines, want := range map[string]time.Duration{
		"rollout:": 0, "rollout: {}": 10 * time.Minute, "upgrade: {healthTimeout: 1m}": time.Minute, "rollout: {}\n  upgrade: {healthTimeout: 0s}": 0,
	} {
		if got := mustRead(t, with(lines))[0].HealthTimeout(); got != want {
			t.Errorf("%s: got %s", lines, got)
		}
	}
}

func TestAPolicyReplacesOnlyTheKeysOfDataThatItGives(t *testing.T) {
	for _, c := range []struct {
		watch, policy string
		want          Data
	}{
		{"adopt: false", "adopt: false", Data{}},
		{"data: {whenDropped: delete}", "adopt: false", Data{DeleteWhenDropped: true}},
		{"data: {whenDropped: delete}", "data: {whenDeleted: delete}", Data{DeleteWhenDropped: true, DeleteWhenDeleted: true}},
		{"data: {whenDropped: delete, whenDeleted: delete}", "data: {whenDropped: retain}", Data{DeleteWhenDeleted: true}},
	} {
		watches := mustRead(t, with(c.watch))
		overlay, problems := ParseOverlay(PolicyKey, []byte(entryWith(c.policy)), watches)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		if got := overlay.Apply(&watches[0], overlay.Select(&watches[0], &metav1.ObjectMeta{})).Data; got != c.want {
			t.Errorf("%s under %s: got %+v, want %+v", c.watch, c.policy, got, c.want)
		}
	}
}

func TestWhatAPolicysOwnModeRaises(t *testing.T) {
	const annotated = "{metadata: {annotations: {skeg.dev/mode: warn}}}"
	for name, c := range map[string]struct {
		drift, object string
		entries       []string
		want          Mode
	}{
		"the watch's own mode":              {"{mode: warn}", "{}", []string{"{mode: correct}"}, Correct},
		"not a rule of the watch":           {"{rules: [{match: {name: '*'}, mode: warn}]}", "{}", []string{"{mode: correct}"}, Warn},
		"not an annotation":                 {"{}", annotated, []string{"{mode: correct}"}, Warn},
		"not one that only repeats a mode":  {"{mode: warn}", annotated, []string{"{mode: correct}"}, Warn},
		"not after an entry has lowered it": {"{}", annotated, []string{"{mode: disabled}", "{mode: correct}"}, Warn},
		"it may lower":                      {"{}", annotated, []string{"{mode: disabled}"}, Disabled},
		"a rule of the policy raises it":    {"{}", annotated, []string{"{rules: [{mode: correct}]}", "{mode: correct}"}, Correct},
	} {
		watches := mustRead(t, with("drift: "+c.drift))
		var text string
		for _, drift := range c.entries {
			text += entryWith("drift: " + drift)
		}
		overlay, _ := ParseOverlay(PolicyKey, []byte(text), watches)
		policy, err := overlay.Apply(&watches[0], overlay.All(&watches[0])).Drift.Resolve(rendered(t, c.object))
		if err != nil || policy.Mode != c.want {
			t.Errorf("%s: got %s, %v", name, policy.Mode, err)
		}
	}
}
