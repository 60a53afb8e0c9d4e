package config

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// MaxPatches is for one list of patches.
const MaxPatches = 500

// Patch changes the rendered objects that it matches. It is plain data, since it is kept with its recipe.
type Patch struct {
	// Group, Kind, Name, Namespace and Selector are those of a [Match].
	Group, Kind, Name, Namespace, Selector string
	// JSON is a strategic merge patch if it is a map, and a JSON patch if it is a list.
	JSON string
	// Image is set in place of JSON, if the patch puts Replacement wherever that image is named.
	Image       string `json:",omitempty"`
	Replacement string `json:",omitempty"`
	// Position is no part of the recipe.
	Position yamlfile.Position `json:"-"`
}

// Match returns what the patch applies to.
func (p Patch) Match() (Match, error) {
	selector, err := labels.Parse(p.Selector)
	return Match{Group: p.Group, Kind: p.Kind, Name: p.Name, Namespace: p.Namespace, Selector: selector}, err
}

// IsMerge reports whether the patch is a strategic merge patch.
func (p Patch) IsMerge() bool {
	return strings.HasPrefix(p.JSON, "{")
}

func (r *reader) patches(node *yaml.Node) []Patch {
	var patches []Patch
	for _, item := range r.LimitedItems("patches", node, MaxPatches) {
		fields := r.fields(patchShape, item)
		if fields == nil {
			continue
		}
		content := fields["patch"]
		switch {
		case content == nil:
			r.Fail(item, "the entry has no patch")
			continue
		case content.Kind == yaml.ScalarNode:
			r.Fail(content, "a patch is a map to merge, or a list of JSON patch operations; write it as YAML, with no | and no quotes")
			continue
		case content.Kind == yaml.SequenceNode:
			r.checkOperations(content)
		}
		text, err := json.Marshal(r.jsonValue("patch", content))
		if err != nil {
			r.Fail(content, "the patch is not JSON: %v", err)
		}
		match := r.match(fields["match"])
		patches = append(patches, Patch{
			Group: match.Group, Kind: match.Kind, Name: match.Name, Namespace: match.Namespace, Selector: match.Selector.String(),
			JSON: string(text), Position: r.Position(item),
		})
	}
	return patches
}

// relatedImages returns a patch for each variable that is set to another image than the chart's.
func (r *reader) relatedImages(node *yaml.Node) []Patch {
	var patches []Patch
	for _, entry := range r.Entries("relatedImages", node, yamlfile.Verbatim(yamlfile.Fatal)) {
		image, _ := r.Text("an image", entry.Value)
		if image == "" || len(validation.IsCIdentifier(entry.Name)) > 0 {
			r.Fail(entry.Key, "write a variable's name and the image as the chart renders it, as in RELATED_IMAGE_WEB: nginx:1.27")
		}
		if replacement, _ := r.lookupEnv(entry.Name); replacement != "" && replacement != image {
			patches = append(patches, Patch{
				Group: anything, Kind: anything, Name: anything, Namespace: anything, Image: image, Replacement: replacement, Position: r.Position(entry.Key),
			})
		}
	}
	return patches
}

// operands gives the key that each operation of a JSON patch needs beside its path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "move": "from", "copy": "from", "remove": "path"}

func (r *reader) checkOperations(list *yaml.Node) {
	for _, item := range list.Content {
		entries := r.Entries("an operation of a JSON patch", yamlfile.Value(item), yamlfile.Verbatim(yamlfile.Fatal))
		text := func(key string) (string, bool) {
			at := slices.IndexFunc(entries, func(e yamlfile.Entry) bool { return e.Name == key })
			if at < 0 || entries[at].Value == nil {
				return "", at >= 0
			}
			return entries[at].Value.Value, true
		}
		op, _ := text("op")
		path, _ := text("path")
		_, complete := text(operands[op])
		switch {
		case operands[op] == "":
			r.Fail(item, "unknown op %q; %s", op, spelling.Suggest(op, []string{"add", "remove", "replace", "move", "copy", "test"}))
		case !strings.HasPrefix(path, "/"):
			r.Fail(item, "the operation needs a path that starts with /, such as /spec/replicas")
		case !complete:
			r.Fail(item, "the op %s needs a %s", op, operands[op])
		}
	}
}
