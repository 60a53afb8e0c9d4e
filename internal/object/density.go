package object

import (
	"fmt"
	"regexp"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
)

// Parsing YAML takes some 600 bytes for each value, which may have only two in the text. No parser
// at hand stops at a limit, so this file bounds the values before the parser sees them.

var (
	// blockScalarHeader matches a line such as "  - key: |-". Its group is all before the key.
	blockScalarHeader = regexp.MustCompile(`^([ -]*)[\w./][\w./-]*: +[|>][-+]? *$`)
	// quotedValue matches a line whose key has a value in quotes. Its group is all before that value.
	quotedValue = regexp.MustCompile(`^([^"'#]*: +|(?:[ -]*"[\w./-]+": +))(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*') *$`)
	// quotedWords matches quoted text that is too plain to hide the start of any other.
	quotedWords = regexp.MustCompile(`(^|[\s\[{,:])(?:"[\w./=@*+-]*"|'[\w./=@*+-]*')`)
)

// MostValues returns a number of values that some YAML does not exceed by much, aliases aside.
// It passes over the content of a long text only where it is certain that this is text.
func MostValues(yaml string) int {
	count := 0
	// mayBeInQuotes is set from the first line that may leave a quote open.
	mayBeInQuotes := false
	// blockIndent is the indentation of the key whose block scalar is being read, or -1.
	blockIndent := -1
	for _, line := range strings.FieldsFunc(yaml, isLineBreak) {
		content := strings.TrimLeft(line, " ")
		if content == "" || blockIndent >= 0 && len(line)-len(content) > blockIndent {
			continue
		}
		blockIndent = -1
		switch {
		case line == "---":
			mayBeInQuotes = false
		case mayBeInQuotes:
		case content[0] == '#':
			continue
		case strings.ContainsAny(line, `"'`):
			if parts := quotedValue.FindStringSubmatch(line); parts != nil {
				line = parts[1]
			} else {
				mayBeInQuotes = strings.ContainsAny(quotedWords.ReplaceAllString(line, "$1"), `"'`)
			}
		case strings.ContainsAny(line, "|>"):
			if parts := blockScalarHeader.FindStringSubmatch(line); parts != nil {
				blockIndent = len(parts[1])
			}
		}
		count += marksIn(line)
	}
	return count
}

func isLineBreak(c rune) bool {
	return c == '\n' || c == '\r' || c == '\u0085' || c == '\u2028' || c == '\u2029'
}

// marksIn counts the characters of a line that can bring a value.
func marksIn(line string) int {
	count := 0
	for _, mark := range []string{",", ":", "[", "{", "?", "- ", "-\t"} {
		count += strings.Count(line, mark)
	}
	if strings.HasSuffix(line, "-") {
		count++
	}
	return count
}

// maxDocumentValues bounds what one document takes to parse. The largest object that etcd stores has far fewer.
const maxDocumentValues = 200_000

// maxDocumentBytes bounds the text of one document, with its aliases expanded.
const maxDocumentBytes = 16 << 20

var (
	anchor = regexp.MustCompile(`(^|[\s\[{,:])&[\w-]`)
	alias  = regexp.MustCompile(`(^|[\s\[{,:])\*[\w-]`)
)

// checkDensity refuses a document that would take too much memory to parse.
func checkDensity(document string) error {
	size := expanded{}
	if len(document) > maxDocumentValues {
		size.values = MostValues(document)
	}
	mayHaveAliases := strings.Contains(document, "&") && anchor.MatchString(document) && alias.MatchString(document)
	if size.values <= maxDocumentValues && mayHaveAliases {
		var root goyaml.Node
		if err := goyaml.Unmarshal([]byte(document), &root); err != nil {
			return err
		}
		size = expanded{}
		size.add(&root)
	}
	if size.isTooLarge() {
		return fmt.Errorf("it is too large: the limits are %d values and %d MiB in one document", maxDocumentValues, maxDocumentBytes>>20)
	}
	return nil
}

// expanded is the size of a document, with its aliases expanded.
type expanded struct{ values, bytes int }

func (e *expanded) isTooLarge() bool {
	return e.values > maxDocumentValues || e.bytes > maxDocumentBytes
}

// add stops once the size is too large, so it also ends for an alias that is inside its own anchor.
func (e *expanded) add(node *goyaml.Node) {
	if node == nil || e.isTooLarge() {
		return
	}
	e.values++
	e.bytes += len(node.Value)
	e.add(node.Alias)
	for _, child := range node.Content {
		e.add(child)
	}
}
