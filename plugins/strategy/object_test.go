package strategy_test

import (
	"encoding/json"
	"flag"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/internal/protocol"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// TestMain fixes the seed, unless -rapid.seed gives another. Importing test/property
// for that would put the operator's dependencies in every strategy's go.sum.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// The generators draw from few values, so that two draws often agree in part.
var (
	keys    = rapid.SampledFrom([]string{"a", "b", "name", "a/b", "~1"})
	scalars = rapid.SampledFrom([]any{nil, true, false, "", "x", "1", int64(0), int64(1), 1.0, 0.5, int64(math.MaxInt64), int64(math.MaxInt64 - 1)})
)

func values(depth int) *rapid.Generator[any] {
	if depth == 0 {
		return scalars
	}
	return rapid.OneOf(scalars, objects(depth-1).AsAny(), rapid.Custom(func(t *rapid.T) any {
		return append([]any{}, rapid.SliceOfN(values(depth-1), 0, 3).Draw(t, "list")...)
	}))
}

func objects(depth int) *rapid.Generator[strategy.Object] {
	return rapid.MapOfN(keys, values(depth), 0, 3)
}

// nearby returns a copy of a value with a few parts replaced, dropped or added.
func nearby(t *rapid.T, value any) any {
	if rapid.IntRange(0, 9).Draw(t, "replace") == 9 {
		return values(1).Draw(t, "replacement")
	}
	switch value := strategy.Clone(value).(type) {
	case map[string]any:
		key := keys.Draw(t, "key")
		value[key] = nearby(t, value[key])
		return value
	case []any:
		for i := range value {
			value[i] = nearby(t, value[i])
		}
		return value
	}
	return value
}

func hash(t rapid.TB, key string, value any) string {
	sum, err := strategy.Hash([]byte(key), value)
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

func TestEqualHashAndChangedPathsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := strategy.Object{"spec": objects(2).Draw(t, "a")}
		b := strategy.Object{"spec": nearby(t, a["spec"])}
		equal, paths := strategy.Equal(a, b), strategy.ChangedPaths(a, b)
		if equal != strategy.Equal(b, a) || equal != (hash(t, "k", a) == hash(t, "k", b)) || equal != (len(paths) == 0) {
			t.Fatalf("%v and %v: Equal is %v, and the paths are %q", a, b, equal, paths)
		}
		if !slices.IsSorted(paths) || !slices.Equal(paths, strategy.ChangedPaths(b, a)) {
			t.Fatalf("the paths %q are unsorted, or differ the other way round", paths)
		}
		for _, path := range paths {
			if strategy.Equal(at(a, path), at(b, path)) {
				t.Fatalf("%v and %v do not differ at %s", a, b, path)
			}
		}
	})
}

// at follows a path, with no help from the package.
func at(value any, path string) any {
	for _, step := range strings.Split(path, "/")[1:] {
		step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		items, _ := value.([]any)
		fields, _ := value.(map[string]any)
		value = fields[step]
		for _, item := range items {
			if name, _ := at(item, "/name").(string); step == "[name="+name+"]" {
				value = item
			}
		}
	}
	return value
}

func TestAHashSurvivesTheWireAndDependsOnItsKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := objects(2).Draw(t, "object")
		data, err := protocol.Encode(object)
		if err != nil {
			t.Fatal(err)
		}
		received, err := protocol.Decode(data)
		if err != nil || !strategy.Equal(received, object) {
			t.Fatalf("%s was received as %v, %v", data, received, err)
		}
		if sum := hash(t, "k", object); sum != hash(t, "k", received) || sum == hash(t, "other", object) {
			t.Fatalf("the hash of %s is wrong", data)
		}
		if after, _ := protocol.Encode(object); string(after) != string(data) {
			t.Fatalf("hashing changed %s to %s", data, after)
		}
	})
}

func TestACloneSharesNothing(t *testing.T) {
	var scribble func(any)
	scribble = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, field := range value {
				scribble(field)
			}
			value["scribble"] = true
		case []any:
			for i, item := range value {
				scribble(item)
				value[i] = "scribble"
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		object := objects(2).Draw(t, "object")
		clone := strategy.Clone(object)
		if !reflect.DeepEqual(clone, object) {
			t.Fatalf("got %v", clone)
		}
		scribble(clone)
		if text, _ := json.Marshal(object); strings.Contains(string(text), "scribble") {
			t.Fatalf("the original became %s", text)
		}
	})
}

var words = rapid.SliceOf(rapid.SampledFrom([]any{"a", "b", "c", "d"}))

func TestPairMatchesAsManyItemsAsItCanOnceEach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := words.Draw(t, "from"), words.Draw(t, "to")
		pairs := (&strategy.Schema{Set: true}).Pair(from, to)
		free := slices.Clone(to)
		for i, j := range pairs {
			if want := slices.Index(free, from[i]); j != want {
				t.Fatalf("item %d is paired with %d, want %d", i, j, want)
			} else if j >= 0 {
				free[j] = nil
			}
		}
	})
}

func TestInterleaveKeepsTheDeclaredOrderAndWhatIsAccepted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		declared := words.Draw(t, "declared")
		live := rapid.SliceOf(rapid.SampledFrom([]any{"a", "b", "c", "kept", "dropped"})).Draw(t, "live")
		isKept := func(item any) bool { return item == "kept" }
		merged := (&strategy.Schema{Set: true}).Interleave(declared, live, isKept)
		kept := len(live) - len(slices.DeleteFunc(slices.Clone(live), isKept))
		if len(merged) != len(declared)+kept || !slices.Equal(slices.DeleteFunc(slices.Clone(merged), isKept), declared) {
			t.Fatalf("got %v", merged)
		}
	})
}
