package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/spelling"
)

// The annotations with which a chart sets an object's policy.
const (
	StrategyAnnotation    = "skeg.dev/strategy"
	ModeAnnotation        = "skeg.dev/mode"
	OnImmutableAnnotation = "skeg.dev/on-immutable"
	IgnoreAnnotation      = "skeg.dev/ignore"
)

var policyAnnotations = []string{StrategyAnnotation, ModeAnnotation, OnImmutableAnnotation, IgnoreAnnotation}

func annotationsOf(rendered *unstructured.Unstructured) map[string]any {
	metadata, _ := rendered.Object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	return annotations
}

// PolicyAnnotationsOf returns the annotations that set a rendered object's policy.
// It leaves out an empty one, since that is what a template makes of an unset value.
func PolicyAnnotationsOf(rendered *unstructured.Unstructured) map[string]string {
	given := map[string]string{}
	annotations := annotationsOf(rendered)
	for _, name := range policyAnnotations {
		if annotations[name] == nil {
			continue
		}
		if text := strings.TrimSpace(fmt.Sprint(annotations[name])); text != "" {
			given[name] = text
		}
	}
	return given
}

func annotatedSettings(rendered *unstructured.Unstructured) (settings, error) {
	var layer settings
	var faults []error
	given := PolicyAnnotationsOf(rendered)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := layer.annotate(name, given[name]); err != nil {
			faults = append(faults, fmt.Errorf("annotation %s: %w", name, err))
		}
	}
	return layer, errors.Join(faults...)
}

func (s *settings) annotate(name, text string) error {
	origin := Origin{Annotation: name}
	switch name {
	case StrategyAnnotation:
		s.strategy = &Setting[string]{StrategyName(text), origin}
	case ModeAnnotation:
		mode, err := ParseMode(text)
		if err != nil {
			return err
		}
		s.mode = &Setting[Mode]{mode, origin}
	case OnImmutableAnnotation:
		i, err := spelling.Choose("value", text, immutableActions)
		if err != nil {
			return err
		}
		s.recreate = &Setting[bool]{immutableActions[i] == recreate, origin}
	case IgnoreAnnotation:
		return s.ignoreLines(text, origin)
	}
	return nil
}

// ignoreLines keeps the good lines beside a bad one: dropping them would revert fields that the chart gave away.
func (s *settings) ignoreLines(text string, origin Origin) error {
	lines := strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' })
	if len(lines) > MaxIgnores {
		return fmt.Errorf("it has %d lines; the limit is %d", len(lines), MaxIgnores)
	}
	var faults []error
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.Contains(line, " /") || strings.Contains(line, ",/") {
			faults = append(faults, fmt.Errorf("%q holds several paths; write one a line, in a | block", line))
		} else if pattern, err := pointer.Parse(line); err != nil {
			faults = append(faults, err)
		} else {
			s.ignore = append(s.ignore, Setting[object.Ignore]{object.Ignore{Path: pattern}, origin})
		}
	}
	return errors.Join(faults...)
}

// MisspeltAnnotations describes each annotation of a rendered object that is close
// to one that sets policy, but has no effect.
func MisspeltAnnotations(rendered *unstructured.Unstructured) []string {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(annotationsOf(rendered))) {
		_, suffix, _ := strings.Cut(name, "/")
		if slices.Contains(policyAnnotations, name) || !strings.HasPrefix(strings.ToLower(name), "skeg.") {
			continue
		}
		for _, known := range policyAnnotations {
			if spelling.Nearest(suffix, []string{strings.TrimPrefix(known, "skeg.dev/")}) != "" {
				found = append(found, fmt.Sprintf("unknown annotation %q; did you mean %q?", name, known))
				break
			}
		}
	}
	return found
}
