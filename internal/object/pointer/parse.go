package pointer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Limits on one path.
const (
	MaxLength = 2048
	MaxSteps  = 64
)

var (
	escaper   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper = strings.NewReplacer("~0", "~", "~1", "/")
	badEscape = regexp.MustCompile(`~([^01]|$)`)
	// joinedItem is a list's name and its item in one step, as JSONPath has them.
	joinedItem = regexp.MustCompile(`^[^\[]+\[(\d*\]$|\*\]$|[^\]]*=)`)
)

// Parse reads a path. Where the text is a path in another notation, or could never
// name a field, the error gives the right form.
func Parse(text string) (Pattern, error) {
	text = strings.TrimSpace(text)
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the path is %d bytes long; the limit is %d", len(text), MaxLength)
	}
	pattern, err := parse(text)
	if err == nil {
		return pattern, nil
	}
	if meant, again := parse(respell(text)); again == nil {
		return nil, fmt.Errorf("path %q: %w; write %s", text, err, meant)
	}
	return nil, fmt.Errorf("path %q: %w", text, err)
}

// MustParse is [Parse] for a path that is known to be valid. It panics on an error.
func MustParse(text string) Pattern {
	pattern, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return pattern
}

// EscapeKey writes a map key as one step of a path.
func EscapeKey(key string) string {
	return escaper.Replace(key)
}

// String returns the path in the form that [Parse] reads.
func (p Pattern) String() string {
	var text strings.Builder
	for _, segment := range p {
		text.WriteByte('/')
		switch {
		case segment.Any:
			text.WriteByte('*')
		case segment.Key != "":
			text.WriteString("[" + escaper.Replace(segment.Key) + "=" + escaper.Replace(segment.Value) + "]")
		default:
			text.WriteString(escaper.Replace(segment.Name))
		}
	}
	return text.String()
}

func parse(text string) (Pattern, error) {
	if text == "" || text == "/" {
		return nil, errors.New("it names no field (mode: disabled leaves a whole object alone)")
	}
	if text[0] != '/' {
		if strings.Contains(text, ".") && !strings.Contains(text, "/") {
			return nil, errDots
		}
		return nil, errors.New("a path is a JSON pointer, which starts with a slash")
	}
	var pattern Pattern
	for text != "" {
		if len(pattern) == MaxSteps {
			return nil, fmt.Errorf("it has more steps than the limit of %d", MaxSteps)
		}
		var step string
		step, text = cutStep(text[1:])
		segment, err := parseStep(step)
		if err != nil {
			return nil, err
		}
		pattern = append(pattern, segment)
	}
	return pattern, pattern.reachable()
}

var errDots = errors.New("a path is a JSON pointer, whose steps are separated by slashes, not dots")

// cutStep splits at the next slash that is not inside [key=value].
func cutStep(text string) (step, rest string) {
	end := strings.IndexByte(text, '/')
	if strings.HasPrefix(text, "[") {
		end = strings.Index(text, "]/")
		if end >= 0 {
			end++
		}
	}
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end:]
}

func parseStep(step string) (Segment, error) {
	switch {
	case step == "":
		return Segment{}, errors.New("it has an empty step")
	case step == "*":
		return Segment{Any: true}, nil
	case step == "**":
		return Segment{}, errors.New("there is no **: * is one step, and a path covers all that is below it")
	case badEscape.MatchString(step):
		return Segment{}, errors.New("in a key, ~ is written ~0 and / is written ~1")
	case joinedItem.MatchString(step):
		return Segment{}, errors.New("a list's item is a step of its own")
	case step[0] != '[':
		return Segment{Name: unescaper.Replace(step)}, nil
	}
	inner, closed := strings.CutSuffix(step[1:], "]")
	key, value, paired := strings.Cut(inner, "=")
	if !closed || !paired || key == "" || strings.ContainsAny(key, ` ?@!"'`) || strings.Trim(value, ` ="'`) != value {
		return Segment{}, errors.New("a list's item is picked by its index, by * or by [key=value], with no quotes or spaces")
	}
	return Segment{Key: unescaper.Replace(key), Value: unescaper.Replace(value)}, nil
}

// reachable refuses what parses but would silently match nothing.
func (p Pattern) reachable() error {
	if strings.Contains(p[0].Name, ".") {
		return errDots
	}
	key := p.metadataKey()
	switch {
	case key < 0:
		return nil
	case key < len(p)-1:
		return errors.New("a slash in the name of a label or annotation is written ~1")
	case strings.Contains(p[key].Name, "*"):
		return errors.New("* stands for a whole step, never for part of a name")
	}
	return nil
}

// metadataKey returns the index of the step that names a label or annotation, or -1.
func (p Pattern) metadataKey() int {
	for i := 2; i < len(p); i++ {
		if p[i-2].Name == "metadata" && (p[i-1].Name == "labels" || p[i-1].Name == "annotations") {
			return i
		}
	}
	return -1
}
