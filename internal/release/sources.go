package release

import (
	"bytes"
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

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/watches"
)

// SourceLabel must be "true" on a source that a custom resource names. Without it,
// whoever may create the resource could read any Secret through the chart.
const SourceLabel = "skeg.dev/values-source"

// wanted is what is remembered of the current values: digests, and no copy.
type wanted struct {
	// trigger changes whenever the values may have.
	trigger string
	digest  string
	// usesCapabilities is set if the values hold a template that may read them.
	usesCapabilities bool
	err              error
}

// source is a [watches.Source] with its name looked up. The name is empty if the
// custom resource gives none.
type source struct {
	watches.Source
	ref cluster.Ref
}

// refreshWanted works the values out again if the spec or a source has changed.
func (r *Release) refreshWanted(ctx context.Context, resource *unstructured.Unstructured) error {
	spec, sources, err := r.givenBy(ctx, resource)
	if err != nil {
		r.wanted = wanted{}
		return err
	}
	var interests []cluster.Interest
	for _, s := range sources {
		if s.ref.Name != "" {
			interests = append(interests, cluster.Versions(s.ref))
		}
	}
	r.sourceWatch.Set(interests...)
	parts, allWatched := []any{spec}, true
	for _, interest := range interests {
		stamp, watched := r.cluster.Stamp(ctx, interest)
		parts, allWatched = append(parts, interest.Scope.Name, stamp), allWatched && watched
	}
	trigger, err := jsonvalue.Digest(parts)
	if err != nil {
		return fmt.Errorf("the values are not JSON: %w", err)
	}
	if trigger != r.wanted.trigger || !allWatched {
		if _, err = r.readValues(ctx, spec, sources); err == nil || errors.As(err, new(inputError)) {
			r.wanted.trigger = trigger
		}
	}
	return r.wanted.err
}

// givenBy returns the values and the sources that a custom resource gives.
func (r *Release) givenBy(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, []source, error) {
	spec, isMap := resource.Object["spec"].(map[string]any)
	if r.options.Translator != nil {
		translated, err := r.options.Translator.Translate(ctx, resource.DeepCopy())
		if err == nil {
			spec, err = jsonvalue.Normalize(translated)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("translating the resource into values: %w", err)
		}
	} else if !isMap && resource.Object["spec"] != nil {
		return nil, nil, inputError{errors.New("the spec must be a map of the chart's values")}
	}
	sources := make([]source, len(r.watch.ValuesFrom))
	for i, given := range r.watch.ValuesFrom {
		ref := cluster.Ref{Resource: cluster.ConfigMaps, Namespace: r.namespace, Name: given.Name}
		if given.Kind == cluster.Secrets.Kind {
			ref.Resource = cluster.Secrets
		}
		if field := strings.Join(given.NameFrom, "."); field != "" {
			named, _, _ := unstructured.NestedFieldNoCopy(resource.Object, given.NameFrom...)
			ref.Name, _ = named.(string)
			if empty := named == nil || named == ""; empty && !given.Optional || !empty && len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
				return nil, nil, inputError{fmt.Errorf("%s must be the name of a %s to take values from", field, given.Kind)}
			}
		}
		sources[i] = source{given, ref}
	}
	return spec, sources, nil
}

// readValues reads every source from the API server, and notes the result as wanted.
func (r *Release) readValues(ctx context.Context, spec map[string]any, sources []source) (values map[string]any, err error) {
	defer func() { r.wanted.err = err }()
	layers := make([]map[string]any, len(sources))
	var failures []error
	for i, s := range sources {
		// Every source is read, whatever the others do, so that all their values are masked.
		if layers[i], err = r.readSource(ctx, s, "source "+strconv.Itoa(i)); err != nil {
			failures = append(failures, fmt.Errorf("values from %s: %w", s.ref, err))
		}
	}
	if len(failures) > 0 {
		r.wanted = wanted{}
		// A failed read goes first: unlike a missing source, it has to be tried again.
		at := max(slices.IndexFunc(failures, func(err error) bool { return !errors.As(err, new(inputError)) }), 0)
		return nil, failures[at]
	}
	if values, err = Values(r.watch, spec, layers...); err != nil {
		r.wanted = wanted{}
		return nil, inputError{err}
	}
	encoded, _ := jsonvalue.Encode(values)
	r.wanted.digest, r.wanted.usesCapabilities = valuesDigest(values), bytes.Contains(encoded, []byte(capabilitiesWord))
	return values, nil
}

// valuesDigest takes values as a release record returns them, where every number is
// a float64 and no values are null.
func valuesDigest(values map[string]any) string {
	digest, _ := jsonvalue.Digest(asFloats(values))
	return digest
}

func asFloats(value any) any {
	switch value := value.(type) {
	case map[string]any:
		converted := make(map[string]any, len(value))
		for key, field := range value {
			converted[key] = asFloats(field)
		}
		return converted
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = asFloats(item)
		}
		return converted
	case int64:
		return float64(value)
	}
	return value
}

var yamlLine = regexp.MustCompile(`line \d+`)

func (r *Release) readSource(ctx context.Context, s source, origin string) (map[string]any, error) {
	text, found, err := r.readKey(ctx, s)
	if !found {
		return nil, err
	}
	var layer map[string]any
	if len(s.TargetPath) > 0 {
		layer = map[string]any{}
		err = unstructured.SetNestedField(layer, text, s.TargetPath...)
	} else if err = yaml.Unmarshal([]byte(text), &layer); err != nil {
		// The parser's message may quote the content.
		cause := fmt.Sprintf("the key %s does not hold a YAML map (without targetPath it has to)", s.Key)
		if line := yamlLine.FindString(err.Error()); line != "" {
			cause += ": see " + line
		}
		err = inputError{errors.New(cause)}
	}
	if s.ref.Resource == cluster.Secrets {
		r.masks.Put(origin, mask.Strings(layer))
	}
	return layer, err
}

// readKey reports false, and no error, only for an optional source that is known to be absent.
func (r *Release) readKey(ctx context.Context, s source) (string, bool, error) {
	absent := func(cause string) (string, bool, error) {
		if s.Optional {
			return "", false, nil
		}
		return "", false, inputError{errors.New(cause)}
	}
	if s.ref.Name == "" {
		return absent("it has no name")
	}
	snapshot, err := r.cluster.Get(ctx, s.ref)
	if err != nil {
		return "", false, err
	}
	if snapshot == nil {
		return absent("it was not found")
	}
	object, err := snapshot.Unstructured()
	if err != nil {
		return "", false, err
	}
	if len(s.NameFrom) > 0 && object.GetLabels()[SourceLabel] != "true" {
		return "", false, inputError{fmt.Errorf("a source that the resource names needs the label %s=true", SourceLabel)}
	}
	for _, field := range []string{"data", "binaryData"} {
		text, found, _ := unstructured.NestedString(object.Object, field, s.Key)
		if found && field == "data" && s.ref.Resource == cluster.ConfigMaps {
			return text, true, nil
		}
		if found {
			decoded, err := base64.StdEncoding.DecodeString(text)
			return string(decoded), err == nil, err
		}
	}
	return absent("it has no key " + s.Key)
}

// maskStoredValues masks what Secrets gave a stored revision. They may say something
// else by now, while the old values are still in the manifest.
func (r *Release) maskStoredValues(stored map[string]any, resource *unstructured.Unstructured) {
	var values []string
	for _, s := range r.watch.ValuesFrom {
		if s.Kind != cluster.Secrets.Kind {
			continue
		}
		given, _, _ := unstructured.NestedFieldNoCopy(stored, s.TargetPath...)
		if len(s.TargetPath) > 0 || valuesDigest(stored) != r.wanted.digest {
			public := mask.Strings(resource.Object["spec"])
			values = append(values, slices.DeleteFunc(mask.Strings(given), func(text string) bool { return slices.Contains(public, text) })...)
		}
	}
	r.masks.Put("stored values", values)
}
