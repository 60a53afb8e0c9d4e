package author_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

const onCallChart = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: {{ .Values.level | default "info" }}, note: {{ .Values.note | default "first" }} }}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: pine-needle}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: corner}, spec: {replicas: 2, selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: web, image: {{ .Values.image | default "web:1" | quote }} }]}}}}
`

// running is an operator in a namespace of its own, with one release, and a shell that has only a kubeconfig.
type running struct {
	shell
	t              *testing.T
	operator       *harness.Operator
	own, ns        *harness.Namespace
	kind, resource string
}

func startRunning(t *testing.T, settings string) running {
	t.Helper()
	r := running{t: t, kind: cluster.Unique("Shop"), own: cluster.Namespace(t), ns: cluster.Namespace(t)}
	r.resource = r.kind + "/corner"
	r.shell = shell{dir: t.TempDir(), env: []string{"KUBECONFIG=" + cluster.Admin.Kubeconfig}}
	cluster.DefineKind(t, harness.Kind{Name: r.kind})
	vendor := project(t, r.kind, settings, onCallChart)
	r.operator = cluster.NewOperator(t, harness.OperatorOptions{WatchesFile: filepath.Join(vendor.dir, "watches.yaml"), Args: []string{"--policy-configmap=skeg-policy"}})
	r.operator.RunIn(t, r.own.Name)
	r.operator.Start(t)
	r.ns.Create("{apiVersion: " + harness.Group + "/v1, kind: " + r.kind + ", metadata: {name: corner}}")
	r.ns.ExpectCondition(r.resource, "Drifted", "False", "")
	r.operator.AwaitIdle(t)
	return r
}

// run runs a command in the release's namespace.
func (r running) run(status int, args ...string) result {
	r.t.Helper()
	return r.skeg(r.t, status, append(args, "-n", r.ns.Name)...)
}

// history returns the history once all of it is stored.
func (r running) history(args ...string) result {
	r.t.Helper()
	r.operator.AwaitIdle(r.t)
	return r.run(0, append([]string{"history", r.resource}, args...)...)
}

func (r running) setPolicy(policy string) {
	r.t.Helper()
	r.own.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: skeg-policy}, data: {policy.yaml: " + harness.JSON(policy) + "}}")
}

func (r running) entry(settings string) string {
	return "- {group: " + harness.Group + ", kind: " + r.kind + ", " + settings + "}\n"
}

func (r running) expectLevel(level string) {
	r.t.Helper()
	r.ns.Expect("cm/settings", harness.Fields{"/data/level": level})
}

const imagePath = "/spec/template/spec/containers/0/image"

func TestANightOnCallAsTheManualHasIt(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "")
	r.ns.As("night-shift").Edit("deploy/corner", "{spec: {template: {spec: {containers: [{name: web, image: 'web:hot-fix'}]}}}}")
	r.ns.ExpectEvent("EditUndone", "night-shift", `was "web:hot-fix", and was set to "web:1"`, "skeg.dev/paused-until")
	r.run(1, "hold", "deploy/corner", "--for=1h").says("drift.maxHold")
	r.setPolicy(r.entry("drift: {maxHold: 8h}"))
	r.own.ExpectEvent("PolicyApplied")
	r.operator.AwaitIdle(t)

	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(sampleFile(t, "docs/history.md"), 3)
	names := strings.NewReplacer("shop/corner", r.resource, "-n retail", "-n "+r.ns.Name)
	follow := func(block int) result { return r.script(t, names.Replace(blocks[block][1])) }
	follow(0).says("night-shift", "web:hot-fix")
	follow(1).says("left alone until")
	r.ns.Expect(r.resource, harness.Fields{"/status/held/0/name": "corner", "/status/held/0/reason": "incident 12"})
	r.operator.ExpectMetric(t, float64(time.Now().Add(3*time.Hour).Unix()), "skeg_held_until_seconds")
	r.run(0, "diff", r.resource).says("is held until", "+ - image: web:1")
	r.ns.Expect("deploy/corner", harness.Fields{imagePath: "web:hot-fix"})
	follow(2)
	r.ns.Expect("deploy/corner", harness.Fields{imagePath: "web:1"})
	r.ns.Expect(r.resource, harness.Fields{"/status/held": nil})
	r.history().says("is held until", "has ended")
	if held := r.operator.Metrics(t).Sum("skeg_held_until_seconds"); held != 0 {
		t.Errorf("the gauge is still at %v", held)
	}
}

func TestAHoldIsBoundedAndOutlastsARestartAndAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, until := range []string{"2099-01-01T00:00:00Z", "tomorrow"} {
		t.Run(until, func(t *testing.T) {
			t.Parallel()
			r := startRunning(t, "  drift: {maxHold: 15s, strategy: spec-hash}\n")
			r.ns.Patch("cm/settings", "{metadata: {annotations: {skeg.dev/hold-until: '"+until+"'}}, data: {level: debug}}")
			r.ns.ExpectEvent("HoldCorrected", until, "15s")
			end := harness.Field(r.ns.Expect(r.resource, harness.Fields{"/status/held/#": 1}), "/status/held/0/until")
			r.operator.Stop(t)
			r.ns.Patch(r.resource, "{spec: {note: second}}")
			r.operator.Start(t)
			r.ns.Expect("cm/settings", harness.Fields{"/data/note": "second", "/data/level": "debug", "/metadata/annotations/skeg.dev~1hold-until": end})
			r.expectLevel("info")
			r.ns.ExpectEvent("HoldEnded")
		})
	}
}

func TestWhatUpgradesAndRollbacksUndoIsInTheHistory(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "  drift: {mode: warn}\n")
	r.ns.As("tuner").Patch("cm/settings", "{data: {level: debug, note: mine}}")
	r.ns.Patch(r.resource, "{spec: {level: error}}")
	r.expectLevel("error")
	r.history("-o", "json").reports(harness.Fields{
		"/items/#": 1, "/items/0/cause": "Upgrade", "/items/0/managers/0": "tuner",
		"/items/0/changes/#": 1, "/items/0/changes/0/edited": "debug", "/items/0/changes/0/restored": "error",
	})

	r.setPolicy(r.entry("drift: {ignore: [/data/level]}, upgrade: {healthTimeout: 5s, onUnhealthy: rollback}"))
	r.own.ExpectEvent("PolicyApplied")
	r.ns.Patch(r.resource, "{spec: {image: 'web:bad'}}")
	r.ns.Expect("deploy/corner", harness.Fields{imagePath: "web:bad"})
	r.setPolicy(r.entry("drift: {mode: correct, strategy: spec-hash}, upgrade: {healthTimeout: 5s, onUnhealthy: rollback}"))
	r.ns.ExpectEvent("ModeChanged", "from warn to correct")
	r.ns.Patch(r.resource, "{metadata: {annotations: {skeg.dev/paused: 'true'}}}")
	r.ns.ExpectEvent("Paused")
	r.ns.As("rescuer").Edit("deploy/corner", "{spec: {template: {spec: {containers: [{name: web, image: 'web:rescue'}]}}}}")
	harness.Sleep(t, 5*time.Second)
	r.ns.Patch(r.resource, "{metadata: {annotations: {skeg.dev/paused: null}}}")
	r.ns.Expect("deploy/corner", harness.Fields{imagePath: "web:1"})
	r.history().says("undid an edit to Deployment", "by rescuer", `was "web:rescue"`, "no longer paused")
}

func TestTheHistoryOutlastsAStopAndItsResource(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "")
	r.ns.Patch("secret/db", "{stringData: {password: fir-cone-42}}")
	r.ns.ExpectEvent("EditUndone", "/data/password")
	r.ns.Delete("cm/settings")
	r.expectLevel("info")
	r.operator.Stop(t)
	r.ns.Patch(r.resource, "{metadata: {finalizers: null}}")
	r.ns.Delete(r.resource)

	secrets := []string{"pine-needle", "fir-cone", "cGluZS1uZWVkbGU", "ZmlyLWNvbmUtNDI"}
	r.run(0, "history", r.resource, "--since=1d").says("/data/password", "the deletion of ConfigMap").omits(secrets...)
	r.run(0, "history", "secret/db", "--operator-namespace", r.own.Name, "-o", "json").omits(secrets...).reports(harness.Fields{"/items/#": 1})
	r.run(0, "history", "--since=2099-01-01T00:00:00Z").says("no such entries")
	r.run(1, "history", "--since=yesterday").says("--since takes")
	r.run(1, "history", r.resource, "--patch=2").says("has changed no field")
	result{t: t, stdout: r.operator.Log() + fmt.Sprint(r.ns.Events())}.says("Undoing an edit").omits(secrets...)
}

func TestOldEntriesAreDropped(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "")
	r.ns.Patch("cm/settings", "{data: {level: debug}}")
	r.expectLevel("info")
	r.operator.Stop(t)
	const logs = "skeg.dev/history-of-namespace"
	stored := r.own.List("configmap", logs)[0]
	aged := regexp.MustCompile(`"time":"\d{4}`).ReplaceAllString(fmt.Sprint(harness.Field(&stored, "/data/history.json")), `"time":"2020`)
	r.own.Patch("cm/"+stored.GetName(), "{metadata: {annotations: {skeg.dev/next-expiry: '2020-02-01T00:00:00Z'}}, data: {history.json: "+harness.JSON(aged)+"}}")
	r.operator.Start(t)
	r.own.ExpectGone("cm/" + stored.GetName())
}

func TestAHeldSecretsValueStaysMasked(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "  drift: {maxHold: 1h}\n")
	r.run(0, "hold", "secret/db", "--for=10m")
	r.ns.Patch("secret/db", "{stringData: {password: fir-cone-42}}")
	r.operator.AwaitIdle(t)
	r.ns.Patch("cm/settings", "{data: {level: 'db://fir-cone-42'}}")
	r.expectLevel("info")
	r.history().says(`was "db://***"`).omits("fir-cone")
}

func TestMistakesGetAnAnswer(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "  drift: {maxHold: 1h}\n")
	r.ns.Patch("cm/settings", "{metadata: {annotations: {skeg.dev/paused: 'true'}}}")
	r.ns.ExpectEvent("AnnotationIgnored", "skeg.dev/paused", "on the custom resource")
	r.ns.Patch(r.resource, "{metadata: {annotations: {skeg.dev/hold-until: '2099-01-01T00:00:00Z'}}}")
	r.ns.ExpectEvent("AnnotationIgnored", "to pause a resource")
	r.run(1, "hold", r.resource, "--for=1h").says("skeg.dev/paused-until")
	r.run(1, "hold", "cm/absent", "--for=1h").says("there is no ConfigMap")
	r.run(1, "hold", "cm/kube-root-ca.crt", "--for=1h").says("ConfigMap")
	r.run(0, "hold", "cm/settings", "--for=48h").says("shortened", "left alone until")
}

func TestSomeoneWhoOnlyReads(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "  drift: {strategy: dry-run-hash}\n")
	r.ns.Patch("secret/db", "{stringData: {password: fir-cone-42}}")
	r.ns.ExpectEvent("EditUndone")
	r.operator.Stop(t)
	bound := func(role int, namespace string) *controlplane.User {
		var parsed rbacv1.ClusterRole
		shipped := harness.Decode(t, sampleFile(t, "config/rbac/reader_roles.yaml"))[role]
		harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(shipped.Object, &parsed))
		user := cluster.User(t, rbacv1.PolicyRule{APIGroups: []string{harness.Group}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
		harness.Must(t, cluster.Grant(t.Context(), user, namespace, parsed.Rules...))
		r.env = []string{"KUBECONFIG=" + user.Kubeconfig}
		return user
	}

	bound(1, r.own.Name)
	r.run(0, "history", r.resource).says("/data/password").omits("fir-cone", "Zmly")
	r.run(2, "diff", r.resource).says("kept in Secrets").omits("fir-cone", "pine-needle")

	bound(0, "")
	r.run(0, "diff", r.resource).says("0 drifted", "an estimate")
	r.ns.Patch("deploy/corner", "{spec: {replicas: 5}}")
	r.run(1, "diff", r.resource, "-o", "json").reports(harness.Fields{"/drifted": 1, "/items/0/objects/[kind=Deployment]/changes/#": 1})
	r.ns.Patch(r.resource, "{spec: {note: second}}")
	r.run(1, "plan", r.resource).says("+ note: second", "an estimate")
}
