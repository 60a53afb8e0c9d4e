package strategy_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/test/property"
)

func TestDifferences(t *testing.T) {
	request := strategy.Request{
		Desired: property.Object(t, `{"pods": [{"name": "a", "n": 1}, {"name": "b", "n": 1}], "args": ["x", "y"], "map": {"k/1": 1, "gone": 1}}`),
		Live:    property.Object(t, `{"pods": [{"name": "new", "n": 1}, {"name": "b", "n": 2}, {"name": "a", "n": 1, "default": 1}], "args": ["x", "z"], "map": {"k/1": 2}}`),
		Context: &strategy.Context{Changes: []strategy.Change{
			{Path: "/pods/[name=new]", Managers: []string{"adder"}}, {Path: "/pods/[name=b]/n", Managers: []string{"editor"}},
			{Path: "/args", Managers: []string{"editor"}}, {Path: "/map/k~11", Managers: []string{"editor"}}, {Path: "/map/gone"},
		}},
	}
	for path, want := range map[string][]string{
		"/pods/*/n":        {"/pods/[name=b]/n", "editor"},
		"/pods/[name=new]": {"/pods/[name=new]", "adder"},
		"/pods":            {"/pods", "adder", "editor"},
		"/pods/*/default":  nil,
		"/args/*":          {"/args/1", "editor"},
		"/map/*":           {"/map/gone", "/map/k~11", "editor"},
	} {
		differences, err := request.Differences(path)
		var got []string
		for _, difference := range differences {
			got = slices.Concat(got, []string{difference.Path}, difference.Managers)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	if _, err := (strategy.Request{}).Differences("/a"); err == nil {
		t.Error("a request with no context gave no error")
	}
}

func TestADifferencesPathFindsJustThatDifference(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		request := strategy.Request{
			Desired: strategy.Object{"all": property.Map(2).Draw(t, "desired")}, Live: strategy.Object{"all": property.Map(2).Draw(t, "live")},
			Context: &strategy.Context{Changes: []strategy.Change{{Path: "/all"}}},
		}
		differences, err := request.Differences(rapid.SampledFrom([]string{"/all/*", "/all/*/*", "/all/*/*/a"}).Draw(t, "path"))
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range differences {
			again, err := request.Differences(d.Path)
			if err != nil || len(again) != 1 || strategy.Equal(d.Desired, d.Live) || !strategy.Equal(again[0].Live, d.Live) {
				t.Fatalf("%+v gives %+v, %v", d, again, err)
			}
		}
	})
}
