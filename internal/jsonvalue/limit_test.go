package jsonvalue

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyValuesCountAgainstTheLimit(t *testing.T) {
	for text, want := range map[string]error{
		`[1,2,3]`:            nil,
		`[1,2,3,4]`:          ErrTooManyValues,
		`[[[[]]]]`:           ErrTooManyValues,
		`["a,b,c,d\",[{,,"]`: nil,
		`["\\",1,2,3]`:       ErrTooManyValues,
	} {
		if _, err := io.ReadAll(LimitValues(iotest.OneByteReader(strings.NewReader(text)), 3)); !errors.Is(err, want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
