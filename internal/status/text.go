package status

import (
	"fmt"
	"slices"
	"strings"
)

// Bounds on the size of a message.
const (
	maxListed = 5
	// MaxCause is for the text of one error.
	MaxCause = 2048
)

// Clip cuts text to a number of bytes. Mask first: half a secret is not recognised.
func Clip(text string, limit int) string {
	const ellipsis = "..."
	if len(text) > limit {
		text = text[:limit-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}

// Sentence puts an error's text on one line, of at most limit bytes.
func Sentence(text string, limit int) string {
	text = strings.ReplaceAll(text, "1 error occurred:\n\t* ", "")
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(strings.TrimSpace(line), "* ")
		if i < len(lines)-1 && !strings.HasSuffix(lines[i], ":") {
			lines[i] += ";"
		}
	}
	text = strings.Join(lines, " ")
	if len(text) <= limit {
		return text
	}
	// The server quotes the object first and says what is wrong with it last.
	return Clip(text, limit/2) + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}

// cause returns the masked text of an error, or "" if there is none.
func (s *Editor) cause(err error) string {
	if err == nil {
		return ""
	}
	return Sentence(s.masks.Text(err.Error()), MaxCause)
}

// listed joins the first few texts, and counts the rest.
func listed(texts []string, separator string) string {
	if len(texts) > maxListed {
		texts = append(slices.Clone(texts[:maxListed]), fmt.Sprintf("and %d more", len(texts)-maxListed))
	}
	return strings.Join(texts, separator)
}
