package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file.
const (
	// MaxFileBytes is what a ConfigMap holds. Parsed, a dense file takes a hundred times its size.
	MaxFileBytes = 1 << 20
	MaxDepth     = 64
	// MaxExpandedNodes and MaxExpandedBytes count keys and values once for each use of an alias.
	MaxExpandedNodes = 500_000
	MaxExpandedBytes = 16 << 20
)

// Documents returns the root of each YAML document. It reports false if the file
// is not YAML or is over a limit, in which case no node is safe to walk.
func (r *Reader) Documents(content []byte) ([]*yaml.Node, bool) {
	text, err := decode(content)
	if err != nil {
		r.syntaxError(text, err)
		return nil, false
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var roots []*yaml.Node
	expansion := expansion{reader: r, open: map[*yaml.Node]bool{}}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, true
		}
		if err != nil {
			r.syntaxError(text, err)
			return nil, false
		}
		for _, root := range document.Content {
			if !expansion.within(root, root, 1) {
				return nil, false
			}
			roots = append(roots, root)
		}
	}
}

var lineEnds = strings.NewReplacer("\r\n\uFEFF", "\n", "\n\uFEFF", "\n", "\r\n", "\n", "\r", "\n")

// decode returns text with Unix line ends. The content is UTF-8, unless a byte order mark says that it is UTF-16.
func decode(content []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return lineEnds.Replace(string(text)), err
}

// expansion walks documents as their aliases expand, and stops at the first limit.
type expansion struct {
	reader       *Reader
	nodes, bytes int
	open         map[*yaml.Node]bool
}

// within blames the outermost alias for what it expands to.
func (e *expansion) within(node, blame *yaml.Node, depth int) bool {
	e.nodes++
	e.bytes += len(node.Value)
	switch {
	case e.open[node]:
		e.reader.Fail(blame, "the alias *%s is inside its own anchor", node.Anchor)
	case depth > MaxDepth:
		e.reader.Fail(blame, "the nesting is deeper than the limit of %d levels", MaxDepth)
	case e.nodes > MaxExpandedNodes:
		e.reader.Fail(blame, "with its aliases expanded, the file has more keys and values than the limit of %d", MaxExpandedNodes)
	case e.bytes > MaxExpandedBytes:
		e.reader.Fail(blame, "with its aliases expanded, the file is larger than the limit of %d MiB", MaxExpandedBytes>>20)
	case node.Kind == yaml.AliasNode:
		return e.within(node.Alias, blame, depth)
	default:
		return e.children(node, blame, depth)
	}
	return false
}

func (e *expansion) children(node, blame *yaml.Node, depth int) bool {
	if node.Anchor != "" {
		e.open[node] = true
		defer delete(e.open, node)
	}
	for _, child := range node.Content {
		culprit := child
		if blame.Kind == yaml.AliasNode {
			culprit = blame
		}
		if !e.within(child, culprit, depth+1) {
			return false
		}
	}
	return true
}

var parserMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// slips are the usual causes of a syntax error, which the parser's own message
// does not name. The first group of each pattern is where the slip is.
var slips = []struct {
	symptom *regexp.Regexp
	line    *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`tab|cannot start any token`), regexp.MustCompile(`^[ -]*(\t)`), "a tab is used for indentation; YAML allows only spaces there"},
	{regexp.MustCompile(``), regexp.MustCompile(`^[ -]*(?:\w+:)?(\x{A0})`), "a no-break space, as web pages have, stands where YAML needs a plain one"},
	{regexp.MustCompile(`cannot start any token`), regexp.MustCompile("^ *(```)"), "a Markdown fence is not YAML; remove the lines of backticks"},
	{regexp.MustCompile(`unknown anchor '-|alphabetic or numeric`), regexp.MustCompile(`^[^#]*: +(\*(?:[^\w]|$))`), `YAML reads a leading * as an alias; put the pattern in quotes, as in "*-web"`},
	{regexp.MustCompile(`expected ',' or '}'`), regexp.MustCompile(`\{.*path: +[^"'\s]*(\[)`), "inside { }, a path with [ ] must be in quotes"},
	{regexp.MustCompile(`UTF-8|Unicode|control characters`), regexp.MustCompile(`([\x00\x{FFFD}])`), "this text is in an unknown encoding; save the file as UTF-8"},
	{regexp.MustCompile(`control characters`), regexp.MustCompile(`([\x00-\x08\x0B-\x1F\x7F])`), "a control character is not allowed in YAML; is this a text file?"},
}

var unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)

func (r *Reader) syntaxError(text string, err error) {
	reported, message := 1, err.Error()
	if parts := parserMessage.FindStringSubmatch(message); parts != nil {
		number, _ := strconv.Atoi(parts[1])
		reported, message = max(number, 1), parts[2]
	}
	if strings.Contains(message, "exceeded max depth") {
		r.Fail(&yaml.Node{Line: reported, Column: 1}, "the nesting is deeper than the limit of %d levels", MaxDepth)
		return
	}
	lines := strings.Split(text, "\n")
	reported = min(reported, len(lines))
	// The parser names the line on which the enclosing block starts, or the one after a slip.
	find := func(pattern *regexp.Regexp) *yaml.Node {
		for i := max(reported-2, 0); i < len(lines); i++ {
			if at := pattern.FindStringSubmatchIndex(lines[i]); at != nil {
				return &yaml.Node{Line: i + 1, Column: utf8.RuneCountInString(lines[i][:at[2]]) + 1}
			}
		}
		return nil
	}
	for _, slip := range slips {
		if at := find(slip.line); at != nil && slip.symptom.MatchString(message) {
			r.Fail(at, "%s", slip.cause)
			return
		}
	}
	if anchor := unknownAnchor.FindStringSubmatch(message); anchor != nil {
		if at := find(regexp.MustCompile(`^[^#]*(\*` + regexp.QuoteMeta(anchor[1]) + `)`)); at != nil {
			r.Fail(at, "no anchor &%s comes before this alias; if it is a pattern, put it in quotes", anchor[1])
			return
		}
	}
	indent := len(lines[reported-1]) - len(strings.TrimLeft(lines[reported-1], " "))
	r.Fail(&yaml.Node{Line: reported, Column: indent + 1}, "not valid YAML, here or just below: %s", message)
}

// ReadFile returns the content of a file that is within [MaxFileBytes]. What names the kind of file, for errors.
func ReadFile(what, path string) ([]byte, error) {
	var content []byte
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		content, err = io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the %s file: %w", what, failure.Err)
	}
	if len(content) > MaxFileBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	return content, err
}
