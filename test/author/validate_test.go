package author_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n"

func TestValidateTheSample(t *testing.T) {
	t.Parallel()
	shell{}.skeg(t, 0, "validate").says("watches.yaml is valid: 1 watch\n")
	shell{dir: t.TempDir()}.skeg(t, 0, "validate", "--watches-file", filepath.Join(harness.Root(t), "watches.yaml"),
		"-f", filepath.Join(harness.Root(t), sampleResource), "-o", "json").reports(harness.Fields{"/valid": true, "/problems/#": 0})
	shell{}.skeg(t, 0, "validate", "--print-schema").reports(harness.Fields{"/items/$ref": "#/definitions/watch"})
	shell{dir: t.TempDir()}.skeg(t, 1, "validate").says("watches.yaml: error: cannot read")
}

func TestValidateListsEveryProblemInOneRun(t *testing.T) {
	t.Parallel()
	broken := project(t, "Blog", `  maxHistroy: 2
  drift:
    mode: wran
    rules:
      - strategy: spec-hsah
      - strategy: spec-hash
        options: {replicas: sometimes}
      - match: {kind: ConfigMaps}
      - match: {kind: ConfigMap, name: other}
        ignore: [{path: data.level}]
`, configMap+`---
apiVersion: v1
kind: Secret
metadata: {name: login, annotations: {skeg.dev/on-immutable: replace, skeg.dev/strattegy: semantic}}
`)
	broken.skeg(t, 1, "validate").says(
		`watches.yaml:4:10: error: Secret/login: annotation skeg.dev/on-immutable: unknown value "replace"`,
		`watches.yaml:4:10: error: Secret/login: unknown annotation "skeg.dev/strattegy"; did you mean "skeg.dev/strategy"?`,
		`watches.yaml:5:3: error: unknown key "maxHistroy" in a watch; did you mean "maxHistory"?`,
		`watches.yaml:7:11: error: unknown mode "wran"; did you mean "warn"?`,
		`watches.yaml:9:19: error: strategy "spec-hsah" not found`, `did you mean "spec-hash"?`,
		`watches.yaml:11:18: error: `, "use keep or enforce",
		`watches.yaml:12:9: warning: this rule matches nothing in the chart's default render; did you mean the kind "ConfigMap"?`,
		`watches.yaml:13:9: warning: this rule matches nothing in the chart's default render; it has ConfigMap default/settings (v1)`,
		`watches.yaml:14:25: error: path "data.level"`, "write /data/level",
		"watches.yaml is not valid: 7 errors, 2 warnings",
	)
	broken.skeg(t, 1, "validate", "-o", "json").reports(harness.Fields{
		"/valid": false, "/problems/#": 9, "/problems/2/line": 5, "/problems/2/column": 3, "/problems/2/severity": "error",
	})
}

func TestValidateExitStatus(t *testing.T) {
	t.Parallel()
	const needsValue = `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ required "give a title" .Values.title }} }}`
	blog := "{apiVersion: " + harness.Group + "/v1, kind: Blog, metadata: {name: news}}"
	for name, test := range map[string]struct {
		settings, templates, resource string
		status                        int
		want                          string
	}{
		"an unknown key that the operator only warns of": {"  drfit: {}", configMap, "", 1, `did you mean "drift"?`},
		"a rule that matches nothing":                    {"  drift: {rules: [{match: {kind: Job}}]}", configMap, "", 0, "valid: 1 watch, 1 warning"},
		"a chart that needs values":                      {"", needsValue, "", 0, "give a title"},
		"a resource that lacks them":                     {"", needsValue, blog, 1, "does not render for Blog default/news"},
		"values that may come from the cluster":          {"  valuesFrom: [{kind: Secret, name: a}]", needsValue, blog, 0, "valuesFrom is unknown"},
		"an override that Helm cannot read":              {"  overrideValues: {hosts: 'a,b'}", configMap, "", 1, "write a comma as"},
		"a broken template":                              {"", "{{ if }}", "", 1, "templates/all.yaml:1"},
		"a strategy that only the chart names": {
			"", "{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {skeg.dev/strategy: nope}}}", "", 1, `Secret/a: annotation skeg.dev/strategy: strategy "nope" not found`,
		},
		"options that reach a strategy they are not for": {
			"  drift: {rules: [{match: {name: x}, strategy: spec-hash}, {options: {replicas: enforce}}]}", configMap, "", 1, "error: ConfigMap/settings: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh, args := project(t, "Blog", test.settings, test.templates), []string{"validate"}
			sh.stdin = test.resource
			if sh.stdin != "" {
				args = append(args, "-f", "-")
			}
			sh.skeg(t, test.status, args...).says(test.want)
		})
	}
}

func TestValidateFindsAStrategyInAStrategyDir(t *testing.T) {
	t.Parallel()
	sh, dir := project(t, "Blog", "  drift: {strategy: myOwn}", configMap), t.TempDir()
	harness.Must(t, os.Symlink(filepath.Join(harness.Bin(t), "skeg-strategy-semantic"), filepath.Join(dir, "skeg-strategy-my-own")))
	sh.skeg(t, 1, "validate").says("skeg-strategy-my-own")
	sh.skeg(t, 0, "validate", "--strategy-dir", dir)
}

func TestExpressionsAreCheckedAgainstTheCRD(t *testing.T) {
	t.Parallel()
	sh := shell{dir: t.TempDir()}
	harness.Must(t, os.CopyFS(sh.dir, os.DirFS(filepath.Join(harness.Root(t), "samples/postgres-operator"))))
	sh.skeg(t, 0, "validate", "--strict")
	watches := strings.Replace(sampleFile(t, "samples/postgres-operator/watches.yaml"), "${spec.storage}", "${spec.stroage}", 1)
	harness.WriteFiles(t, sh.dir, map[string]string{"watches.yaml": watches})
	sh.skeg(t, 1, "validate").says("watches.yaml:10:", "stroage")
}
