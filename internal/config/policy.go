package config

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Drift is a watch's `drift` section. The zero value corrects every object with
// the default strategy.
type Drift struct {
	Rules []Rule
	base  settings
	// maxHold is nil if it is not given.
	maxHold *time.Duration
}

// Rule sets policy for the objects that it matches.
type Rule struct {
	Position yamlfile.Position
	Match    Match
	settings settings
	layer    ruleLayer
}

// ruleLayer is where a rule comes from.
type ruleLayer int

const (
	watchsRule ruleLayer = iota
	// entrysOwn stands for the own settings of a policy's entry, and entrysRule for one of its rules.
	entrysOwn
	entrysRule
)

// Match picks rendered objects. Its strings are globs; Group and Kind are in lower case.
type Match struct {
	Group, Kind, Name, Namespace string
	Selector                     labels.Selector
}

const anything = "*"

// Setting is a value, and where it was set.
type Setting[T any] struct {
	Value  T
	Origin Origin
}

// Origin is a place in the file, or an annotation of the rendered object. The zero value is Skeg's default.
type Origin struct {
	Position   yamlfile.Position
	Annotation string
}

// String returns the file's name and the line, the annotation's name, or "default".
func (o Origin) String() string {
	switch {
	case o.Annotation != "":
		return o.Annotation
	case o.Position.Line > 0:
		return fmt.Sprintf("%s:%d", filepath.Base(o.Position.File), o.Position.Line)
	}
	return "default"
}

// settings is one layer of policy. What it leaves unset is nil.
type settings struct {
	strategy *Setting[string]
	options  *Setting[strategy.Options]
	mode     *Setting[Mode]
	recreate *Setting[bool]
	ignore   []Setting[object.Ignore]
}

// Explanation is a [Policy] with the origin of each part.
type Explanation struct {
	Strategy Setting[string]
	Options  Setting[strategy.Options]
	Mode     Setting[Mode]
	Recreate Setting[bool]
	Ignore   []Setting[object.Ignore]
}

// Resolve returns the policy of a rendered object whose namespace is filled in. An
// error is a bad skeg.dev annotation; the policy is then that of the object without
// it. The policy's options and paths are shared, and must not be changed.
func (d Drift) Resolve(rendered *unstructured.Unstructured) (Policy, error) {
	explained, err := d.Explain(rendered)
	policy := Policy{
		Strategy: explained.Strategy.Value,
		Origin:   explained.Strategy.Origin,
		Options:  explained.Options.Value,
		Mode:     explained.Mode.Value,
		Recreate: explained.Recreate.Value,
		MaxHold:  ptr.Deref(d.maxHold, 0),
	}
	for _, ignore := range explained.Ignore {
		policy.Ignore = append(policy.Ignore, ignore.Value)
	}
	return policy, err
}

// Explain is [Drift.Resolve], with origins. The layers are, weakest first: the
// section's own settings, the object's annotations, and each matching rule.
func (d Drift) Explain(rendered *unstructured.Unstructured) (Explanation, error) {
	result := Explanation{Strategy: Setting[string]{Value: DefaultStrategy}, Mode: Setting[Mode]{Value: Correct}}
	// Options belong to the strategy that is in force where they are given.
	options := map[string]Setting[strategy.Options]{}
	apply := func(layer settings) {
		override(&result.Strategy, layer.strategy)
		override(&result.Mode, layer.mode)
		override(&result.Recreate, layer.recreate)
		result.Ignore = append(result.Ignore, layer.ignore...)
		if layer.options != nil {
			options[result.Strategy.Value] = *layer.options
		}
	}

	apply(d.base)
	annotated, err := annotatedSettings(rendered)
	// vendorsMode is what the chart or the watch has set for this very object. A policy's own mode does not raise it.
	vendorsMode := annotated.mode
	if annotated.mode != nil && annotated.mode.Value >= result.Mode.Value {
		annotated.mode = nil
	}
	apply(annotated)
	for _, rule := range d.matching(rendered) {
		layer := rule.settings
		switch {
		case layer.mode == nil:
		case rule.layer == watchsRule:
			vendorsMode = layer.mode
		case vendorsMode == nil || layer.mode.Value <= vendorsMode.Value:
		case rule.layer == entrysOwn:
			layer.mode = vendorsMode
		default:
			vendorsMode = layer.mode
		}
		apply(layer)
	}
	result.Options = options[result.Strategy.Value]
	return result, err
}

// Mode returns the mode of the objects that no annotation and no narrower rule sets one for.
func (d Drift) Mode() Mode {
	mode := Setting[Mode]{Value: Correct}
	override(&mode, d.base.mode)
	for _, rule := range d.Rules {
		if rule.Match.IsEverything() {
			override(&mode, rule.settings.mode)
		}
	}
	return mode.Value
}

// matching returns the rules that apply to an object, in order.
func (d Drift) matching(rendered *unstructured.Unstructured) []*Rule {
	if len(d.Rules) == 0 {
		return nil
	}
	target := subjectOf(rendered)
	var rules []*Rule
	for i := range d.Rules {
		if d.Rules[i].Match.matches(target) {
			rules = append(rules, &d.Rules[i])
		}
	}
	return rules
}

func override[T any](current, stronger *Setting[T]) {
	if stronger != nil {
		*current = *stronger
	}
}

// subject is what rules see of an object.
type subject struct {
	group, kind, name, namespace string
	labels                       labels.Set
}

func subjectOf(rendered *unstructured.Unstructured) subject {
	gvk := rendered.GroupVersionKind()
	return subject{strings.ToLower(gvk.Group), strings.ToLower(gvk.Kind), rendered.GetName(), rendered.GetNamespace(), rendered.GetLabels()}
}

// IsEverything reports whether m picks every object.
func (m *Match) IsEverything() bool {
	return m.Group == anything && m.Kind == anything && m.Name == anything && m.Namespace == anything && m.Selector.Empty()
}

// Matches reports whether the object is one of those that m picks.
func (m *Match) Matches(rendered *unstructured.Unstructured) bool {
	return m.matches(subjectOf(rendered))
}

func (m *Match) matches(s subject) bool {
	return glob(m.Kind, s.kind) && glob(m.Name, s.name) && glob(m.Group, s.group) && glob(m.Namespace, s.namespace) && m.Selector.Matches(s.labels)
}

// MatchesAny reports whether a text matches one of some globs.
func MatchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob(pattern, text) })
}

func glob(pattern, text string) bool {
	if pattern == anything {
		return true
	}
	matched, _ := path.Match(pattern, text)
	return matched
}

var modeNames = []string{Disabled: "disabled", Warn: "warn", Correct: "correct"}

// ParseMode reads a mode in any letter case. Since YAML turns a bare off or no
// into false, all three mean Disabled.
func ParseMode(text string) (Mode, error) {
	if slices.Contains([]string{"off", "no", "false"}, spelling.Fold(strings.TrimSpace(text))) {
		return Disabled, nil
	}
	mode, err := spelling.Choose("mode", text, modeNames)
	return Mode(mode), err
}

// String returns the mode as watches.yaml spells it.
func (m Mode) String() string {
	if m < Disabled || m > Correct {
		return fmt.Sprintf("Mode(%d)", int(m))
	}
	return modeNames[m]
}

const recreate = "recreate"

var immutableActions = []string{"report", recreate}
