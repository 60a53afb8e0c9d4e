package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

const fixture = "testdata/watches.yaml"

// full returns a file that uses every key.
func full(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// with returns a watch whose fifth line onwards are the given ones.
func with(lines ...string) string {
	return "- group: demo.skeg.dev\n  version: v1\n  kind: Shop\n  chart: chart\n  " + strings.Join(lines, "\n  ") + "\n"
}

func read(text string) ([]Watch, yamlfile.Problems) {
	return parse(Input{Path: fixture, Content: []byte(text)})
}

func mustRead(t testing.TB, text string) []Watch {
	t.Helper()
	watches, problems := read(text)
	if len(problems) > 0 {
		t.Fatalf("%v\nin:\n%s", problems, text)
	}
	return watches
}

// meaning compares watches by what they do, and not by where it is written.
var meaning = cmp.Options{
	cmp.AllowUnexported(Drift{}, Rule{}, settings{}, Upgrade{}),
	cmpopts.IgnoreTypes(yamlfile.Position{}),
	cmpopts.IgnoreFields(Watch{}, "Chart", "Digest", "WithoutRecipe"),
	cmp.Comparer(func(a, b labels.Selector) bool { return a.String() == b.String() }),
}

func TestRead(t *testing.T) {
	watches, problems := Read(Input{Path: fixture})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	selector, _ := labels.Parse("Tier=Gold,zone notin (a,b)")
	tiny, _ := filepath.Abs("testdata/chart")
	want := []Watch{{
		GVK:                schema.GroupVersionKind{Group: "demo.skeg.dev", Version: "v1alpha1", Kind: "Shop"},
		ChartPath:          tiny,
		Helm:               3,
		Adopt:              true,
		ServiceAccountName: "deployer",
		ReleaseNamespace:   "shops",
		Upgrade:            Upgrade{UpdateCRDs: true, Retries: 0},
		Selector:           selector,
		ReconcilePeriod:    new(90 * time.Second),
		OverrideValues:     map[string]string{"image.pullPolicy": "Always"},
		FixedValues:        map[string]any{},
		MaxHistory:         3,
		Confine:            true,
		ValuesFrom: []Source{
			{Kind: "Secret", NameFrom: []string{"spec", "storageSecret"}, Key: "bucket", TargetPath: []string{"oidc", "bucket"}, Optional: true},
			{Kind: "ConfigMap", Name: "defaults", Key: "values.yaml"},
		},
	}, {
		GVK:                     schema.GroupVersionKind{Group: "demo.skeg.dev", Version: "v1", Kind: "Shop"},
		ChartPath:               tiny,
		Helm:                    3,
		ReleaseNamespace:        "default",
		Upgrade:                 Upgrade{Retries: NoLimit},
		Selector:                labels.Everything(),
		WatchDependentResources: true,
		FixedValues:             map[string]any{},
		MaxHistory:              1,
	}}
	got := slices.Concat(watches, mustRead(t, with("reconcilePeriod: 0s")))
	if diff := cmp.Diff(want, got, meaning, cmpopts.IgnoreTypes(Drift{})); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := full(t)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	encode := func(as encoding.Encoding) string {
		encoded, _ := as.NewEncoder().String(crlf)
		return encoded
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	asJSON, _ := kubeyaml.YAMLToJSON([]byte(clean))
	upperKeys := regexp.MustCompile(`\w+:`).ReplaceAllStringFunc(clean, func(key string) string {
		if slices.Contains([]string{"Tier:", "pullPolicy:", "app:", "replicas:"}, key) {
			return key
		}
		return strings.ToUpper(key)
	})
	want := mustRead(t, clean)
	for name, text := range map[string]string{
		"CRLF":                     crlf,
		"CR":                       replace("\n", "\r"),
		"byte order mark":          "\uFEFF" + clean,
		"files joined with marks":  "\uFEFF# one\n\uFEFF" + clean,
		"UTF-16 from PowerShell":   encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16, big-endian":       encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"document markers":         "---\n# none\n---\n" + clean + "...\n---\n",
		"comments":                 replace("\n", " # note\n"),
		"JSON":                     string(asJSON),
		"JSON indented with tabs":  strings.ReplaceAll(string(asJSON), `,"`, ",\n\t\""),
		"keys in upper case":       upperKeys,
		"Skeg's keys in snakecase": replace("onImmutable", "on_immutable", "valuesFrom", "values-from"),
		"specHash":                 replace("spec-hash", "specHash", "dry-run-hash", "DryRunHash"),
		"Spec_Hash":                replace("spec-hash", "Spec_Hash", "dry-run-hash", "DRYRUN_HASH"),
		"values in other cases":    replace("Deployment", "deployment", "kind: Secret", "kind: secret", "warn", "Warn", "recreate", "RECREATE"),
		"mode: off":                replace("disabled", "off"),
		"mode: false":              replace("disabled", "false"),
		"YAML 1.1 booleans":        replace("true", "yes", "false", "Off"),
		"quoted scalars":           replace("true", `"true"`, ": 3", `: "3"`),
		"plain labels in a rule":   replace("matchLabels:\n              app", "app"),
		"anchors and merge keys":   replace("    mode: warn\n", "    <<: [&a {mode: warn, strategy: semantic}, {mode: correct}]\n", "        onImmutable", "        <<: *a\n        onImmutable"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustRead(t, text), meaning); diff != "" || text == clean {
				t.Errorf("differs from the clean file, or is that file:\n%s", diff)
			}
		})
	}
}

func TestEmptySectionsAreAbsent(t *testing.T) {
	want := mustRead(t, with())
	for _, line := range []string{"drift:", "drift: {}", "drift: {rules: , ignore: [], mode: ~}", "valuesFrom:", "selector:", "overrideValues:", "confine:"} {
		if diff := cmp.Diff(want, mustRead(t, with(line)), meaning); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}

func TestUsersDataKeepsItsCaseAndText(t *testing.T) {
	watch := mustRead(t, with(
		"overrideValues: {Mode: a, mode: b, on: c, 1.10: d}",
		"selector: {matchLabels: {App: a, app: b}}",
		`valuesFrom: [{kind: Secret, name: a, targetPath: 'Labels.a\.io/b'}]`,
		"drift: {strategy: MyOwn_one, options: {Mode: 'off', max_Size: 010, n: {Y: [1.5, no, ~, 2001-01-01]}}}",
	))[0]
	policy, _ := watch.Drift.Resolve(rendered(t, "{}"))
	got := []any{watch.OverrideValues, watch.Selector.String(), watch.ValuesFrom[0].TargetPath, policy.Strategy, policy.Options}
	want := []any{
		map[string]string{"Mode": "a", "mode": "b", "on": "c", "1.10": "d"}, "App=a,app=b", []string{"Labels", "a.io/b"}, "my-own-one",
		strategy.Options{"Mode": "off", "max_Size": int64(8), "n": map[string]any{"Y": []any{1.5, false, nil, "2001-01-01"}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOverridesExpandAsInHelmOperator(t *testing.T) {
	t.Setenv("IMAGE", "example.com/web:v2")
	for written, want := range map[string]string{
		`$IMAGE`: "example.com/web:v2", `'{{ ("${IMAGE}" | split ":")._1 }}'`: "v2", `$NOT_SET_ANYWHERE`: "", `~`: "",
		`yes`: "true", `1.10`: "1.1", `"1.10"`: "1.10", `0x10`: "16", `!!str 010`: "010", `!!binary aGk=`: "hi", `2001-01-01`: "2001-01-01", `' a '`: " a ",
	} {
		watches, problems := read(with("overrideValues:", "  key: "+written))
		if got, set := watches[0].OverrideValues["key"]; problems.Worst() != yamlfile.Advice || got != want || !set {
			t.Errorf("%s gives %q, want %q; %v", written, got, want, problems)
		}
	}
}

func TestChartsAreSharedAcrossWatchesAndDocuments(t *testing.T) {
	watches := mustRead(t, with()+"---\n- {version: v1, kind: Stall, chart: ./testdata/chart/}\n")
	if len(watches) != 2 || watches[0].ChartPath != watches[1].ChartPath {
		t.Errorf("want two watches with one chart, got %+v", watches)
	}
}

func TestTheWorkingDirectoryComesFirst(t *testing.T) {
	path, _ := filepath.Abs(fixture)
	near, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(near)
	if err := errors.Join(os.Mkdir("chart", 0o750), os.WriteFile("chart/Chart.yaml", []byte("name: near\nversion: 1.0.0"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if watches, problems := Read(Input{Path: path}); len(problems) > 0 || watches[0].ChartPath != filepath.Join(near, "chart") {
		t.Error(watches, problems)
	}
}

func TestCheckStrategies(t *testing.T) {
	describe := func(name string, options strategy.Options) error {
		if !slices.Contains(BuiltInStrategies(), name) {
			return fmt.Errorf("no %s", name)
		}
		if len(options) > 0 && name != "spec-hash" {
			return fmt.Errorf("%s takes no options", name)
		}
		return nil
	}
	file := &File{Watches: mustRead(t, with("drift:", "  options: {a: b}", "  rules:",
		"  - options: {a: b}", "  - strategy: spec-hash", "  - options: {a: b}", "  - {strategy: nope, options: {a: b}}"))}
	want := fixture + ":6:14: semantic takes no options\n" +
		fixture + ":8:16: semantic takes no options (if the options are for another strategy, name it in this rule)\n" +
		fixture + ":11:18: no nope"
	if err := file.CheckStrategies(describe); err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
	file = &File{Watches: mustRead(t, with())}
	if err := file.CheckStrategies(describe); err != nil {
		t.Error(err)
	}
	if err := file.CheckStrategies(func(name string, _ strategy.Options) error { return errors.New(name) }); err == nil || err.Error() != fixture+":1:3: semantic" {
		t.Errorf("a missing default strategy gives %v", err)
	}
}

func TestTheDigestFollowsSettingsOnly(t *testing.T) {
	digest := func(text string) string { return mustRead(t, text)[0].Digest }
	plain := digest(with("upgrade: {retries: 1}"))
	if plain != digest("# A comment.\n"+with("upgrade: {retries: 1}")) || plain == digest(with("upgrade: {retries: 2}")) {
		t.Error("the digest must change with a setting, and not with a comment")
	}
}
