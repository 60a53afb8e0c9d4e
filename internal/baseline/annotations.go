package baseline

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
)

// Under `drift.locked`, an annotation that sets an object's policy counts only if the chart gives it by itself.

// SetsPolicy reports whether any of some objects has such an annotation.
func SetsPolicy(objects []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return len(config.PolicyAnnotationsOf(o)) > 0 })
}

// Chart is what the annotations of a render are checked against.
type Chart struct {
	// Baseline is empty if the chart does not render with none of the resource's values.
	Baseline []object.Document
	// Mentions reports whether the chart's files, or its patches, have some text.
	Mentions func(text string) bool
	// Values are the resource's, as JSON.
	Values []byte
}

// NewChart takes the baseline of a recipe, and a resource's values.
func NewChart(r *recipe.Recipe, baseline []object.Document, values map[string]any) Chart {
	// They have been JSON before.
	text, _ := jsonvalue.Encode(values)
	return Chart{
		Baseline: baseline,
		Mentions: func(text string) bool { return r.Mentions(text) || r.PatchesMention(text) },
		Values:   text,
	}
}

// FromValues returns the IDs of the annotations in a render that are there because of the resource's values.
func (c Chart) FromValues(rendered []object.Document) []string {
	var ids []string
	for _, document := range rendered {
		for _, o := range document.Objects {
			for name, value := range config.PolicyAnnotationsOf(o) {
				if !c.gives(document, o, name, value) {
					ids = append(ids, annotationID(o, name))
				}
			}
		}
	}
	slices.Sort(ids)
	return ids
}

func (c Chart) gives(document object.Document, o *unstructured.Unstructured, name, value string) bool {
	counterparts := c.counterparts(document, o)
	if len(counterparts) == 0 {
		// The values have switched the object on. A vendor's mark on an application's state must hold there too.
		return c.spellsOut(name, value) && !bytes.Contains(c.Values, []byte(name))
	}
	return !slices.ContainsFunc(counterparts, func(other *unstructured.Unstructured) bool { return config.PolicyAnnotationsOf(other)[name] != value })
}

// counterparts returns an object's version in the baseline or, if the values have renamed it, the objects of its kind from its template.
func (c Chart) counterparts(document object.Document, o *unstructured.Unstructured) []*unstructured.Unstructured {
	var siblings []*unstructured.Unstructured
	for _, candidate := range c.Baseline {
		for _, other := range candidate.Objects {
			if candidate.Source() != document.Source() || other.GetKind() != o.GetKind() {
				continue
			}
			if other.GetName() == o.GetName() {
				return []*unstructured.Unstructured{other}
			}
			siblings = append(siblings, other)
		}
	}
	return siblings
}

// spellsOut reports whether the chart has an annotation with its value as plain text.
func (c Chart) spellsOut(name, value string) bool {
	for _, separator := range []string{`: `, `: "`, `: '`, `": `, `": "`, `":"`} {
		if c.Mentions(name + separator + value) {
			return true
		}
	}
	isMissing := func(line string) bool { return !c.Mentions(strings.TrimSpace(line)) }
	return c.Mentions(name+": |") && !slices.ContainsFunc(strings.Split(value, "\n"), isMissing)
}

// annotationID stands for one annotation of a rendered object. It is stored, so its form must not change.
func annotationID(o *unstructured.Unstructured, name string) string {
	// Text can always be encoded.
	digest, _ := jsonvalue.Digest([]string{o.GetKind(), o.GetNamespace(), o.GetName(), name})
	return digest[:10]
}

// Without returns an object less the annotations with some IDs. Rendered is the object as the chart gave it.
func Without(ids []string, placed, rendered *unstructured.Unstructured) *unstructured.Unstructured {
	for name := range config.PolicyAnnotationsOf(placed) {
		if slices.Contains(ids, annotationID(rendered, name)) {
			placed = object.WithOwnMetadata(placed)
			unstructured.RemoveNestedField(placed.Object, "metadata", "annotations", name)
		}
	}
	return placed
}

// PolicyOf is [config.Drift.Resolve] for an object of the revision with some inputs, which may be nil.
func PolicyOf(watch *config.Watch, o inventory.Object, inputs *release.Inputs) (config.Policy, error) {
	if !watch.Locked || inputs == nil || len(inputs.AnnotationsFromValues) == 0 {
		return watch.Drift.Resolve(o.Body)
	}
	return watch.Drift.Resolve(Without(inputs.AnnotationsFromValues, o.Body, cmp.Or(o.Rendered(), o.Body)))
}
