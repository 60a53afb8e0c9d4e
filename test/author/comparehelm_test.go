package author_test

import (
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestCompareHelmShowsOnlyWhatTheVersionChanges(t *testing.T) {
	t.Parallel()
	sh := project(t, "Blog", "", `apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  random: {{ randAlphaNum 12 }}
  {{- if .Values.password }}
  password: {{ .Values.password }}-{{ trunc 2 .Capabilities.HelmVersion.Version }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {made: {{ now | quote }}, keys: {{ toJson .Values.keys | quote }} {{ if .Values.new }}, new: {{ mustToYaml 1 | quote }}{{ end }} }
`)
	harness.WriteFiles(t, sh.dir, map[string]string{"chart/values.yaml": "keys: {a: 1}"})
	sh.skeg(t, 0, "compare-helm").says("Blog with its defaults: the same under Helm 3 and 4")

	resource := func(name, spec string) string {
		return "---\n{apiVersion: " + harness.Group + "/v1, kind: Blog, metadata: {name: " + name + "}, spec: {" + spec + "}}\n"
	}
	sh.stdin = resource("secret", "password: pine-needle") + resource("new", "new: true")
	sh.skeg(t, 1, "compare-helm", "-f", "-").
		says("Blog default/secret: differs under Helm 4", "~ Secret/login", "Blog default/new: only Helm 4 renders it").
		omits("pine-needle", "ConfigMap/settings")
	sh.skeg(t, 1, "validate", "-f", "-").says("helm: 4")
	sh.skeg(t, 0, "validate", "-f", "-", "--helm", "4")

	sh.stdin = ""
	harness.WriteFiles(t, sh.dir, map[string]string{"chart/values.yaml": "keys: {a: null}"})
	sh.skeg(t, 1, "compare-helm").says("~ ConfigMap/settings", `- keys: '{"a":null}'`, "+ keys: '{}'").omits("Secret/login", "- made")
}
