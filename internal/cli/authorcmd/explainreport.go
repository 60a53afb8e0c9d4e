package authorcmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

type explainReport struct {
	Items []explainedResource `json:"items"`
}

type explainedResource struct {
	show.Identity
	Chart string `json:"chart"`
	// Values are those that the watch's `values` make of the resource, if it has that key.
	Values map[string]any `json:"values,omitzero"`
	// Policy is where the policy's entries that apply start.
	Policy  []string          `json:"policy,omitempty"`
	Notes   []string          `json:"notes,omitempty"`
	Objects []explainedObject `json:"objects"`
}

type explainedObject struct {
	show.Identity
	// Unchecked is why the object has no policy.
	Unchecked   string                    `json:"unchecked,omitempty"`
	Strategy    setting[string]           `json:"strategy,omitzero"`
	Options     setting[strategy.Options] `json:"options,omitzero"`
	Mode        setting[string]           `json:"mode,omitzero"`
	OnImmutable setting[string]           `json:"onImmutable,omitzero"`
	// Health names the rule that says whether the object is healthy.
	Health setting[string] `json:"health,omitzero"`
	Ignore []ignored       `json:"ignore,omitempty"`
	// Patches is where those start that match the object.
	Patches []string `json:"patches,omitempty"`
}

type setting[T any] struct {
	Value T      `json:"value"`
	From  string `json:"from"`
}

type ignored struct {
	Path    string `json:"path,omitempty"`
	Manager string `json:"manager,omitempty"`
	From    string `json:"from"`
}

func (r explainReport) text() string {
	sections := make([]string, len(r.Items))
	for i, item := range r.Items {
		sections[i] = fmt.Sprintf("%s, chart %s\n", item.Identity, show.Printable(item.Chart))
		rows := [][]string{{"OBJECT", "STRATEGY", "MODE", "ON IMMUTABLE", "HEALTH", "IGNORED"}}
		for _, object := range item.Objects {
			rows = append(rows, object.rows(item.Namespace)...)
		}
		if len(item.Objects) > 0 {
			sections[i] += show.Table(rows)
		}
		sections[i] += valuesText(item.Values)
		if len(item.Policy) > 0 {
			sections[i] += "Policy: " + show.Printable(strings.Join(item.Policy, ", ")) + "\n"
		}
		for _, object := range item.Objects {
			if len(object.Patches) > 0 {
				sections[i] += fmt.Sprintf("Patched: %s (%s)\n", object.Within(item.Namespace), show.Printable(strings.Join(object.Patches, ", ")))
			}
		}
		for _, note := range item.Notes {
			sections[i] += "Note: " + show.Printable(note) + "\n"
		}
	}
	return strings.Join(sections, "\n")
}

func valuesText(given map[string]any) string {
	if given == nil {
		return ""
	}
	// They have been JSON before.
	encoded, _ := yaml.Marshal(given)
	text := "Values:\n"
	for line := range strings.Lines(string(encoded)) {
		text += "  " + show.Printable(strings.TrimSuffix(line, "\n")) + "\n"
	}
	return text
}

// rows has one row, and more for options and for further ignored paths.
func (o explainedObject) rows(namespace string) [][]string {
	if o.Unchecked != "" {
		return [][]string{{o.Within(namespace), "-", project.WithOrigin("not checked", o.Unchecked), "-", "-", "-"}}
	}
	rows := [][]string{{
		o.Within(namespace), project.WithOrigin(o.Strategy.Value, o.Strategy.From), project.WithOrigin(o.Mode.Value, o.Mode.From), project.WithOrigin(o.OnImmutable.Value, o.OnImmutable.From),
		project.WithOrigin(o.Health.Value, o.Health.From), "-",
	}}
	set := func(row, column int, text string) {
		if row == len(rows) {
			rows = append(rows, make([]string, len(rows[0])))
		}
		rows[row][column] = text
	}
	if o.Options.Value != nil {
		// Options were read from YAML as JSON values.
		encoded, _ := json.Marshal(o.Options.Value)
		set(1, 1, project.WithOrigin(string(encoded), o.Options.From))
	}
	for i, ignore := range o.Ignore {
		set(i, len(rows[0])-1, ignore.String())
	}
	return rows
}

func (i ignored) String() string {
	text := i.Path
	if i.Manager != "" {
		text = cmp.Or(text, "anything") + " by " + i.Manager
	}
	return project.WithOrigin(text, i.From)
}

// lines has the settings that bear on an edit, one a line.
func (o explainedObject) lines() []string {
	lines := []string{"strategy: " + project.WithOrigin(o.Strategy.Value, o.Strategy.From), "mode: " + project.WithOrigin(o.Mode.Value, o.Mode.From)}
	for _, ignore := range o.Ignore {
		lines = append(lines, "ignored: "+ignore.String())
	}
	return lines
}
