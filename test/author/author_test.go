// Package author_test runs skeg validate, explain and diff as a chart author would.
package author_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

const sampleResource = "config/samples/demo_v1alpha1_website.yaml"

var cluster *harness.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, func(t harness.T) {
		harness.Bin(t)
		cluster = harness.StartCluster(t)
	})
}

// shell is where and how skeg is run. The zero value is the sample operator, with no cluster.
type shell struct {
	dir, stdin string
	env        []string
}

type result struct {
	t              *testing.T
	args           []string
	stdout, stderr string
}

// skeg fails the test unless the command exits with the given status.
func (s shell) skeg(t *testing.T, status int, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), filepath.Join(harness.Bin(t), "skeg"), args...)
	command.Dir, command.Env = cmp.Or(s.dir, harness.Root(t)), append([]string{"HOME=" + t.TempDir()}, s.env...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(s.stdin), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		harness.Must(t, err)
	}
	if got := command.ProcessState.ExitCode(); got != status {
		t.Fatalf("skeg %q exited with %d, want %d:\n%s%s", args, got, status, &stdout, &stderr)
	}
	return result{t, args, stdout.String(), stderr.String()}
}

var spaces = regexp.MustCompile(` +`)

// says expects each part in the output, with runs of spaces taken as one.
func (r result) says(parts ...string) result {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(spaces.ReplaceAllString(r.stdout+r.stderr, " "), part) {
			r.t.Errorf("skeg %q does not say %q:\n%s%s", r.args, part, r.stdout, r.stderr)
		}
	}
	return r
}

func (r result) omits(parts ...string) result {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.stdout+r.stderr, part) {
			r.t.Errorf("skeg %q says %q:\n%s%s", r.args, part, r.stdout, r.stderr)
		}
	}
	return r
}

// reports expects fields in the standard output, which must be JSON and nothing else.
func (r result) reports(fields harness.Fields) {
	r.t.Helper()
	var report unstructured.Unstructured
	harness.Must(r.t, json.Unmarshal([]byte(r.stdout), &report.Object))
	if err := fields.Check(&report); err != nil {
		r.t.Errorf("skeg %q: %v\n%s", r.args, err, r.stdout)
	}
}

// project writes an operator with one watch of the given kind, whose fifth line onwards is settings.
func project(t *testing.T, kind, settings, templates string) shell {
	t.Helper()
	return shell{dir: harness.WriteFiles(t, t.TempDir(), map[string]string{
		"watches.yaml":             "- group: " + harness.Group + "\n  version: v1\n  kind: " + kind + "\n  chart: chart\n" + settings,
		"chart/Chart.yaml":         "apiVersion: v2\nname: parts\nversion: 1.2.3\n",
		"chart/templates/all.yaml": templates,
	})}
}
