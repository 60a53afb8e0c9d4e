package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// File is a loaded watches file.
type File struct {
	Watches []Watch
	// Warnings are the problems that do not stop the operator.
	Warnings []yamlfile.Problem
}

// Input says where a watches file is.
type Input struct {
	Path string
	// Content, unless it is nil, stands in for the file's.
	Content []byte
	// Kinds are those that a hybrid operator has code for, each with its chart or nil. Each must have a watch.
	Kinds map[schema.GroupVersionKind]fs.FS
	// Helm, if set, takes the place of every [Watch.Helm].
	Helm *int
	// WithoutRecipes is set if the content is made of [Watch.WithoutRecipe].
	WithoutRecipes bool
	// Image is set if the file is that of another operator's image, whose charts and environment are not this process's.
	Image *Image
}

// Image is an operator's image, unpacked.
type Image struct {
	// Root is the directory that holds its files. WorkingDir is a path in the image, and so is [Input.Path].
	Root, WorkingDir string
	Env              map[string]string
}

// Locate returns where a path in the image is. No path leads out of the root.
func (i *Image) Locate(location string) string {
	if !path.IsAbs(location) {
		location = path.Join(i.WorkingDir, location)
	}
	return filepath.Join(i.Root, filepath.FromSlash(path.Join("/", location)))
}

// Read reads a watches file, and finds the charts that it names. Beside a [yamlfile.Fatal]
// problem, the watches hold what could be read: a watch may then have no chart.
func Read(input Input) ([]Watch, yamlfile.Problems) {
	if input.Content == nil {
		var err error
		input.Content, err = yamlfile.ReadFile("watches", input.Path)
		if err != nil {
			return nil, yamlfile.Problems{{Position: yamlfile.Position{File: input.Path}, Severity: yamlfile.Fatal, Cause: err.Error()}}
		}
	}
	return parse(input)
}

func parse(input Input) ([]Watch, yamlfile.Problems) {
	r := newReader(input.Path)
	r.image = input.Image
	roots, ok := r.Documents(input.Content)
	if !ok {
		return nil, r.Problems
	}
	var watches []Watch
	lines := map[schema.GroupVersionKind]int{}
	for _, root := range roots {
		root = yamlfile.Value(root)
		if root != nil && root.Kind != yaml.SequenceNode && len(watches) > 0 {
			// helm-operator reads only the first document, so what follows it must not stop the load.
			r.Note(yamlfile.Unread, root, `this document is not a list of watches, and is not read; start each watch with "- "`)
			continue
		}
		for _, item := range r.Items("a watches file", root) {
			fields := r.fields(watchShape, item)
			if fields == nil {
				continue
			}
			watch := r.watch(item, fields, input)
			if line, seen := lines[watch.GVK]; seen && watch.GVK.Kind != "" {
				r.Fail(item, "duplicate watch: %s of %s is already watched on line %d", watch.GVK.Kind, watch.GVK.GroupVersion(), line)
			}
			lines[watch.GVK] = item.Line
			watches = append(watches, watch)
		}
	}
	for kind := range input.Kinds {
		if _, watched := lines[kind]; !watched {
			r.Fail(&yaml.Node{}, "there is no watch for %s of %s, which the program has code for", kind.Kind, kind.GroupVersion())
		}
	}
	if len(watches) == 0 && len(r.Problems) == 0 {
		r.Note(yamlfile.Advice, &yaml.Node{}, "the file has no watches, so the operator has nothing to do")
	}
	return watches, r.Problems.Sorted()
}

func (r *reader) watch(node *yaml.Node, fields map[string]*yaml.Node, input Input) Watch {
	required := func(key string) string {
		text, scalar := r.Text(key, fields[key])
		if text == "" && (scalar || fields[key] == nil) {
			r.Fail(node, "the watch has no %s", key)
		}
		return text
	}
	watch := Watch{
		GVK:                     schema.GroupVersionKind{Version: required("version"), Kind: required("kind")},
		WatchDependentResources: r.Boolean("watchDependentResources", fields["watchDependentResources"], true),
		Selector:                r.watchSelector(fields["selector"]),
		ReconcilePeriod:         r.period(fields["reconcilePeriod"]),
		Health:                  r.health(fields["health"]),
		Outputs:                 r.outputs(fields["outputs"]),
		MaxHistory:              r.Number("maxHistory", fields["maxHistory"], 1, 1),
		Confine:                 r.Boolean("confine", fields["confine"], false),
		AllowNamespaces:         r.globs("allowNamespaces", fields["allowNamespaces"]),
		ValuesFrom:              r.sources(fields["valuesFrom"]),
		Adopt:                   r.Boolean("adopt", fields["adopt"], false),
		ServiceAccountName:      r.ValidText("serviceAccountName", fields["serviceAccountName"], validation.IsDNS1123Subdomain),
		ReleaseNamespace:        cmp.Or(r.ValidText("releaseNamespace", fields["releaseNamespace"], validation.IsDNS1123Label), metav1.NamespaceDefault),
		Upgrade:                 r.upgrade(fields["upgrade"]).over(Upgrade{Retries: NoLimit}),
		VersionFrom:             r.resourceField("versionFrom", fields["versionFrom"]),
		BriefStatus:             r.Boolean("briefStatus", fields["briefStatus"], false),
		Data:                    r.data(fields["data"]).over(Data{}),
		Rollout:                 r.rollout(fields["rollout"]).over(nil),
		Digest:                  digestOf(fields),
		WithoutRecipe:           withoutRecipe(fields),
		Position:                r.Position(node),
	}
	drift, locked := r.drift(fields["drift"])
	watch.Drift, watch.Locked = drift, locked != nil && *locked
	watch.GVK.Group, _ = r.Text("group", fields["group"])
	if group, version, joined := strings.Cut(watch.GVK.Group, "/"); joined {
		r.Fail(fields["group"], "a group has no version in it; write group: %s and version: %s", group, version)
	}
	r.checkNames(watch.GVK, fields)
	if watch.Confine && len(watch.AllowNamespaces) > 0 {
		r.Note(yamlfile.Advice, fields["allowNamespaces"], "allowNamespaces has no effect under confine")
	}
	if watch.Upgrade.RollBack && watch.HealthTimeout() == 0 {
		r.Note(yamlfile.Advice, fields["upgrade"], "onUnhealthy has no effect without a healthTimeout or a rollout")
	}
	if watch.Upgrade.Test && watch.HealthTimeout() == 0 {
		r.Note(yamlfile.Advice, fields["upgrade"], "test has no effect with a healthTimeout of 0")
	}
	// Every render can use lookup, so the value of dryRunOption is not needed.
	r.Text("dryRunOption", fields["dryRunOption"])
	r.readRecipe(&watch, fields, input)
	watch.ChartFS = input.Kinds[watch.GVK]
	if watch.ChartFS != nil || input.WithoutRecipes {
		watch.Chart, _ = r.Text("chart", fields["chart"])
		watch.ChartPosition = watch.Position
	} else if location := required("chart"); location != "" {
		watch.Chart, watch.ChartPath, watch.ChartPosition = location, r.chart(fields["chart"], location), r.Position(fields["chart"])
	}
	watch.OlderCharts = r.olderCharts(watch, fields, input)
	return watch
}

// checkNames only warns, as helm-operator loads such a file too. The cluster's names are case-sensitive.
func (r *reader) checkNames(gvk schema.GroupVersionKind, fields map[string]*yaml.Node) {
	for _, name := range []struct {
		key, text string
		faults    []string
	}{
		{"group", gvk.Group, validation.IsDNS1123Subdomain(gvk.Group)},
		{"version", gvk.Version, validation.IsDNS1035Label(gvk.Version)},
		{"kind", gvk.Kind, validation.IsDNS1035Label(strings.ToLower(gvk.Kind))},
	} {
		if name.text != "" && len(name.faults) > 0 && !strings.Contains(name.text, "/") {
			r.Note(yamlfile.Unread, fields[name.key], "no CRD can have the %s %q; spell it exactly as the CRD does", name.key, name.text)
		}
	}
	if kind := gvk.Kind; kind != "" && (unicode.IsLower(rune(kind[0])) || len(kind) > longestAcronym && kind == strings.ToUpper(kind)) {
		r.Note(yamlfile.Advice, fields["kind"], "kinds are usually written like MyKind; check that %q is exactly as the CRD has it", kind)
	}
}

// longestAcronym is the length up to which a kind in capitals, such as VPC, is nothing unusual.
const longestAcronym = 3

func (r *reader) helm(node *yaml.Node) int {
	text, isGiven := r.Text("helm", node)
	if !isGiven {
		return DefaultHelm
	}
	helm, err := ParseHelm(text)
	if err != nil {
		r.Fail(node, "%v", err)
	}
	return helm
}

// DefaultHelm is the version of Helm in helm-operator.
const DefaultHelm = 3

// ParseHelm reads the value of `helm`.
func ParseHelm(text string) (int, error) {
	switch strings.TrimPrefix(text, "v") {
	case "3":
		return 3, nil
	case "4":
		return 4, nil
	}
	return DefaultHelm, fmt.Errorf("helm must be 3 or 4, not %q", text)
}

func (r *reader) period(node *yaml.Node) *time.Duration {
	text, ok := r.Text("reconcilePeriod", node)
	if !ok {
		return nil
	}
	period, err := time.ParseDuration(text)
	switch {
	case err != nil:
		r.Fail(node, "reconcilePeriod must be a duration with its unit, such as 30s, 5m or 1h30m, not %q", text)
	case period < 0:
		r.Note(yamlfile.Advice, node, "reconcilePeriod is negative, so --reconcile-period applies")
	case period > 0:
		return &period
	}
	return nil
}

// digestOf hashes an entry's keys and values, with its aliases expanded. It leaves the rollout out:
// whoever lets a halted one go on does not want the releases that have failed to try again.
func digestOf(fields map[string]*yaml.Node, without ...string) string {
	digest := sha256.New()
	var add func(*yaml.Node)
	add = func(node *yaml.Node) {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		fmt.Fprintf(digest, "%q %d\n", node.Value, len(node.Content))
		for _, child := range node.Content {
			add(child)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if key != "rollout" && !slices.Contains(without, key) && fields[key] != nil {
			fmt.Fprintln(digest, key)
			add(fields[key])
		}
	}
	return hex.EncodeToString(digest.Sum(nil))
}
