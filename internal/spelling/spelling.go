// Package spelling matches the words that users type against those that are known, and suggests what a slip may have meant.
package spelling

import (
	"fmt"
	"strings"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Fold makes specHash, Spec_Hash and spec-hash the same.
func Fold(word string) string {
	return strings.ToLower(separators.Replace(word))
}

// Nearest returns the choice that a word is most likely a misspelling of, or "".
func Nearest(word string, choices []string) string {
	const longestWord = 256
	word = Fold(word)
	if word == "" || len(word) > longestWord {
		return ""
	}
	best, least := "", longestWord
	for _, choice := range choices {
		folded := Fold(choice)
		edits := distance(word, folded)
		related := min(len(word), len(folded)) >= 3 && (strings.Contains(word, folded) || strings.Contains(folded, word))
		if (related || edits <= max(1, (len(folded)+1)/3)) && edits < least {
			best, least = choice, edits
		}
	}
	return best
}

// IsSlip reports whether a word is another but for its letter case, a plural's ending, or a letter or two.
// Unlike [Nearest], it does not count a longer word that has the other in it.
func IsSlip(word, meant string) bool {
	const shortWord = 4
	word, meant = Fold(word), Fold(meant)
	isPlural := word == meant+"es" || word == strings.TrimSuffix(meant, "y")+"ies"
	allowed := 2
	if len(meant) <= shortWord {
		allowed = 1
	}
	return isPlural || len(word) <= len(meant)+allowed && distance(word, meant) <= allowed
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

// Suggest ends a message about a word that is not one of the choices.
func Suggest(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use " + Either(choices)
}

// Either lists two or more choices, with "or" before the last.
func Either(choices []string) string {
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// Choose returns the index of the choice that a word spells.
func Choose(what, word string, choices []string) (int, error) {
	word = strings.TrimSpace(word)
	for i, choice := range choices {
		if Fold(choice) == Fold(word) {
			return i, nil
		}
	}
	if nearest := Nearest(word, choices); nearest != "" {
		return 0, fmt.Errorf("unknown %s %q; did you mean %q? It can be %s", what, word, nearest, Either(choices))
	}
	return 0, fmt.Errorf("unknown %s %q; use %s", what, word, Either(choices))
}
