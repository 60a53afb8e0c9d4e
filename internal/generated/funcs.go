package generated

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

var sprigFuncs = sync.OnceValue(sprig.TxtFuncMap)

// original returns sprig's function of a name.
func original[Func any](name string) Func {
	return sprigFuncs()[name].(Func)
}

// Funcs returns the template functions that take the place of sprig's.
func (r *Recorder) Funcs() template.FuncMap {
	funcs := template.FuncMap{
		"randBytes":  r.randBytes,
		"randInt":    r.randInt,
		"uuidv4":     r.uuidv4,
		"shuffle":    r.shuffle,
		"trunc":      r.trunc,
		"substr":     r.substr,
		"replace":    r.replace,
		"adler32sum": r.adler32sum,
		"keys":       r.keys,
		"values":     r.values,
	}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric"} {
		random := original[func(int) string](name)
		funcs[name] = func(count int) string {
			return r.draw(fmt.Sprint(name, " ", count), func() string { return random(count) })
		}
	}
	for _, name := range []string{"lower", "upper", "nospace", "b32enc", "b64enc"} {
		conversion := original[func(string) string](name)
		funcs[name] = func(text string) string {
			return r.convert(text, conversion(text))
		}
	}
	for _, name := range []string{"sha1sum", "sha256sum", "sha512sum"} {
		sum := original[func(string) string](name)
		funcs[name] = func(text string) string {
			r.noteHashed(text)
			return r.convert(text, sum(text))
		}
	}
	return funcs
}

func (r *Recorder) randBytes(count int) (string, error) {
	var err error
	value := r.draw(fmt.Sprint("randBytes ", count), func() (drawn string) {
		drawn, err = original[func(int) (string, error)]("randBytes")(count)
		return drawn
	})
	return value, err
}

// randInt returns an int, unless the value in use is no longer one. Someone may have set it to a word, or to 0042.
func (r *Recorder) randInt(low, high int) any {
	value := r.draw(fmt.Sprint("randInt ", low, high), func() string {
		return strconv.Itoa(original[func(int, int) int]("randInt")(low, high))
	})
	if number, err := strconv.Atoi(value); err == nil && strconv.Itoa(number) == value {
		return number
	}
	return value
}

func (r *Recorder) uuidv4() string {
	return r.draw("uuidv4", original[func() string]("uuidv4"))
}

// shuffle leaves its text out of the call, since a swap may change that.
func (r *Recorder) shuffle(text string) string {
	return r.draw("shuffle", func() string { return original[func(string) string]("shuffle")(text) })
}

func (r *Recorder) trunc(count int, text string) string {
	return r.convert(text, original[func(int, string) string]("trunc")(count, text))
}

func (r *Recorder) substr(start, end int, text string) string {
	return r.convert(text, original[func(int, int, string) string]("substr")(start, end, text))
}

func (r *Recorder) replace(from, to, text string) string {
	return r.convert(text, original[func(string, string, string) string]("replace")(from, to, text))
}

// adler32sum is no conversion, since different values too often have the same sum.
func (r *Recorder) adler32sum(text string) string {
	r.noteHashed(text)
	return original[func(string) string]("adler32sum")(text)
}

// keys has a random order, as sprig's has, but a replay repeats it.
// Otherwise a loop over users would hand each the draw of another.
func (r *Recorder) keys(dicts ...map[string]any) []string {
	order := rand.New(rand.NewPCG(r.draws.Seed, 0))
	all := []string{}
	for _, dict := range dicts {
		keys := slices.Sorted(maps.Keys(dict))
		order.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		all = append(all, keys...)
	}
	return all
}

func (r *Recorder) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range r.keys(dict) {
		values = append(values, dict[key])
	}
	return values
}
