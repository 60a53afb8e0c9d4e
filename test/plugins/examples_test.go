package plugins

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [
			{name: web, image: "web:1", args: [--bucket=foo, --region, north], resources: {limits: {cpu: 0.5}}}]}}}}`
	container = "/spec/template/spec/containers/0"
)

func (s *site) editContainer(fields string) {
	s.Edit("deployment/web", "{spec: {template: {spec: {containers: [{name: web, "+fields+"}]}}}}")
}

func TestAStrategyMadeByFollowingTheDocsRepairsDrift(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "writing-a-strategy.md"))
	harness.Must(t, err)
	steps := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]
	dir := t.TempDir()
	if out := shell(t, dir, string(steps)); !strings.Contains(out, "ok    large objects") {
		t.Fatalf("the steps did not test the strategy:\n%s", out)
	}

	s := newSite(t, "Manual", "{strategy: mine, options: {leave: [/data/motd]}}", filepath.Join(dir, "skeg-strategy-mine"))
	ref := s.install("site", configMap("settings", "")+","+deployment)
	s.ExpectCondition(ref, "Drifted", "False", "InSync")
	s.Patch("configmap/settings", "{data: {theme: loud, added: by hand, motd: hello}}")
	s.Expect("configmap/settings", harness.Fields{"/data/theme": "plain", "/data/added": nil, "/data/motd": "hello"})
	s.editContainer("image: web:debug")
	s.Expect("deployment/web", harness.Fields{container + "/image": "web:1"})
	s.ExpectEvent("DriftCorrected", "settings", "/data/theme")
}

func TestTheArgsExample(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shell(t, harness.Root(t), `go -C plugins/examples/args build -o "$1/skeg-strategy-args"; skeg strategy test "$1/skeg-strategy-args" --timeout 1m`, dir)
	s := newSite(t, "Flag", `{strategy: args, options: {allow: [--v, "--tls-*"], forbid: [--tls-skip-verify]}}`, dir)
	ref := s.install("site", deployment)
	s.ExpectCondition(ref, "Drifted", "False", "InSync")

	for _, step := range []struct{ edit, want string }{
		{"[--v, '4', --region=north, --bucket, foo]", "[--v, '4', --region=north, --bucket, foo]"},
		{"[--bucket=foobar, --region=north, --v=4]", "[--bucket=foo, --region, north, --v=4]"},
		{"[--bucket=foo, --region=north, --tls-skip-verify, --debug]", "[--bucket=foo, --region, north]"},
	} {
		// The image's repair shows that the arguments have been judged too.
		s.editContainer("image: web:debug, args: " + step.edit)
		s.Expect("deployment/web", harness.Fields{container + "/image": "web:1", container + "/args": harness.YAML(step.want)})
	}
	s.editContainer("args: [--bucket=foobar, --region, north]")
	s.Expect("deployment/web", harness.Fields{container + "/args/0": "--bucket=foo"})
	s.ExpectCondition(ref, "Drifted", "False", "InSync")
}

// nodeExample installs the example in a new directory, with some of its files replaced.
func nodeExample(t *testing.T, replacements ...string) string {
	t.Helper()
	dir := t.TempDir()
	shell(t, filepath.Join(harness.Root(t), "plugins", "examples", "node"), `
		dir=$1; shift
		cp -L package*.json *.js strategy.proto skeg-strategy-subset "$dir"
		for file; do cp "$file" "$dir"; done
		cd "$dir"
		npm ci --ignore-scripts --no-audit --no-fund
		skeg strategy test ./skeg-strategy-subset --timeout 1m`, append([]string{dir}, replacements...)...)
	return dir
}

func TestTheNodeExample(t *testing.T) {
	t.Parallel()
	s := newSite(t, "Script", "{strategy: subset}", nodeExample(t))
	ref := s.install("site", configMap("settings", "")+","+deployment)
	s.ExpectCondition(ref, "Drifted", "False", "InSync")
	s.Patch("configmap/settings", "{data: {theme: loud, added: by hand}}")
	s.Expect("configmap/settings", harness.Fields{"/data/theme": "plain", "/data/added": "by hand"})
	s.editContainer("image: web:debug")
	s.Expect("deployment/web", harness.Fields{container + "/image": "web:1"})
	s.ExpectCondition(ref, "Drifted", "False", "InSync")

	leaveFor := func(wait time.Duration) {
		s.Patch("configmap/settings", "{metadata: {annotations: {subset.example.com/leave-until: '"+time.Now().Add(wait).Format(time.RFC3339)+"'}}, data: {theme: loud}}")
	}
	leaveFor(time.Hour)
	s.Expect(ref, harness.Fields{"/status/tolerated/0/reason": harness.Containing("left for now")})
	leaveFor(3 * time.Second)
	s.Expect("configmap/settings", harness.Fields{"/data/theme": "plain"})
	expectNothingOutlivesAKill(t, s.operator)
}

// The directory has the protocol and the example as that release had them.
func TestStrategiesForEarlierReleasesStillRun(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(harness.Root(t), "test/plugins/testdata/v0.1.0/*"))
	if len(files) == 0 {
		t.Fatalf("no files: %v", err)
	}
	s := newSite(t, "Elder", "{strategy: allow, options: {then: subset, rules: [{path: /data/ignored}]}}", nodeExample(t, files...))
	s.install("site", configMap("settings", ""))
	s.Patch("configmap/settings", "{data: {theme: loud, ignored: mine}}")
	s.Expect("configmap/settings", harness.Fields{"/data/theme": "plain", "/data/ignored": "mine"})
}
