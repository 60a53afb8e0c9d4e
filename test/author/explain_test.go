package author_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestExplainTheSample(t *testing.T) {
	t.Parallel()
	shell{}.skeg(t, 0, "explain").says("Website default/example, chart website", "Deployment/example", "spec-hash (watches.yaml:")
	shell{}.skeg(t, 0, "explain", "-f", sampleResource, "-n", "web", "-o", "json").reports(harness.Fields{
		"/items/0/name": "hello",
		"/items/0/objects/[kind=Deployment]/namespace":      "web",
		"/items/0/objects/[kind=Deployment]/strategy/value": "spec-hash",
		"/items/0/objects/[kind=Deployment]/ignore":         harness.YAML("[{path: /spec/replicas, from: left by spec-hash}]"),
		"/items/0/objects/[kind=ConfigMap]/strategy/value":  "dry-run-hash",
		"/items/0/objects/[kind=Service]/strategy/value":    "semantic",
		"/items/0/objects/[kind=Service]/mode":              harness.YAML("{value: correct, from: default}"),
	})
}

func TestExplainNamesEachOrigin(t *testing.T) {
	t.Parallel()
	sh := project(t, "Blog", `  overrideValues: {suffix: fixed}
  valuesFrom: [{kind: Secret, name: login, key: password, targetPath: db.password}]
  drift:
    ignore: [{manager: tuner}]
    rules:
      - match: {namespace: ""}
        onImmutable: recreate
      - match: {kind: Deployment}
        strategy: spec-hash
        options: {replicas: enforce}
`, `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.prefix }}-{{ .Values.suffix }}
  annotations: {skeg.dev/strategy: dry-run-hash, skeg.dev/mode: disabled, skeg.dev/ignore: /data/a}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: {{ required "no password" .Values.db.password | quote }} }}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: other}, spec: {replicas: 1}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}}
`)
	sh.stdin, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(configMap+`---
apiVersion: `+harness.Group+`/v1
kind: Blog
metadata: {name: news, annotations: {skeg.dev/mode: warn}}
spec: {prefix: mine, suffix: overridden}
`, "\n", "\r\n"))
	sh.skeg(t, 0, "explain", "-f", "-").says(
		"Blog default/news, chart parts 1.2.3\n",
		"ConfigMap/mine-fixed dry-run-hash (skeg.dev/strategy) disabled (skeg.dev/mode) report kstatus anything by tuner (watches.yaml:8)\n /data/a (skeg.dev/ignore)\n",
		"Deployment/web in other spec-hash (watches.yaml:13) warn (skeg.dev/mode on the resource) report",
		`{"replicas":"enforce"} (watches.yaml:14)`,
		"ClusterRole/reader semantic warn (skeg.dev/mode on the resource) recreate (watches.yaml:11)",
		"Job/migrate - not checked (hook)",
		"key password of the Secret login is unknown with no cluster",
		"skipping ConfigMap settings",
	).omits("/spec/replicas")
}

func TestExplainLowersTheModeAsTheOperatorDoes(t *testing.T) {
	t.Parallel()
	annotated := func(annotation string) shell {
		return shell{stdin: "apiVersion: demo.skeg.dev/v1alpha1\nkind: Website\nmetadata: {name: a, annotations: {" + annotation + "}}"}
	}
	annotated(`skeg.dev/paused: "true"`).skeg(t, 0, "explain", "-f", "-").says("warn (skeg.dev/paused on the resource)")
	annotated("skeg.dev/mode: dissable").skeg(t, 1, "explain", "-f", "-").says("warn (skeg.dev/mode on the resource)", `did you mean "disabled"?`)
}

func TestExplainRefuses(t *testing.T) {
	t.Parallel()
	shell{stdin: configMap}.skeg(t, 1, "explain", "-f", "-").says("no watched custom resource", "Website (demo.skeg.dev/v1alpha1)")
	shell{}.skeg(t, 1, "explain", "-o", "wide").says("json or yaml")
	project(t, "Blog", "", `{{ fail "no title" }}`).skeg(t, 1, "explain").says("no title", "with -f")
}
