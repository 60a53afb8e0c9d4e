package object

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Document is one YAML document of a manifest.
type Document struct {
	// Text is the document as rendered, comments included.
	Text string
	// Objects is empty for a blank document, and holds the items of a List.
	Objects []*unstructured.Unstructured
}

// Documents parses a rendered manifest. A Secret's stringData is folded into its
// data, as the API server would store it.
func Documents(manifest string) ([]Document, error) {
	return Parser(nil).Documents(manifest)
}

// Parser parses each document once, however many manifests it is in. Parsing YAML is
// the largest cost of a release. The objects are shared, and must not be changed. A
// nil Parser remembers nothing.
type Parser map[string][]*unstructured.Unstructured

// Limits on one manifest. Parsed, it stays in the operator's own memory, and each object costs requests.
const (
	maxObjects = 5000
	maxValues  = 1_000_000
)

// bytesPerValue is the length of a text that takes about as much memory as a small value does.
const bytesPerValue = 64

// countValues returns the number of values in a JSON value, itself included. A long text counts as several.
func countValues(value any) int {
	count := 1
	switch value := value.(type) {
	case string:
		count += len(value) / bytesPerValue
	case map[string]any:
		for _, member := range value {
			count += countValues(member)
		}
	case []any:
		for _, item := range value {
			count += countValues(item)
		}
	}
	return count
}

// Documents is like the function of that name.
func (p Parser) Documents(manifest string) ([]Document, error) {
	texts, err := split(manifest)
	if err != nil {
		return nil, fmt.Errorf("splitting the manifest: %w", err)
	}
	var documents []Document
	objects, values := 0, 0
	for _, text := range texts {
		document := Document{Text: strings.TrimPrefix(text, "---\n")}
		document.Objects = p[document.Text]
		if document.Objects == nil {
			document.Objects, err = parse(text)
			if err != nil {
				return nil, fmt.Errorf("document %d of the manifest: %w", len(documents)+1, err)
			}
		}
		for _, object := range document.Objects {
			objects, values = objects+1, values+countValues(object.Object)
		}
		if objects > maxObjects || values > maxValues {
			return nil, fmt.Errorf("the release is too large: the limits are %d objects, with %d values in all", maxObjects, maxValues)
		}
		documents = append(documents, document)
		if p != nil {
			p[document.Text] = document.Objects
		}
	}
	return documents, nil
}

// split returns the text of each YAML document.
func split(manifest string) ([]string, error) {
	reader := kubeyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	var texts []string
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return texts, nil
		}
		if err != nil {
			return nil, err
		}
		texts = append(texts, string(text))
	}
}

// Parse returns the objects of all of a manifest's [Documents], in order.
func Parse(manifest string) ([]*unstructured.Unstructured, error) {
	documents, err := Documents(manifest)
	return ObjectsOf(documents), err
}

// ObjectsOf returns the objects of documents, in order.
func ObjectsOf(documents []Document) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		objects = append(objects, document.Objects...)
	}
	return objects
}

// String returns the document as part of a manifest, after a separator.
func (d Document) String() string {
	return "---\n" + d.Text
}

// Source returns the comment line that names the document's template, or "".
func (d Document) Source() string {
	line, _, _ := strings.Cut(d.Text, "\n")
	if !strings.HasPrefix(line, "# Source: ") {
		return ""
	}
	return line + "\n"
}

// With returns the document with other objects in it. Of its text, only the line
// that names the template remains.
func (d Document) With(objects []*unstructured.Unstructured) Document {
	source := d.Source()
	texts := make([]string, len(objects))
	for i, object := range objects {
		// What was parsed from YAML can be written as YAML.
		text, _ := sigsyaml.Marshal(object.Object)
		texts[i] = source + string(text)
	}
	return Document{Text: strings.Join(texts, "---\n"), Objects: objects}
}

// Abridge cuts each object of some documents down to its identity and its resource policy.
func Abridge(documents []Document) []Document {
	var abridged []Document
	for _, object := range ObjectsOf(documents) {
		abridged = append(abridged, Document{}.With([]*unstructured.Unstructured{Abridged(object)}))
	}
	return abridged
}

// Abridged returns an object with nothing but its identity, and whether it is to be kept.
func Abridged(object *unstructured.Unstructured) *unstructured.Unstructured {
	stub := Ref{Resource{GroupVersionKind: object.GroupVersionKind()}, object.GetNamespace(), object.GetName()}.Stub()
	if IsKept(object) {
		stub.SetAnnotations(map[string]string{resourcePolicy: "keep"})
	}
	return stub
}

const resourcePolicy = "helm.sh/resource-policy"

// IsKept reports whether a rendered object is to outlive its release.
func IsKept(object *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", resourcePolicy)
	return isKeep(policy)
}

// IsKeptLive is [IsKept] for the metadata of a live object.
func IsKeptLive(live metav1.Object) bool {
	return isKeep(live.GetAnnotations()[resourcePolicy])
}

func isKeep(policy string) bool {
	return strings.EqualFold(strings.TrimSpace(policy), "keep")
}

func parse(text string) ([]*unstructured.Unstructured, error) {
	if err := checkDensity(text); err != nil {
		return nil, err
	}
	encoded, err := sigsyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	if string(encoded) == "null" {
		return nil, nil
	}
	content, err := jsonvalue.Decode(encoded)
	if err != nil {
		return nil, err
	}
	return flatten(content)
}

func flatten(content map[string]any) ([]*unstructured.Unstructured, error) {
	if len(content) == 0 {
		return nil, nil
	}
	object := &unstructured.Unstructured{Object: content}
	if object.GetAPIVersion() == "" || object.GetKind() == "" {
		return nil, fmt.Errorf("the object %q has no apiVersion or no kind", object.GetName())
	}
	items, hasItems := content["items"]
	if !hasItems || !strings.HasSuffix(object.GetKind(), "List") {
		foldStringData(object)
		return []*unstructured.Unstructured{object}, nil
	}
	list, _ := items.([]any)
	var objects []*unstructured.Unstructured
	for _, item := range list {
		fields, _ := item.(map[string]any)
		if fields != nil && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["apiVersion"], fields["kind"] = object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")
		}
		inner, err := flatten(fields)
		if err != nil {
			return nil, err
		}
		objects = append(objects, inner...)
	}
	return objects, nil
}

// IsSecret reports whether an object is a Secret.
func IsSecret(object map[string]any) bool {
	return object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

// foldStringData leaves what is not text where it is, for the API server to refuse.
func foldStringData(object *unstructured.Unstructured) {
	plain, _ := object.Object["stringData"].(map[string]any)
	if !IsSecret(object.Object) || plain == nil {
		return
	}
	data, _ := object.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
		object.Object["data"] = data
	}
	for key, value := range plain {
		if text, ok := value.(string); ok || value == nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			delete(plain, key)
		}
	}
	if len(plain) == 0 {
		delete(object.Object, "stringData")
	}
}

// Exported returns a live object as a manifest would have it: with no status, and none of the metadata that the server keeps.
func Exported(live *unstructured.Unstructured) *unstructured.Unstructured {
	exported := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
	delete(exported.Object, "status")
	delete(exported.Object, "metadata")
	exported.SetNamespace(live.GetNamespace())
	exported.SetName(live.GetName())
	exported.SetLabels(live.GetLabels())
	exported.SetAnnotations(live.GetAnnotations())
	return exported
}
