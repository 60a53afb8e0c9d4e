package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// PolicyKey is the key of a ConfigMap that holds an admin's policy.
const PolicyKey = "policy.yaml"

// Overlay is an admin's policy: entries that lie over the watches. The zero value changes nothing.
type Overlay struct {
	Entries []Entry
}

// Entry is one entry of a policy.
type Entry struct {
	Position yamlfile.Position
	Kind     schema.GroupKind
	Drift    Drift
	Patches  []Patch

	// namespaces and names are globs. Nil stands for all.
	namespaces, names []string
	// allowNamespaces is nil if the entry does not give it.
	allowNamespaces []string
	selector        labels.Selector
	locked          *bool
	adopt           *bool
	upgrade         upgradeLayer
	rollout         rolloutLayer
	data            dataLayer
	digest          string
}

// ReadOverlay is [ParseOverlay] for a file, which holds a policy or the manifest of a ConfigMap with one.
func ReadOverlay(file string, watches []Watch) (*Overlay, yamlfile.Problems) {
	content, err := yamlfile.ReadFile("policy", file)
	if err != nil {
		return nil, yamlfile.Problems{{Position: yamlfile.Position{File: file}, Severity: yamlfile.Fatal, Cause: err.Error()}}
	}
	var source corev1.ConfigMap
	if kubeyaml.Unmarshal(content, &source) == nil && source.Kind == "ConfigMap" {
		return OverlayIn(DataOf(&source), watches)
	}
	return ParseOverlay(file, content, watches)
}

// DataOf returns all that a ConfigMap holds. kubectl files text that is not UTF-8 under binaryData.
func DataOf(source *corev1.ConfigMap) map[string]string {
	data := map[string]string{}
	maps.Copy(data, source.Data)
	for key, content := range source.BinaryData {
		data[key] = string(content)
	}
	return data
}

// OverlayIn is [ParseOverlay] for the data of a ConfigMap.
func OverlayIn(data map[string]string, watches []Watch) (*Overlay, yamlfile.Problems) {
	content, found := data[PolicyKey]
	if !found && len(data) > 0 {
		// Taking that for an empty policy would undo all that the last one allowed.
		keys := slices.Sorted(maps.Keys(data))
		return nil, yamlfile.Problems{{Position: yamlfile.Position{File: PolicyKey}, Severity: yamlfile.Fatal, Cause: "the ConfigMap has no such key, only " + strings.Join(keys, ", ")}}
	}
	return ParseOverlay(PolicyKey, []byte(content), watches)
}

// ParseOverlay reads a policy for some watches. The overlay is nil if any problem is [yamlfile.Fatal].
func ParseOverlay(name string, content []byte, watches []Watch) (*Overlay, yamlfile.Problems) {
	r := newReader(name)
	roots, _ := r.Documents(content)
	overlay := &Overlay{}
	for _, root := range roots {
		for _, item := range r.Items("a policy", yamlfile.Value(root)) {
			if fields := r.fields(entryShape, item); fields != nil {
				overlay.Entries = append(overlay.Entries, r.overlayEntry(item, fields))
			}
		}
	}
	r.Problems = append(r.Problems, checkKinds(overlay.Entries, watches)...)
	if r.Problems.Worst() == yamlfile.Fatal {
		overlay = nil
	}
	return overlay, r.Problems.Sorted()
}

func (r *reader) overlayEntry(node *yaml.Node, fields map[string]*yaml.Node) Entry {
	e := Entry{
		Position: r.Position(node), Patches: r.patches(fields["patches"]), selector: r.ruleSelector(fields["selector"]),
		upgrade: r.upgrade(fields["upgrade"]), rollout: r.rollout(fields["rollout"]), digest: digestOf(fields, "group", "version", "kind"),
	}
	if e.upgrade.over(Upgrade{}).From != "" {
		r.Fail(fields["upgrade"], "upgrade.from belongs to a chart, so only watches.yaml can set it")
	}
	e.data = r.data(fields["data"])
	e.Drift, e.locked = r.drift(fields["drift"])
	e.Kind.Group, _ = r.Text("group", fields["group"])
	e.Kind.Kind, _ = r.Text("kind", fields["kind"])
	// A version is allowed, so that the head of a watch can be copied. All versions of a kind are the same resources.
	r.Text("version", fields["version"])
	if e.Kind.Kind == "" {
		r.Fail(node, "the entry has no kind")
	}
	if fields["adopt"] != nil {
		e.adopt = new(r.Boolean("adopt", fields["adopt"], false))
	}
	e.namespaces = r.picking("namespaces", fields["namespaces"])
	e.names = r.picking("names", fields["names"])
	e.allowNamespaces = r.globs("allowNamespaces", fields["allowNamespaces"])
	if e.rollout != nil && (fields["namespaces"] != nil || fields["names"] != nil || fields["selector"] != nil) {
		r.Fail(fields["rollout"], "a rollout paces all resources of a kind, so it needs an entry with no namespaces, no names and no selector")
	}
	return e
}

// picking reads the globs by which an entry picks resources. It returns nil if there are none.
func (r *reader) picking(what string, node *yaml.Node) []string {
	patterns := r.globs(what, node)
	if patterns != nil && len(patterns) == 0 {
		r.Fail(node, "%s is empty; leave it out for an entry that applies to all", what)
	}
	return patterns
}

// checkKinds finds the entries that are for no watched kind. Such an entry may be what holds repairs back, so the policy cannot be
// used if it looks like a slip. Otherwise it only gets a warning: an operator's next version may have dropped that kind.
func checkKinds(entries []Entry, watches []Watch) yamlfile.Problems {
	var watched []schema.GroupKind
	var names []string
	for _, watch := range watches {
		watched = append(watched, watch.GVK.GroupKind())
		names = append(names, watch.GVK.GroupKind().String())
	}
	anyIsWatched := slices.ContainsFunc(entries, func(e Entry) bool { return slices.Contains(watched, e.Kind) })
	var problems yamlfile.Problems
	for _, e := range entries {
		if e.Kind.Kind == "" || slices.Contains(watched, e.Kind) {
			continue
		}
		problem := yamlfile.Problem{
			Position: e.Position,
			Severity: yamlfile.Unread,
			Cause:    fmt.Sprintf("the entry has no effect: the operator watches %s, and not %s", strings.Join(names, ", "), e.Kind),
		}
		meant := slices.IndexFunc(watched, func(kind schema.GroupKind) bool { return isMisspelt(e.Kind, kind) })
		if meant >= 0 {
			problem.Cause += fmt.Sprintf("; did you mean group: %s and kind: %s?", watched[meant].Group, watched[meant].Kind)
		}
		if meant >= 0 || !anyIsWatched {
			problem.Severity = yamlfile.Fatal
		}
		problems = append(problems, problem)
	}
	return problems
}

func isMisspelt(written, watched schema.GroupKind) bool {
	isSameKind := spelling.Fold(written.Kind) == spelling.Fold(watched.Kind)
	isNearGroup := written.Group == "" || strings.Contains(written.Group, watched.Group) || spelling.IsSlip(written.Group, watched.Group)
	kind, _, _ := strings.Cut(written.Kind, ".")
	return isSameKind || isNearGroup && spelling.IsSlip(kind, watched.Kind)
}

// Selection is the entries that apply to one resource, by their indexes.
type Selection []int

// Select returns the entries that apply to a resource of a watch.
func (o *Overlay) Select(watch *Watch, resource metav1.Object) Selection {
	return slices.DeleteFunc(o.All(watch), func(i int) bool { return !o.Entries[i].selects(resource) })
}

// selects goes by a resource's namespace, name and labels, and not by its kind.
func (e *Entry) selects(resource metav1.Object) bool {
	picks := func(patterns []string, text string) bool { return patterns == nil || MatchesAny(patterns, text) }
	return picks(e.namespaces, resource.GetNamespace()) && picks(e.names, resource.GetName()) && e.selector.Matches(labels.Set(resource.GetLabels()))
}

func (e *Entry) selectsAll() bool {
	return e.namespaces == nil && e.names == nil && e.selector.Empty()
}

// All returns the entries that apply to any resource of a watch.
func (o *Overlay) All(watch *Watch) Selection {
	var selection Selection
	for i := range o.Entries {
		if o.Entries[i].Kind == watch.GVK.GroupKind() {
			selection = append(selection, i)
		}
	}
	return selection
}

// Everywhere returns the entries that apply to every resource of a watch.
func (o *Overlay) Everywhere(watch *Watch) Selection {
	return slices.DeleteFunc(o.All(watch), func(i int) bool { return !o.Entries[i].selectsAll() })
}

// Rollout returns the pace of a watch's kind, or nil if there is none.
func (o *Overlay) Rollout(watch *Watch) *Rollout {
	rollout := watch.Rollout
	for _, i := range o.All(watch) {
		rollout = o.Entries[i].rollout.over(rollout)
	}
	return rollout
}

// Apply returns a watch as some entries leave it. With none, that is the watch itself.
func (o *Overlay) Apply(watch *Watch, selection Selection) *Watch {
	if len(selection) == 0 {
		return watch
	}
	changed := *watch
	changed.Rollout = o.Rollout(watch)
	for _, i := range selection {
		e := &o.Entries[i]
		changed.Drift.Rules = slices.Concat(changed.Drift.Rules, e.rules())
		changed.Patches, changed.Upgrade = slices.Concat(changed.Patches, e.Patches), e.upgrade.over(changed.Upgrade)
		changed.Drift.maxHold = cmp.Or(e.Drift.maxHold, changed.Drift.maxHold)
		changed.Data = e.data.over(changed.Data)
		if e.locked != nil {
			changed.Locked = *e.locked
		}
		if e.allowNamespaces != nil {
			changed.AllowNamespaces = e.allowNamespaces
		}
		if e.adopt != nil {
			changed.Adopt = *e.adopt
		}
		if e.digest != digestOf(nil) {
			// Text can always be encoded.
			changed.Digest, _ = jsonvalue.Digest([]string{changed.Digest, e.digest})
		}
	}
	return &changed
}

// rules turns the entry's own settings into a rule for every object, since they too come after the watch's rules.
func (e *Entry) rules() []Rule {
	all := Match{Group: anything, Kind: anything, Name: anything, Namespace: anything, Selector: labels.Everything()}
	rules := []Rule{{Position: e.Position, Match: all, settings: e.Drift.base, layer: entrysOwn}}
	for _, rule := range e.Drift.Rules {
		rule.layer = entrysRule
		rules = append(rules, rule)
	}
	return rules
}

// String lists the indexes.
func (s Selection) String() string {
	return fmt.Sprint([]int(s))
}
