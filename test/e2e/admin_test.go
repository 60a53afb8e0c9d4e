package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// admin is an operator with a namespace of its own, and a policy in it.
type admin struct {
	watch    watch
	operator *harness.Operator
	home     *harness.Namespace
}

func newAdmin(t *testing.T, keys ...string) admin {
	t.Helper()
	a := admin{watch: newWatch(t, keys...), home: cluster.Namespace(t)}
	a.operator = cluster.NewOperator(t, harness.OperatorOptions{Watches: a.watch.String(), Args: []string{withoutTimer, "--policy-configmap=policy"}})
	a.operator.RunIn(t, a.home.Name)
	a.operator.Start(t)
	return a
}

// write stores a policy with an entry for each of some settings.
func (a admin) write(entries ...string) {
	var text string
	for _, settings := range entries {
		text += fmt.Sprintf("- {group: %s, kind: %s, %s}\n", harness.Group, a.watch.kind, settings)
	}
	a.home.Apply(object("ConfigMap", "policy", "data: {policy.yaml: "+harness.JSON(text)+"}"))
}

func TestAPolicyAppliesToTheResourcesThatItPicks(t *testing.T) {
	t.Parallel()
	a := newAdmin(t, "drift: {strategy: dry-run-hash}")
	picked, labelled, other := a.watch.release(t).install("", tuning), a.watch.release(t).install("", tuning), a.watch.release(t).install("", tuning)
	a.write("namespaces: ["+picked.Name+"], drift: {ignore: [/data/cache]}", "selector: {tier: lab}, drift: {mode: warn}")
	a.home.ExpectEvent("PolicyApplied", "2")
	labelled.Patch(labelled.cr, "{metadata: {labels: {tier: lab}}}")
	a.operator.AwaitIdle(t)
	for _, r := range []*release{picked, labelled, other} {
		r.Patch("cm/tuning", "{data: {cache: large, threads: many}}")
	}
	picked.Expect("cm/tuning", fields{"/data/cache": "large", "/data/threads": "4"})
	other.Expect("cm/tuning", fields{"/data/cache": "small", "/data/threads": "4"})
	labelled.wantDrifted("True", "DriftDetected")

	// What is ignored survives an upgrade, and not the end of the policy.
	picked.set("region: west")
	picked.Expect("cm/tuning", fields{"/data/cache": "large", "/data/region": "west"})
	a.home.Delete("cm/policy")
	// Whoever replaces a ConfigMap may delete it first, so it holds for a while.
	harness.Sleep(t, 15*time.Second)
	picked.Expect("cm/tuning", fields{"/data/cache": "large"})
	harness.Sleep(t, 5*time.Second)
	picked.Expect("cm/tuning", fields{"/data/cache": "small"})
	labelled.Expect("cm/tuning", fields{"/data/cache": "small"})
	labelled.expectHistory("1 deployed")
}

func TestWithNoUsablePolicyNothingIsWritten(t *testing.T) {
	t.Parallel()
	a := newAdmin(t)
	r := a.watch.release(t).install("", tuning)
	a.write("drift: {ignore: [/data/cache]}")
	a.home.ExpectEvent("PolicyApplied")
	for settings, cause := range map[string]string{
		"drift: {strategy: absent}": `policy.yaml:1:`, "chart: other": "only watches.yaml can set it",
		"drift: {strategy: allow, options: {then: missing}}": "it hands over to missing",
	} {
		a.write(settings)
		a.home.ExpectEvent("PolicyUnusable", cause)
	}
	a.operator.ExpectMetric(t, 1, "skeg_policy_unusable")
	r.Patch("cm/tuning", "{data: {cache: large, threads: many}}")
	r.Expect("cm/tuning", fields{"/data/cache": "large", "/data/threads": "4"})

	a.operator.Stop(t)
	a.operator.Start(t)
	r.ExpectCondition(r.cr, "Paused", "True", "PolicyUnusable", "policy.yaml:1")
	r.wantDrifted("True", "DriftDetected", "/data/cache")
	r.set("region: west")
	late := a.watch.release(t).create("", tuning)
	late.ExpectCondition(late.cr, "Ready", "False", "Paused")
	r.ExpectCondition(r.cr, "Ready", "False", "Paused")
	a.operator.AwaitIdle(t)
	r.Expect("cm/tuning", fields{"/data/cache": "large", "/data/region": "nowhere"})
	late.ExpectGone("cm/tuning")

	a.write("drift: {ignore: [/data/cache]}")
	r.Expect("cm/tuning", fields{"/data/cache": "large", "/data/region": "west"})
	late.Expect("cm/tuning", nil)
}

func TestAPolicySetsAdoptionAndRetries(t *testing.T) {
	t.Parallel()
	a := newAdmin(t)
	r := a.watch.release(t)
	r.Create(note("page"))
	r.create("", note("page"), onlyIn("west", failingHook("pre-upgrade"))).wantComplaint("has no owner")
	a.write("adopt: true, upgrade: {retries: 0}")
	r.ExpectEvent("Adopted")
	r.set("region: west")
	r.ExpectCondition(r.cr, "Stalled", "True", "RetriesExhausted")
}

func TestAnnotationsThatHaveNoEffectAreReported(t *testing.T) {
	t.Parallel()
	a := newAdmin(t)
	r := a.watch.release(t).install("", note("page"))
	r.annotate("skeg.dev/pasued: 'true', skeg.dev/strategy: spec-hash")
	r.ExpectEvent("AnnotationIgnored", "skeg.dev/pasued", `did you mean "paused"`)
	r.ExpectEvent("AnnotationIgnored", "skeg.dev/strategy", "templates")

	r.annotate("skeg.dev/paused-until: " + time.Now().Add(time.Hour).Format(time.RFC3339))
	r.ExpectCondition(r.cr, "Paused", "True", "", "until")
	r.Patch("cm/page", "{data: {text: scribbled}}")
	r.wantDrifted("True", "DriftDetected")
	a.write("drift: {locked: true}")
	r.Expect("cm/page", fields{"/data/text": "original"})
	r.ExpectEvent("AnnotationIgnored", "skeg.dev/paused-until", "locked")
}

func TestAPauseEndsByItself(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	r := w.release(t).install("", note("page"))
	r.pause()
	r.Patch("cm/page", "{data: {text: scribbled}}")
	r.wantDrifted("True", "DriftDetected")
	until := time.Now().Add(3 * time.Second).Truncate(time.Second)
	r.annotate("skeg.dev/paused: null, skeg.dev/paused-until: " + until.Format(time.RFC3339))
	r.Expect("cm/page", fields{"/data/text": "original"})
	if time.Now().Before(until) {
		t.Error("the repair came before the end of the pause")
	}
}
