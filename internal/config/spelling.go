package config

import (
	"fmt"
	"regexp"
	"strings"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// fold makes specHash, Spec_Hash and spec-hash the same.
func fold(word string) string {
	return strings.ToLower(separators.Replace(word))
}

// Nearest returns the choice that a word is most likely a misspelling of, or "".
func Nearest(word string, choices []string) string {
	const longestWord = 256
	word = fold(word)
	if word == "" || len(word) > longestWord {
		return ""
	}
	best, least := "", longestWord
	for _, choice := range choices {
		folded := fold(choice)
		edits := distance(word, folded)
		related := min(len(word), len(folded)) >= 3 && (strings.Contains(word, folded) || strings.Contains(folded, word))
		if (related || edits <= max(1, (len(folded)+1)/3)) && edits < least {
			best, least = choice, edits
		}
	}
	return best
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

// suggest ends a message about a word that is not one of the choices.
func suggest(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use " + either(choices)
}

func either(choices []string) string {
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// choose returns the index of the choice that a word spells.
func choose(what, word string, choices []string) (int, error) {
	word = strings.TrimSpace(word)
	for i, choice := range choices {
		if fold(choice) == fold(word) {
			return i, nil
		}
	}
	if nearest := Nearest(word, choices); nearest != "" {
		return 0, fmt.Errorf("unknown %s %q; did you mean %q? It can be %s", what, word, nearest, either(choices))
	}
	return 0, fmt.Errorf("unknown %s %q; use %s", what, word, either(choices))
}

// DefaultStrategy is the strategy of an object for which nothing names one.
const DefaultStrategy = "semantic"

// BuiltInStrategies returns the names of the strategies that ship with Skeg and judge by themselves, which allow does not.
func BuiltInStrategies() []string {
	return []string{DefaultStrategy, "spec-hash", "dry-run-hash"}
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[_ ]+`)

// StrategyName returns a strategy's name as its executable has it: lower case, with hyphens.
func StrategyName(written string) string {
	written = strings.TrimSpace(written)
	folded := fold(written)
	for _, name := range BuiltInStrategies() {
		if fold(name) == folded {
			return name
		}
	}
	return strings.ToLower(wordBreak.ReplaceAllString(written, "$1-$2"))
}
