package jsonvalue

import (
	"errors"
	"io"
)

// ErrTooManyValues is the error of a reader from [LimitValues].
var ErrTooManyValues = errors.New("the JSON has too many values")

// LimitValues returns a reader of JSON that fails after about so many values. Decoded, a value that
// takes three bytes of text can take a hundred times that, so a limit on the bytes would not do.
func LimitValues(text io.Reader, values int) io.Reader {
	return &valueLimiter{text: text, left: values}
}

type valueLimiter struct {
	text              io.Reader
	left              int
	inString, escaped bool
}

func (l *valueLimiter) Read(buffer []byte) (int, error) {
	n, err := l.text.Read(buffer)
	for _, c := range buffer[:n] {
		switch {
		case l.escaped:
			l.escaped = false
		case c == '"':
			l.inString = !l.inString
		case l.inString:
			l.escaped = c == '\\'
		case c == ',', c == '[', c == '{':
			l.left--
		}
	}
	if l.left < 0 {
		return 0, ErrTooManyValues
	}
	return n, err
}
