package author_test

import (
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

const web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: web, image: "web:1"}]}}}}
---
`

func TestTestingAPolicy(t *testing.T) {
	t.Parallel()
	sh := project(t, "Blog", `  drift:
    rules:
      - {match: {kind: ConfigMap}, mode: warn, strategy: dry-run-hash}
      - match: {kind: Deployment}
        strategy: allow
        options: {rules: [{path: /spec/replicas, when: "live == 0 && now.getHours() >= 20"}]}
`, web+configMap)
	harness.WriteFiles(t, sh.dir, map[string]string{
		"cases.yaml": `
- {name: at night, object: Deployment, edit: {spec: {replicas: 0}}, at: "2030-01-31T22:00:00Z", expect: left}
- {name: by day, object: Deployment/web, edit: [{op: replace, path: /spec/replicas, value: 0}], at: "2030-01-31T12:00:00Z", expect: reverted}
- {name: an addition, object: ConfigMap, edit: {data: {a: b}}, expect: reported}
- {name: a deletion, object: Deployment, edit: delete, expect: reverted}`,
		"scaler.yaml": "- {name: a scaler, object: Deployment, edit: {spec: {replicas: 9}}, by: scaler, expect: left}",
		"absent.yaml": "- {name: absent, object: Service, edit: delete, expect: left}",
		"policy.yaml": "- group: " + harness.Group + "\n  kind: Blog\n  drift:\n    ignore: [{manager: scaler}]",
	})
	sh.skeg(t, 0, "test", "cases.yaml").says("4 passed, 0 failed", "server")
	sh.skeg(t, 1, "test", "scaler.yaml").says("FAIL a scaler: the edit is reverted, and not left", "watches.yaml:9")
	sh.skeg(t, 0, "test", "scaler.yaml", "--policy-file", "policy.yaml")
	sh.skeg(t, 2, "test", "absent.yaml").says("Service")
	sh.skeg(t, 0, "explain", "--policy-file", "policy.yaml").says("scaler (policy.yaml:4)")
}

func TestValidateWarnsOfWhatHasNoEffect(t *testing.T) {
	t.Parallel()
	sh := project(t, "Blog", `  overrideValues: {image: $UNSET_IMAGE}
  drift:
    rules:
      - {match: {kind: Deployment}, ignore: [/spec/template/spec/contaners, /spec/template/spec/containers/*/resources]}
`, web)
	sh.skeg(t, 0, "validate").says("UNSET_IMAGE", "contaners", "2 warnings")
	sh.skeg(t, 1, "validate", "--strict")

	harness.WriteFiles(t, sh.dir, map[string]string{"policy.yaml": "- {group: " + harness.Group + ", kind: Blog,\n  drift: {strategy: spec-hsah}}"})
	sh.skeg(t, 1, "validate", "--policy-file", "policy.yaml").says("policy.yaml:2:", `did you mean "spec-hash"?`)
}

func TestOptionalAPIsAndSampleDirectories(t *testing.T) {
	t.Parallel()
	sh := project(t, "Blog", "", `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}`+configMap+"{{ end }}")
	harness.WriteFiles(t, sh.dir, map[string]string{
		"samples/kustomization.yaml": "resources: [blog.yaml]", "samples/blog.yaml": "{apiVersion: " + harness.Group + "/v1, kind: Blog, metadata: {name: mine}}",
	})
	sh.skeg(t, 0, "explain", "-f", "samples").says("Blog default/mine").omits("ConfigMap/settings")
	sh.skeg(t, 0, "explain", "--api-versions", "example.com/v1").says("ConfigMap/settings")
}
