package config

import (
	"os"
	"slices"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	kubeyaml "sigs.k8s.io/yaml"
)

// isBare reports whether a scalar is one unquoted word, which YAML may read as a number or a boolean.
func isBare(node *yaml.Node) bool {
	return node.Style == 0 && !strings.ContainsAny(node.Value, " \t\n")
}

// stockText returns the string that helm-operator makes of a scalar. It reads YAML
// 1.1 and prints the result, so yes is "true" and 1.10 is "1.1". Reading it any other
// way would change a running release when the image is replaced.
func (r *reader) stockText(what string, node *yaml.Node) string {
	if !r.is(yaml.ScalarNode, what, node) {
		return ""
	}
	var decoded string
	if node.ShortTag() == "!!binary" && node.Decode(&decoded) == nil {
		return decoded
	}
	var read map[string]string
	if !isBare(node) || kubeyaml.Unmarshal([]byte("v: "+node.Value), &read) != nil {
		return node.Value
	}
	if !strings.EqualFold(read["v"], node.Value) {
		r.note(Advice, node, "YAML reads %s as %s; put it in quotes to keep it as written", node.Value, read["v"])
	}
	return read["v"]
}

func (r *reader) overrides(node *yaml.Node) map[string]string {
	entries := r.entries("overrideValues", node, verbatim(Unread))
	if len(entries) == 0 {
		return nil
	}
	overrides, functions := make(map[string]string, len(entries)), sprig.TxtFuncMap()
	for _, entry := range entries {
		if entry.value != nil && entry.value.Kind != yaml.ScalarNode {
			r.fail(entry.value, `the override %q must be a single value; write nested keys with dots, as in "image.tag: v1", and put a {{ template }} in quotes`, entry.name)
			continue
		}
		overrides[entry.name] = r.override(entry, functions)
	}
	return overrides
}

// override expands an entry's environment variables, and then its template.
func (r *reader) override(e entry, functions template.FuncMap) string {
	var unset []string
	getenv := func(name string) string {
		text, isSet := os.LookupEnv(name)
		if !isSet {
			unset = append(unset, name)
		}
		return text
	}
	text := os.Expand(r.stockText("an override", e.value), getenv)
	if strings.Contains(text, "{{") {
		var expanded strings.Builder
		parsed, err := template.New(e.name).Funcs(functions).Funcs(template.FuncMap{"env": getenv}).Parse(text)
		if err == nil {
			err = parsed.Execute(&expanded, nil)
		}
		if err != nil {
			r.fail(e.value, "cannot expand the override %q: %v", e.name, err)
		}
		if strings.Contains(text, "default") || strings.Contains(text, "if ") {
			// The template has made up its own mind about a variable that is not set.
			unset = nil
		}
		text = expanded.String()
	}
	if len(unset) > 0 {
		r.note(Advice, e.value, "the override %q uses the variable %s, which is not set here, and so counts as empty", e.name, unset[0])
	}
	if text == "false" {
		r.note(Advice, e.value, `the override %q is the string "false", which a template takes for true; fixedValues keeps the type`, e.name)
	}
	return text
}

var sourceKinds = []string{"Secret", "ConfigMap"}

func (r *reader) sources(node *yaml.Node) []Source {
	var sources []Source
	for _, item := range r.items("valuesFrom", node) {
		fields := r.fields(sourceShape, item)
		if fields == nil {
			continue
		}
		source := Source{
			Name:       r.validText("name", fields["name"], validation.IsDNS1123Subdomain),
			NameFrom:   r.dotted("nameFrom", fields["nameFrom"]),
			Key:        r.validText("key", fields["key"], validation.IsConfigMapKey),
			TargetPath: r.dotted("targetPath", fields["targetPath"]),
			Optional:   r.boolean("optional", fields["optional"], false),
		}
		if source.Key == "" {
			source.Key = "values.yaml"
		}
		if fields["kind"] == nil {
			r.fail(item, "the valuesFrom entry has no kind; use %s", either(sourceKinds))
		} else if i, ok := r.choice("kind", fields["kind"], sourceKinds); ok {
			source.Kind = sourceKinds[i]
		}
		if (fields["name"] == nil) == (fields["nameFrom"] == nil) {
			r.fail(item, "a valuesFrom entry needs either name or nameFrom, and not both")
		}
		if from := source.NameFrom; from != nil && (len(from) < 2 || from[0] != "spec" && from[0] != "metadata") {
			r.fail(fields["nameFrom"], "nameFrom is a field under the custom resource's spec or metadata, such as spec.secretName")
		}
		sources = append(sources, source)
	}
	return sources
}

func (r *reader) choice(what string, node *yaml.Node, choices []string) (int, bool) {
	text, ok := r.text(what, node)
	if !ok {
		return 0, false
	}
	i, err := choose(what, text, choices)
	if err != nil {
		r.fail(node, "%v", err)
	}
	return i, err == nil
}

func (r *reader) validText(what string, node *yaml.Node, faults func(string) []string) string {
	text, ok := r.text(what, node)
	if found := faults(text); ok && len(found) > 0 {
		r.fail(node, "%q is not a valid %s: %s", text, what, found[0])
	}
	return text
}

// dotted splits a path such as oidc.bucket. As in Helm's --set, \. is a dot within a key.
func (r *reader) dotted(what string, node *yaml.Node) []string {
	text, ok := r.text(what, node)
	if !ok {
		return nil
	}
	const escapedDot = "\x00"
	steps := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "."), `\.`, escapedDot), ".")
	switch {
	case strings.HasPrefix(text, "/"):
		r.fail(node, "%s is written with dots, not slashes; write %s", what, strings.ReplaceAll(text[1:], "/", "."))
	case strings.ContainsAny(text, "[]"):
		r.fail(node, "%s %q goes into a list; it can name only keys of maps", what, text)
	case slices.Contains(steps, ""):
		r.fail(node, "%s %q has an empty step; write keys with one dot between them", what, text)
	case len(steps) > MaxDepth:
		r.fail(node, "%s has more steps than the limit of %d", what, MaxDepth)
	default:
		for i, step := range steps {
			steps[i] = strings.ReplaceAll(step, escapedDot, ".")
		}
		return steps
	}
	return nil
}
