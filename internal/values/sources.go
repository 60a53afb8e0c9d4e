package values

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// SourceLabel must be "true" on a source that a custom resource names. Without it,
// whoever may create the resource could read any Secret through the chart.
const SourceLabel = "skeg.dev/values-source"

// Translator makes values of a custom resource, in place of its spec.
type Translator func(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, error)

// Reader reads one release's values. It remembers nothing.
type Reader struct {
	// Client reads the sources, which are in Namespace.
	Client    *kube.Client
	Namespace string
	Recipe    *recipe.Recipe
	Sources   []config.Source
	// Translator may be nil.
	Translator Translator
	// Masks is told the values that come from Secrets.
	Masks *mask.Set
}

// given is what a custom resource says: its own values, and where each source is.
// The name of an optional source is empty if the resource gives none.
type given struct {
	spec    map[string]any
	sources []object.Ref
}

// Read returns the values as they are now.
func (r *Reader) Read(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, error) {
	g, err := r.givenBy(ctx, resource)
	if err != nil {
		return nil, err
	}
	return r.read(ctx, g)
}

func (r *Reader) givenBy(ctx context.Context, resource *unstructured.Unstructured) (given, error) {
	spec, err := OfResource(r.Recipe, resource)
	if r.Translator != nil {
		// It may well call another service, and must not hold up other resources if that is slow.
		end := r.Client.Yielder().IfSlow()
		spec, err = r.Translator(ctx, resource.DeepCopy())
		end()
		if err == nil {
			spec, err = jsonvalue.Normalize(spec)
		}
		if err != nil {
			return given{}, fmt.Errorf("translating the resource into values: %w", err)
		}
	} else if err != nil {
		return given{}, err
	}
	sources, err := SourcesOf(resource, r.Sources, r.Namespace)
	return given{spec: spec, sources: sources}, err
}

// SourcesOf returns the address of each of a resource's sources, in the release's namespace. An optional one that the resource does not name has no name.
func SourcesOf(resource *unstructured.Unstructured, sources []config.Source, namespace string) ([]object.Ref, error) {
	var refs []object.Ref
	for _, source := range sources {
		ref := object.Ref{Resource: object.ConfigMaps, Namespace: namespace, Name: source.Name}
		if source.Kind == object.Secrets.Kind {
			ref.Resource = object.Secrets
		}
		if len(source.NameFrom) > 0 {
			named, _, _ := unstructured.NestedFieldNoCopy(resource.Object, source.NameFrom...)
			ref.Name, _ = named.(string)
			omitted := (named == nil || named == "") && source.Optional
			if !omitted && len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
				return nil, unusable("%s must be the name of a %s to take values from", strings.Join(source.NameFrom, "."), source.Kind)
			}
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// IsUnusable reports whether an error is an [*UnusableError].
func IsUnusable(err error) bool {
	_, is := errors.AsType[*UnusableError](err)
	return is
}

func (r *Reader) read(ctx context.Context, g given) (map[string]any, error) {
	layers := make([]map[string]any, len(g.sources))
	var failure error
	// Every source is read, whatever the others do, so that all their values are masked.
	for i, ref := range g.sources {
		layer, err := r.readSource(ctx, r.Sources[i], ref)
		layers[i] = layer
		if ref.Resource == object.Secrets && layer != nil {
			r.Masks.Put("source "+strconv.Itoa(i), mask.Strings(layer))
		}
		// A failed read goes first: unlike a missing source, it has to be tried again.
		if err != nil && (failure == nil || IsUnusable(failure) && !IsUnusable(err)) {
			failure = fmt.Errorf("values from %s: %w", ref, err)
		}
	}
	if failure != nil {
		return nil, failure
	}
	return Merge(r.Recipe, g.spec, layers...)
}

var yamlLine = regexp.MustCompile(`line \d+`)

func (r *Reader) readSource(ctx context.Context, source config.Source, ref object.Ref) (map[string]any, error) {
	text, found, err := r.readKey(ctx, source, ref)
	if !found {
		return nil, err
	}
	layer := map[string]any{}
	if len(source.TargetPath) > 0 {
		return layer, unstructured.SetNestedField(layer, text, source.TargetPath...)
	}
	if err := yaml.Unmarshal([]byte(text), &layer); err != nil {
		// The parser's message may quote the content.
		where := ""
		if line := yamlLine.FindString(err.Error()); line != "" {
			where = ": see " + line
		}
		return nil, unusable("the key %s does not hold a YAML map (without targetPath it has to)%s", source.Key, where)
	}
	return layer, nil
}

// readKey reports false, and no error, only for an optional source that is known to be absent.
func (r *Reader) readKey(ctx context.Context, source config.Source, ref object.Ref) (string, bool, error) {
	absent := func(cause string) (string, bool, error) {
		if source.Optional {
			return "", false, nil
		}
		return "", false, unusable("%s", cause)
	}
	if ref.Name == "" {
		return absent("it has no name")
	}
	snapshot, err := r.Client.Get(ctx, ref)
	if err != nil {
		return "", false, err
	}
	if snapshot == nil && len(source.NameFrom) > 0 {
		// Whoever names a source means it to be used, so this is a slip in the name.
		return "", false, unusable("it was not found, although %s names it", strings.Join(source.NameFrom, "."))
	}
	if snapshot == nil {
		return absent("it was not found")
	}
	live, err := snapshot.Unstructured()
	if err != nil {
		return "", false, err
	}
	if len(source.NameFrom) > 0 && live.GetLabels()[SourceLabel] != "true" {
		return "", false, unusable("a source that the resource names needs the label %s=true", SourceLabel)
	}
	for _, field := range []string{"data", "binaryData"} {
		text, found, _ := unstructured.NestedString(live.Object, field, source.Key)
		if found && field == "data" && ref.Resource == object.ConfigMaps {
			return text, true, nil
		}
		if found {
			decoded, err := base64.StdEncoding.DecodeString(text)
			return string(decoded), err == nil, err
		}
	}
	return absent("it has no key " + source.Key)
}

// MaskStored masks what Secrets gave a stored revision. They may say something else by now,
// while the old values are still in the manifest. If the values are current, only those at
// a targetPath need it.
func (r *Reader) MaskStored(stored map[string]any, resource *unstructured.Unstructured, current bool) {
	var secrets []string
	for _, source := range r.Sources {
		if source.Kind != object.Secrets.Kind || current && len(source.TargetPath) == 0 {
			continue
		}
		given, _, _ := unstructured.NestedFieldNoCopy(stored, source.TargetPath...)
		// A resource whose values cannot be made gives nothing that is public.
		own, _ := OfResource(r.Recipe, resource)
		public := slices.Concat(mask.Strings(resource.Object["spec"]), mask.Strings(own))
		secrets = append(secrets, slices.DeleteFunc(mask.Strings(given), func(text string) bool { return slices.Contains(public, text) })...)
	}
	r.Masks.Put("stored values", secrets)
}
