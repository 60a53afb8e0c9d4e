package author_test

import (
	"fmt"
	"io"
	stdlog "log"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestWithNoFileTheCommandsGoByTheOperator(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "  fixedValues: {note: fixed}\n  drift: {mode: warn, strategy: dry-run-hash, ignore: [/data/level]}\n")
	r.setPolicy(r.entry("drift: {ignore: [/spec/replicas]}"))
	r.ns.Patch("cm/settings", "{data: {level: debug}}")
	r.ns.Patch("deploy/corner", "{spec: {replicas: 5}}")
	r.run(0, "diff", r.resource).says("0 drifted")
	r.run(0, "plan", "--operator-namespace", r.own.Name).says("0 would change")
	r.run(0, "explain", r.resource).says("ConfigMap/settings dry-run-hash", "/spec/replicas (policy.yaml:1)")
	r.ns.Patch("cm/settings", "{data: {extra: x}}")
	r.run(1, "diff", r.resource).says("- extra: x\n level: debug\n")

	harness.WriteFiles(t, r.dir, map[string]string{
		"good.yaml": r.entry("drift: {mode: correct}"),
		"bad.yaml":  r.entry("drift: {mode: corect}"),
		"next.yaml": "{apiVersion: " + harness.Group + "/v1, kind: " + r.kind + ", metadata: {name: corner}, spec: {image: 'web:2'}}",
	})
	r.skeg(t, 0, "validate", "--policy-file", "good.yaml").says("the operator in " + r.own.Name + " with good.yaml is valid")
	r.skeg(t, 1, "validate", "--policy-file", "bad.yaml", "--operator-namespace", r.own.Name).says(`did you mean "correct"`)
	r.run(1, "plan", "-f", "next.yaml").says("+ - image: web:2")
	r.run(2, "diff", "--operator-namespace", r.ns.Name).says("there is no watches.yaml here", "no Skeg operator")
	r.run(2, "diff", "nonsense/x").says(`no kind "nonsense"`)
	result{t: t, stdout: fmt.Sprint(r.own.List("configmap", "skeg.dev/operator"))}.says("dry-run-hash").omits("fixed")
}

func TestFromWarnToCorrect(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "  drift: {mode: warn, strategy: dry-run-hash}\n")
	r.ns.As("tuner").Edit("deploy/corner", "{spec: {template: {spec: {containers: [{name: web, env: [{name: A, value: b}], resources: {limits: {cpu: 1}}}]}}}}")
	r.ns.As("a: b").Patch("cm/settings", "{data: {level: debug, note: null}}")
	r.ns.Delete("secret/db")
	r.run(1, "diff", r.kind, "--summary").says("1 ConfigMap /data/level a: b", "1 ConfigMap /data/note -", "/env/[name=A] tuner", "1 Secret (missing)")
	suggested := r.run(1, "diff", r.kind, "--suggest").says("no `ignore` can tolerate this: (missing)").stdout

	r.setPolicy(suggested + r.entry("drift: {mode: correct}"))
	r.ns.Expect("secret/db", harness.Fields{"/data/password": harness.Present})
	r.run(0, "diff", r.kind)
	r.history().omits("undid an edit")
	r.ns.As("other").Patch("cm/settings", "{data: {level: trace}}")
	r.expectLevel("info")
}

func TestPlanAnImage(t *testing.T) {
	t.Parallel()
	r := startRunning(t, "")
	r.setPolicy(r.entry("patches: [{match: {kind: ConfigMap}, patch: {data: {patched: 'yes'}}}]"))
	r.ns.Expect("cm/settings", harness.Fields{"/data/patched": "yes"})
	r.operator.AwaitIdle(t)

	server := httptest.NewServer(registry.New(registry.Logger(stdlog.New(io.Discard, "", 0))))
	defer server.Close()
	image, err := crane.Image(map[string][]byte{
		"opt/helm/watches.yaml": []byte("- {group: " + harness.Group + ", version: v1, kind: " + r.kind +
			", chart: /opt/helm/chart, overrideValues: {image: $IMAGE, note: 'x$HOME'}}"),
		"opt/helm/chart/Chart.yaml":         []byte("apiVersion: v2\nname: parts\nversion: 2.0.0\n"),
		"opt/helm/chart/templates/all.yaml": []byte(onCallChart),
	})
	harness.Must(t, err)
	image, err = mutate.Config(image, v1.Config{WorkingDir: "/opt/helm", Env: []string{"IMAGE=web:2"}})
	harness.Must(t, err)
	reference := server.Listener.Addr().String() + "/operator:2"
	harness.Must(t, crane.Push(image, reference))

	r.run(1, "plan", "--image", reference).says("from chart version 1.2.3 to 2.0.0", "+ - image: web:2", "+ note: x\n").omits("- patched")
	r.run(1, "plan", "--image", reference, "--env", "IMAGE=web:3").says("+ - image: web:3")
	r.run(2, "plan", "--image", reference+"0").says("reading the image")
}
