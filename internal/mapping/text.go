package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skeg-operator/skeg/internal/expression"
)

// Text is a string of a mapping: literal parts, with expressions between them.
type Text struct {
	// literals has one more item than expressions.
	literals    []string
	expressions []*expression.Expression
}

const (
	opening        = "${"
	escapedOpening = "$${"
)

var scope = expression.NewScope(expression.Variables{specVariable: expression.Any, metadataVariable: expression.Any})

// ParseText compiles the expressions in a string.
func ParseText(text string) (Text, error) {
	var t Text
	var literal strings.Builder
	for text != "" {
		switch {
		case strings.HasPrefix(text, escapedOpening):
			literal.WriteString(opening)
			text = text[len(escapedOpening):]
		case strings.HasPrefix(text, opening):
			source, rest, isClosed := cutExpression(text[len(opening):])
			if !isClosed {
				return t, fmt.Errorf("%.40q has no closing brace; write $${ for a plain ${", text)
			}
			compiled, err := scope.Compile(source, expression.Any)
			if err != nil {
				return t, fmt.Errorf("${%s} is not a valid expression: %w", source, err)
			}
			t.literals = append(t.literals, literal.String())
			t.expressions = append(t.expressions, compiled)
			literal.Reset()
			text = rest
		default:
			literal.WriteByte(text[0])
			text = text[1:]
		}
	}
	t.literals = append(t.literals, literal.String())
	return t, nil
}

// token matches a brace, or one of CEL's strings, in which a brace counts for nothing.
var token = regexp.MustCompile(`(?s)[{}]|\b[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')|"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)

// cutExpression cuts a text at the brace that closes an expression.
func cutExpression(text string) (source, rest string, isClosed bool) {
	depth := 0
	for _, at := range token.FindAllStringIndex(text, -1) {
		switch text[at[0]] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return text[:at[0]], text[at[1]:], true
			}
			depth--
		}
	}
	return "", "", false
}

// Expressions returns those in the text, in order.
func (t Text) Expressions() []*expression.Expression {
	return t.expressions
}

// evaluate gives a text that is one expression that one's type. Otherwise it joins the results, and never expands them again.
func (t Text) evaluate(variables map[string]map[string]any) (any, error) {
	isOneExpression := slices.Equal(t.literals, []string{"", ""})
	joined := t.literals[0]
	for i, e := range t.expressions {
		result, err := e.Value(variables)
		if err == nil && isOneExpression {
			return result, nil
		}
		var part string
		if err == nil {
			part, err = asText(result)
		}
		if err != nil {
			return nil, fmt.Errorf("${%s}: %w", e, err)
		}
		joined += part + t.literals[i+1]
	}
	return joined, nil
}

func asText(result any) (string, error) {
	switch result := result.(type) {
	case nil:
		return "", expression.ErrAbsent
	case float64:
		return strconv.FormatFloat(result, 'f', -1, 64), nil
	case map[string]any, []any:
		return "", errors.New("a map or a list cannot be part of a text")
	}
	return fmt.Sprint(result), nil
}
