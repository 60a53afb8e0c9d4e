package e2e

import (
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	colour = server + "/env/[name=COLOUR]/value"
	// strategyByRegion is a Deployment whose old defaults do not fit its next version.
	strategyByRegion = `replicas: 0, strategy: {type: {{ eq .Values.region "west" | ternary "Recreate" "RollingUpdate" }} },`
)

// editServer changes, adds and removes parts of a workload's main container.
func editServer(r *release, ref string) {
	r.t.Helper()
	r.Edit(ref, serverPatch("env: [{name: COLOUR, value: red}, {name: DEBUG, value: all}], livenessProbe: null, args: [--listen=9000, --region=nowhere]"))
}

var serverEdits = fields{colour: "red", server + "/env/[name=DEBUG]/value": "all", server + "/livenessProbe": nil, server + "/args/0": "--listen=9000"}

// defaultsScenarios: with no setting, nothing is undone in silence and nothing leaks.
var defaultsScenarios = []scenario{
	{name: "under warn an upgrade writes only what it changes", revision: 2, rules: []string{rule("", "mode: warn")},
		objects: objects(api, tuning, note("page"), note("gone"), workload("Deployment", "batch", strategyByRegion, serverContainer)),
		steps: steps(
			func(r *release) {
				editServer(r, "deploy/api")
				r.Patch("cm/tuning", "{data: {threads: many, region: mine, cache: null}}")
				r.scribble("page")
				r.Delete("cm/gone")
			},
			func(r *release) {
				r.set("version: v2, region: west")
				r.want("deploy/api", fields{server + "/image": "app:v2", server + "/args/1": "--region=west"})
				r.want("deploy/api", serverEdits)
				r.want("deploy/batch", fields{"/spec/strategy": harness.YAML("{type: Recreate}")})
				r.want("cm/tuning", fields{"/data": harness.YAML("{threads: many, region: west}")})
				r.want("cm/page", leftAlone)
				r.wantRevision(2)
				r.wantGone("cm/gone")
			})},
	{name: "under warn a rollback takes back only what the upgrade has changed", under: once, rules: []string{rule("", "mode: warn")},
		objects: objects(api, `{{ if ne .Values.region "west" }}`+note("page")+"{{ end }}", onlyIn("west", failingHook("post-upgrade"))),
		steps: steps(func(r *release) {
			editServer(r, "deploy/api")
			r.set("version: v2, region: west")
			r.ExpectEvent("RollbackSuccessful")
			r.pause()
			r.set("version: null, region: null")
			r.resume()
			r.want("deploy/api", fields{server + "/image": "app:v1"})
			r.want("deploy/api", serverEdits)
			r.want("cm/page", repaired)
		})},
	{name: "an ignored path covers the list items below it", revision: 2, objects: objects(api), rules: []string{rule("", "ignore: [/spec]")},
		steps: steps(
			func(r *release) { editServer(r, "deploy/api") },
			func(r *release) {
				r.set("version: v2")
				r.want("deploy/api", fields{server + "/image": "app:v2"})
				r.want("deploy/api", serverEdits)
			})},
	{name: "the last digit of a long number is a change", under: once, revision: 2, values: "size: 1234567890123456789",
		objects: objects(object("ConfigMap", "id", `data: {id: "{{ .Values.size }}"}`)),
		steps: steps(
			func(r *release) {
				r.set("size: 1234567890123456790")
				r.want("cm/id", fields{"/data/id": "1234567890123456790"})
				r.wantRevision(2)
			},
			// This rounds the number in the record.
			func(r *release) { r.Helm("test", r.name) })},
	{name: "an optional source that the resource names has to exist", under: once, notInstalled: true, values: "extra: mispelt",
		watchKeys: "valuesFrom: [{kind: Secret, nameFrom: spec.extra, optional: true}]", objects: objects(note("page")),
		steps: steps(
			func(r *release) { r.wantComplaint("mispelt", "spec.extra") },
			func(r *release) {
				r.set("extra: null")
				r.want("cm/page", repaired)
			})},
	{name: "short values and passwords in URLs are masked", under: once,
		values: `notes: "PIN {{ .Values.pin }}, then {{ .Values.word }} or amqp://guest:other-word@queue", pin: x7Qz9, word: inner-word`,
		objects: objects(object("Secret", "login", `stringData: {pin: "{{ .Values.pin }}", url: "postgres://app:{{ .Values.word }}@db"}`),
			object("ConfigMap", "plain", `data: {pin: "{{ .Values.pin }}"}`)),
		steps: steps(func(r *release) {
			r.want(r.cr, harness.Condition("Deployed", "True", "", "PIN ***, then *** or amqp://guest:***@queue"))
			r.want(r.cr, fields{"/status/deployedRelease/manifest": harness.Containing("name: plain", "pin: '***'")})
			r.expectNotShown("x7Qz9")
		})},
}

func (r *release) expectNotShown(secret string) {
	r.t.Helper()
	if status := harness.JSON(r.field(r.cr, "/status")); strings.Contains(status, secret) {
		r.t.Fatalf("the status shows %q: %s", secret, status)
	}
}

func TestARotatedSecretStaysMaskedAfterARestartAndARollback(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "upgrade: {healthTimeout: 10m, onUnhealthy: rollback}")
	operator := w.operate(t, withoutTimer)
	r := w.release(t)
	r.Create(object("Secret", "db", "stringData: {password: first-needle}"))
	const password = `((lookup "v1" "Secret" .Release.Namespace "db").data.password | b64dec)`
	r.install("", workload("Deployment", "api", `replicas: {{ hasPrefix "first" `+password+` | ternary 0 1 }},`, "containers: [{name: server, image: app, args: [{{ "+password+" }}]}]"))
	r.Patch("secret/db", "{stringData: {password: second-needle}}")
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	operator.Stop(t)
	w.keys = []string{"upgrade: {healthTimeout: 1s, onUnhealthy: rollback}"}
	operator.Watches = w.String()
	operator.Start(t)
	r.wantRevision(1)
	r.expectNotShown("needle")
}

func TestAPolicyRaisesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	a := newAdmin(t, "drift: {mode: warn, rules: [{match: {name: by-rule}, mode: warn}]}")
	templates := objects(note("plain"), note("by-rule"), note("state, annotations: {skeg.dev/mode: disabled}"), note("named, annotations: {skeg.dev/mode: warn}"))
	picked := a.watch.release(t).install("", templates...)
	other := a.watch.releaseIn(t, cluster.Namespace(t), "other").install("", note("plain"))
	picked.scribble("plain", "by-rule", "state", "named")
	other.scribble("plain")
	a.write("names: [ma*], drift: {mode: correct, rules: [{match: {name: named}, mode: correct}]}")
	picked.Expect("cm/plain", repaired)
	picked.Expect("cm/named", repaired)
	a.operator.AwaitIdle(t)
	picked.Expect("cm/by-rule", leftAlone)
	picked.Expect("cm/state", leftAlone)
	other.Expect("cm/plain", leftAlone)
}

func TestALockHoldsAgainstTheValuesAndKeepsTheVendorsMarks(t *testing.T) {
	t.Parallel()
	a := newAdmin(t)
	a.operator.Stop(t)
	harness.WriteFiles(t, a.watch.chart, map[string]string{
		"templates/page.yaml":  note("page, annotations: {{ .Values.common | toJson }}"),
		"templates/state.yaml": note("state, annotations: {skeg.dev/mode: disabled}"),
		"templates/more.yaml":  onlyIn("west", note("more, annotations: {skeg.dev/mode: disabled}")),
	})
	a.operator.Start(t)
	r := a.watch.release(t).install("region: west, common: {}")
	lifted := a.watch.release(t).install("common: {skeg.dev/mode: disabled}")
	r.scribble("state", "more")
	lifted.scribble("page", "state")
	a.operator.AwaitIdle(t)
	lifted.Expect("cm/page", leftAlone)

	a.write("drift: {locked: true}")
	lifted.Expect("cm/page", repaired)
	lifted.ExpectEvent("AnnotationIgnored", "values", "locked")
	a.operator.AwaitIdle(t)
	lifted.Expect("cm/state", leftAlone)

	const record = "secret/sh.helm.release.v1.main.v1"
	forged := strings.Replace(lifted.Get(record).GetAnnotations()["skeg.dev/inputs"], "annotationsFromValues", "other", 1)
	lifted.Patch(record, "{metadata: {annotations: {skeg.dev/inputs: "+harness.JSON(forged)+"}}}")
	a.operator.AwaitIdle(t)
	lifted.scribble("page")
	lifted.Expect("cm/page", repaired)
	r.Expect("cm/state", leftAlone)
	r.Expect("cm/more", leftAlone)
}

func TestAPatchUpgradesOnlyTheReleasesThatItChanges(t *testing.T) {
	t.Parallel()
	a := newAdmin(t, "rollout: {}")
	install := func(name string) *release {
		return a.watch.release(t).install("", note(name), token, note("x{{ randAlpha 9 | lower }}, annotations: {helm.sh/hook: pre-delete}"), countedHook("pre-upgrade"))
	}
	matched, other := install("matched"), install("other")
	for _, site := range []string{"north", "south"} {
		a.write("patches: [{match: {name: matched}, patch: {data: {site: " + site + "}}}]")
		matched.Expect("cm/matched", fields{"/data/site": site})
		matched.expectStanding("Current")
		other.expectStanding("Current")
		a.operator.AwaitIdle(t)
	}
	other.expectHistory("1 deployed")
	other.expectHookRuns(0)

	// A patch to nothing but a hook is an upgrade too.
	a.write("patches: [{match: {selector: {counted: hook}}, patch: {data: {site: north}}}]")
	other.wantRevision(2)
	other.expectHookRuns(1)
}

func TestAHaltAndAPinOutlastTheHashKey(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, "upgrade: {healthTimeout: 1s}", "rollout: {}")
	failed, waiting, pinned := f.releases[0], f.releases[1], f.releases[2]
	pinned.annotate("skeg.dev/pin: 1.0.0")
	f.offer("2.0.0", "bad")
	failed.ExpectEvent("RolloutHalted")
	f.operator.AwaitIdle(t)
	f.home.Delete("secret/skeg-hash-key")
	f.offer("2.0.0", "bad")
	f.operator.AwaitReconciles(t, len(f.releases))
	f.operator.AwaitIdle(t)
	for _, r := range []*release{waiting, pinned} {
		r.set("part: {text: second}")
		r.Expect("cm/"+r.name, fields{"/data/text": "second", "/data/of": "1.0.0"})
	}
	f.operator.AwaitIdle(t)
	waiting.expectStanding("Halted")
	waiting.expectImage("one")
}

func TestDeletedRecipesAreKeptAgain(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	r := f.releases[0]
	r.annotate("skeg.dev/pin: 1.0.0")
	f.offer("2.0.0", "two")
	r.expectStanding("Pinned")
	f.expectKept("1.0.0", "2.0.0")
	for _, secret := range f.home.List("secret", "skeg.dev/recipe-of") {
		f.home.Delete("secret/" + secret.GetName())
	}
	f.expectKept("1.0.0", "2.0.0")
	f.offer("2.0.0", "two")
	f.watch.releaseIn(t, f.Namespace, "late").pinnedTo("1.0.0").expectImage("one")
}

func (r *release) pinnedTo(version string) *release {
	r.t.Helper()
	r.metadata = "annotations: {skeg.dev/pin: " + version + "}"
	return r.create("")
}

func TestAKeyIsKeptOnceTheRoleAllowsIt(t *testing.T) {
	t.Parallel()
	w, home, user := newWatch(t), cluster.Namespace(t), cluster.User(t)
	r := w.release(t)
	harness.Must(t, cluster.Grant(t.Context(), user, r.Name, scaffoldedRole(w)...))
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), User: user, Args: []string{withoutTimer}, Env: []string{"WATCH_NAMESPACE=" + r.Name}})
	operator.RunIn(t, home.Name)
	operator.Start(t)
	r.install("", note("page"))
	seal := r.field("secret/sh.helm.release.v1.main.v1", "/metadata/labels/skeg.dev~1seal")

	harness.Must(t, cluster.Grant(t.Context(), user, home.Name, allow("*", "", "secrets")))
	expectCount(t, 1, "kept recipes", func() int { return len(home.List("secret", "skeg.dev/recipe-of")) })
	operator.Stop(t)
	operator.Start(t)
	operator.AwaitReconciles(t, 1)
	operator.AwaitIdle(t)
	r.Expect("secret/sh.helm.release.v1.main.v1", fields{"/metadata/labels/skeg.dev~1seal": seal})
}
