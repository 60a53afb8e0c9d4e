// Package yamledit adds lines to YAML that people maintain, leaving their text as it is.
package yamledit

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Documents parses text and returns the root of each document that is not empty.
func Documents(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			roots = append(roots, root)
		}
	}
}

// Field returns a key of a mapping and its value, or nils.
func Field(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// Append adds items, written as a block list with no indentation, to the list at a top-level key
// of the first document that has it. With no key, the last document is the list.
func Append(text, key, items string) (string, error) {
	roots, err := Documents(text)
	if err != nil {
		return "", err
	}
	var list *yaml.Node
	for _, root := range roots {
		if key == "" {
			list = root
			continue
		}
		_, list = Field(root, key)
		if list != nil {
			if !IsBlock(root, yaml.MappingNode) {
				return "", errors.New("it is written in braces; write it as plain YAML and try again")
			}
			break
		}
	}
	lines := split(text)
	switch {
	case list == nil && key == "":
		return strings.Join(lines, "") + items, nil
	case list == nil && len(roots) <= 1 && (len(roots) == 0 || IsBlock(roots[0], yaml.MappingNode)):
		return strings.Join(lines, "") + key + ":\n" + items, nil
	case list == nil:
		return "", fmt.Errorf("there is no list of %s to add to", key)
	case IsBlock(list, yaml.SequenceNode):
		last := list.Content[len(list.Content)-1]
		dash := indentation(lines[list.Line-1])
		if !strings.HasPrefix(lines[list.Line-1][dash:], "-") { // The list starts with an anchor.
			dash = indentation(lines[last.Line-1])
		}
		return insert(lines, end(lines, last.Line, dash), dash, items), nil
	}
	// What is left is a key with no value, or a list in brackets.
	line := lines[list.Line-1]
	if list.Tag != "!!null" || list.Value != "" {
		before, after, found := strings.Cut(line, "[]")
		if list.Kind != yaml.SequenceNode || len(list.Content) > 0 || !found {
			return "", fmt.Errorf("line %d: expected a list with one dash to a line; write it so and try again", list.Line)
		}
		lines[list.Line-1] = strings.TrimRight(before, " ") + after
	}
	return insert(lines, list.Line, indentation(line), items), nil
}

// AddToMapping adds lines, written with no indentation, after the last key of a block mapping that
// was parsed from text. To add to several mappings, start with the last.
func AddToMapping(text string, mapping *yaml.Node, addition string) string {
	lines, last := split(text), mapping.Content[len(mapping.Content)-2]
	return insert(lines, fieldEnd(lines, mapping, last.Value), last.Column-1, addition)
}

// SetField replaces a key of a block mapping, and its value, by lines with no indentation. If there is no such key, it adds them.
func SetField(text string, mapping *yaml.Node, name, replacement string) string {
	key, _ := Field(mapping, name)
	if key == nil {
		return AddToMapping(text, mapping, replacement)
	}
	lines, column := split(text), key.Column-1
	// What comes before the key may be a list's dash.
	lead, added := lines[key.Line-1][:column], strings.TrimLeft(indented(replacement, column), " ")
	if added == "" {
		added = name + ":\n"
	}
	return strings.Join(slices.Replace(lines, key.Line-1, fieldEnd(lines, mapping, name), lead+added), "")
}

// IsBlock reports whether a node is of the given kind and written without brackets or braces.
func IsBlock(node *yaml.Node, kind yaml.Kind) bool {
	return node != nil && node.Kind == kind && node.Style&yaml.FlowStyle == 0
}

// end returns the number of the last line that belongs to what starts on the given line: the last
// one that is indented further than column.
func end(lines []string, line, column int) int {
	for i := line; i < len(lines); i++ {
		switch content := strings.TrimSpace(lines[i]); {
		case content != "" && indentation(lines[i]) > column, strings.HasPrefix(content, EndMarker):
			line = i + 1
		case content != "" && content[0] != '#':
			return line
		}
	}
	return line
}

func insert(lines []string, after, indent int, addition string) string {
	return strings.Join(slices.Insert(lines, after, indented(addition, indent)), "")
}

func indented(text string, indent int) string {
	var result strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			result.WriteString(strings.Repeat(" ", indent))
		}
		result.WriteString(line)
	}
	return result.String()
}

func indentation(line string) int {
	return len(line) - len(strings.TrimLeft(line, " "))
}

// split returns the lines of text, each with a line feed.
func split(text string) []string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return slices.Collect(strings.Lines(text))
}

// FieldText returns the lines of a key of a block mapping and of its value, with no indentation, or "".
func FieldText(text string, mapping *yaml.Node, name string) string {
	key, _ := Field(mapping, name)
	if key == nil {
		return ""
	}
	lines := split(text)
	column := key.Column - 1
	field := lines[key.Line-1][column:]
	for _, line := range lines[key.Line:fieldEnd(lines, mapping, name)] {
		field += line[min(column, indentation(line)):]
	}
	return field
}

// fieldEnd returns the number of the last line of a key's value.
func fieldEnd(lines []string, mapping *yaml.Node, name string) int {
	key, value := Field(mapping, name)
	at := key.Line
	// A list may be indented no further than its key.
	if IsBlock(value, yaml.SequenceNode) {
		at = value.Content[len(value.Content)-1].Line
	}
	return end(lines, at, key.Column-1)
}
