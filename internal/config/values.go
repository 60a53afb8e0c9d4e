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

	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// isBare reports whether a scalar is one unquoted word, which YAML may read as a number or a boolean.
func isBare(node *yaml.Node) bool {
	return node.Style == 0 && !strings.ContainsAny(node.Value, " \t\n")
}

// stockText returns the string that helm-operator makes of a scalar. It reads YAML
// 1.1 and prints the result, so yes is "true" and 1.10 is "1.1". Reading it any other
// way would change a running release when the image is replaced.
func (r *reader) stockText(what string, node *yaml.Node) string {
	if !r.Is(yaml.ScalarNode, what, node) {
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
		r.Note(yamlfile.Advice, node, "YAML reads %s as %s; put it in quotes to keep it as written", node.Value, read["v"])
	}
	return read["v"]
}

func (r *reader) overrides(node *yaml.Node) map[string]string {
	entries := r.Entries("overrideValues", node, yamlfile.Verbatim(yamlfile.Unread))
	if len(entries) == 0 {
		return nil
	}
	overrides, functions := make(map[string]string, len(entries)), sprig.TxtFuncMap()
	for _, entry := range entries {
		if entry.Value != nil && entry.Value.Kind != yaml.ScalarNode {
			r.Fail(entry.Value, `the override %q must be a single value; write nested keys with dots, as in "image.tag: v1", and put a {{ template }} in quotes`, entry.Name)
			continue
		}
		overrides[entry.Name] = r.override(entry, functions)
	}
	return overrides
}

// override expands an entry's environment variables, and then its template.
func (r *reader) override(e yamlfile.Entry, functions template.FuncMap) string {
	var unset []string
	getenv := func(name string) string {
		text, isSet := r.lookupEnv(name)
		if !isSet {
			unset = append(unset, name)
		}
		return text
	}
	expandenv := func(text string) string { return os.Expand(text, getenv) }
	text := expandenv(r.stockText("an override", e.Value))
	if strings.Contains(text, "{{") {
		var expanded strings.Builder
		parsed, err := template.New(e.Name).Funcs(functions).Funcs(template.FuncMap{"env": getenv, "expandenv": expandenv}).Parse(text)
		if err == nil {
			err = parsed.Execute(&expanded, nil)
		}
		if err != nil {
			r.Fail(e.Value, "cannot expand the override %q: %v", e.Name, err)
		}
		if strings.Contains(text, "default") || strings.Contains(text, "if ") {
			// The template has made up its own mind about a variable that is not set.
			unset = nil
		}
		text = expanded.String()
	}
	if len(unset) > 0 {
		r.Note(yamlfile.Advice, e.Value, "the override %q uses the variable %s, which is not set here, and so counts as empty", e.Name, unset[0])
	}
	if text == "false" {
		r.Note(yamlfile.Advice, e.Value, `the override %q is the string "false", which a template takes for true; fixedValues keeps the type`, e.Name)
	}
	return text
}

var sourceKinds = []string{"Secret", "ConfigMap"}

func (r *reader) sources(node *yaml.Node) []Source {
	var sources []Source
	for _, item := range r.Items("valuesFrom", node) {
		fields := r.fields(sourceShape, item)
		if fields == nil {
			continue
		}
		source := Source{
			Name:       r.ValidText("name", fields["name"], validation.IsDNS1123Subdomain),
			NameFrom:   r.resourceField("nameFrom", fields["nameFrom"]),
			Key:        r.ValidText("key", fields["key"], validation.IsConfigMapKey),
			TargetPath: r.dotted("targetPath", fields["targetPath"]),
			Optional:   r.Boolean("optional", fields["optional"], false),
		}
		if source.Key == "" {
			source.Key = "values.yaml"
		}
		if fields["kind"] == nil {
			r.Fail(item, "the valuesFrom entry has no kind; use %s", spelling.Either(sourceKinds))
		} else if i, ok := r.Choice("kind", fields["kind"], sourceKinds); ok {
			source.Kind = sourceKinds[i]
		}
		if (fields["name"] == nil) == (fields["nameFrom"] == nil) {
			r.Fail(item, "a valuesFrom entry needs either name or nameFrom, and not both")
		}
		sources = append(sources, source)
	}
	return sources
}

// resourceField reads the path of a field of the custom resource.
func (r *reader) resourceField(what string, node *yaml.Node) []string {
	steps := r.dotted(what, node)
	if steps != nil && (len(steps) < 2 || steps[0] != "spec" && steps[0] != "metadata") {
		r.Fail(node, "%s is a field under the custom resource's spec or metadata, such as spec.name", what)
	}
	return steps
}

// dotted splits a path such as oidc.bucket. As in Helm's --set, \. is a dot within a key.
func (r *reader) dotted(what string, node *yaml.Node) []string {
	text, ok := r.Text(what, node)
	if !ok {
		return nil
	}
	const escapedDot = "\x00"
	steps := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "."), `\.`, escapedDot), ".")
	switch {
	case strings.HasPrefix(text, "/"):
		r.Fail(node, "%s is written with dots, not slashes; write %s", what, strings.ReplaceAll(text[1:], "/", "."))
	case strings.ContainsAny(text, "[]"):
		r.Fail(node, "%s %q goes into a list; it can name only keys of maps", what, text)
	case slices.Contains(steps, ""):
		r.Fail(node, "%s %q has an empty step; write keys with one dot between them", what, text)
	case len(steps) > yamlfile.MaxDepth:
		r.Fail(node, "%s has more steps than the limit of %d", what, yamlfile.MaxDepth)
	default:
		for i, step := range steps {
			steps[i] = strings.ReplaceAll(step, escapedDot, ".")
		}
		return steps
	}
	return nil
}
