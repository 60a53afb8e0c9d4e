package object

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Is returns a test for rendered objects that have the same identity as object.
func Is(object *unstructured.Unstructured) func(*unstructured.Unstructured) bool {
	return func(other *unstructured.Unstructured) bool {
		return other.GetName() == object.GetName() && other.GetKind() == object.GetKind() &&
			other.GetNamespace() == object.GetNamespace() && other.GetAPIVersion() == object.GetAPIVersion()
	}
}

// Renders are the objects of two renders of the same inputs. What is random, or read off
// the clock, shows as a difference between them.
type Renders struct {
	First, Second []*unstructured.Unstructured
}

// Match tells for each stored object whether the renders give it, up to what is random.
// It also reports whether they give more objects than are stored. An object with a
// random name is never given, and never lacking unless the count says so.
func (r Renders) Match(stored []*unstructured.Unstructured) (given []bool, lacking bool) {
	given, paired := make([]bool, len(stored)), make([]bool, len(stored))
	second := slices.Clone(r.Second)
	for _, object := range r.First {
		twin := slices.IndexFunc(second, Is(object))
		if twin < 0 {
			continue
		}
		at := -1
		for i := 0; i < len(stored) && at < 0; i++ {
			// A chart may render one object twice.
			if !paired[i] && Is(object)(stored[i]) {
				at = i
			}
		}
		if at < 0 {
			lacking = true
		} else {
			paired[at], given[at] = true, !FieldDiffers(stored[at].Object, object.Object, second[twin].Object)
		}
		second = slices.Delete(second, twin, twin+1)
	}
	return given, lacking || len(r.First) > len(stored)
}

// Differ reports whether the renders differ from stored objects in more than what is random.
func (r Renders) Differ(stored []*unstructured.Unstructured) bool {
	given, lacking := r.Match(stored)
	for i, object := range stored {
		if !given[i] && slices.ContainsFunc(r.First, Is(object)) {
			return true
		}
	}
	return lacking || len(stored) != len(r.First)
}

// MatchInOrder reports whether the renders give just the stored objects, in their order. So it can compare an object with a random name.
func (r Renders) MatchInOrder(stored []*unstructured.Unstructured) bool {
	if len(r.First) != len(stored) || len(r.Second) != len(stored) {
		return false
	}
	for i := range stored {
		if FieldDiffers(stored[i].Object, r.First[i].Object, r.Second[i].Object) {
			return false
		}
	}
	return true
}

// FieldDiffers reports whether a deployed value differs from two renders of it in more than what is random.
func FieldDiffers(deployed, first, second any) bool {
	if jsonvalue.Equal(first, second) {
		return !jsonvalue.Equal(deployed, first)
	}
	switch first := first.(type) {
	case map[string]any:
		deployedFields, _ := deployed.(map[string]any)
		secondFields, _ := second.(map[string]any)
		for key, field := range first {
			if _, stable := secondFields[key]; stable && FieldDiffers(deployedFields[key], field, secondFields[key]) {
				return true
			}
		}
		keys := jsonvalue.Keys(first)
		if slices.Equal(keys, jsonvalue.Keys(secondFields)) {
			return !slices.Equal(keys, jsonvalue.Keys(deployedFields))
		}
		// Some keys are random, so only their number can be told.
		return len(first) == len(secondFields) && len(first) != len(deployedFields)
	case []any:
		deployedItems, _ := deployed.([]any)
		secondItems, _ := second.([]any)
		if len(first) != len(secondItems) || len(first) != len(deployedItems) {
			return len(first) == len(secondItems)
		}
		for i, item := range first {
			if FieldDiffers(deployedItems[i], item, secondItems[i]) {
				return true
			}
		}
	case string:
		deployedText, _ := deployed.(string)
		secondText, _ := second.(string)
		return textDiffers(deployedText, first, secondText)
	}
	return false
}

// textDiffers looks into text that is random in part, such as a configuration file
// or a URL with a password in it.
func textDiffers(deployed, first, second string) bool {
	if plain := decoded(deployed, first, second); plain != nil {
		deployed, first, second = plain[0], plain[1], plain[2]
	}
	if firstLines := lines(first); len(firstLines) > 1 {
		return FieldDiffers(lines(deployed), firstLines, lines(second))
	}
	words := [3][]string{wordsOf(deployed), wordsOf(first), wordsOf(second)}
	// The random part may have any number of words, so only those before and after it count.
	for range 2 {
		for i := 0; i < min(len(words[1]), len(words[2]))-1 && words[1][i] == words[2][i]; i++ {
			if len(words[1][i]) >= minStableWord && (i >= len(words[0]) || words[0][i] != words[1][i]) {
				return true
			}
		}
		for _, list := range words {
			slices.Reverse(list)
		}
	}
	return false
}

// minStableWord is the length from which two renders do not share a word by chance.
const minStableWord = 4

// word takes in the alphabet of base64, so that encoded bytes are one word.
var word = regexp.MustCompile(`[\w+/=.]+`)

func wordsOf(text string) []string {
	return word.FindAllString(joinPEM(text), -1)
}

// decoded returns texts out of base64, as in a Secret, or nil if one is not text in base64.
func decoded(texts ...string) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		raw, err := base64.StdEncoding.DecodeString(text)
		plain[i] = string(raw)
		if err != nil || !utf8.Valid(raw) {
			return nil
		}
	}
	return plain
}

// pemBlock counts as one line, since two random certificates share lines by chance.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN .*?-----END `)

func joinPEM(text string) string {
	return pemBlock.ReplaceAllStringFunc(text, func(block string) string { return strings.Join(strings.Fields(block), "") })
}

func lines(text string) []any {
	var found []any
	for line := range strings.Lines(joinPEM(text)) {
		found = append(found, line)
	}
	return found
}
