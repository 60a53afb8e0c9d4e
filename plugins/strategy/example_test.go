package strategy_test

import (
	"fmt"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// keepData reverts any change to an object's data, and minds nothing else.
type keepData struct{}

func (keepData) Describe(options strategy.Options) (strategy.Description, error) {
	return strategy.Description{Summary: "Reverts changes to data"}, options.Decode(&struct{}{})
}

func (keepData) Check(request strategy.Request) (strategy.Answer, error) {
	if strategy.Equal(request.Desired["data"], request.Live["data"]) {
		return strategy.Answer{Verdict: strategy.InSync}, nil
	}
	request.Live["data"] = request.Desired["data"]
	return strategy.Answer{Verdict: strategy.Drifted, Object: request.Live}, nil
}

// This is the whole of a strategy program. It runs only when the operator starts it.
func ExampleServe() {
	strategy.Serve(keepData{})
}

func ExampleOptions_Decode() {
	options := struct {
		Allow []string `json:"allow"`
		Limit int      `json:"limit"`
	}{Limit: 3}

	fmt.Println(strategy.Options{"allow": []any{"--v"}}.Decode(&options), options)
	fmt.Println(strategy.Options{"alow": []any{"--v"}}.Decode(&options))
	fmt.Println(strategy.Options{"allow": "--v"}.Decode(&options))
	// Output:
	// <nil> {[--v] 3}
	// unknown option "alow"; the options are allow, limit
	// option "allow": got string, want a list
}

func ExampleEqual() {
	fmt.Println(strategy.Equal(strategy.Object{"replicas": int64(2), "paused": nil}, strategy.Object{"replicas": 2.0}))
	fmt.Println(strategy.Equal(strategy.Object{"selector": strategy.Object{}}, strategy.Object{}))
	// Output:
	// true
	// false
}

func ExampleChangedPaths() {
	pod := func(image, arg string) strategy.Object {
		return strategy.Object{"containers": []any{strategy.Object{"name": "web", "image": image, "args": []any{arg}}}}
	}
	for _, path := range strategy.ChangedPaths(pod("shop:1", "--a"), pod("shop:2", "--b")) {
		fmt.Println(path)
	}
	// Output:
	// /containers/[name=web]/args
	// /containers/[name=web]/image
}

// The hash is that of the line {"a":"<é>","b":[1,2.5,null]}, with its newline.
func ExampleHash() {
	fmt.Println(strategy.Hash([]byte("key"), strategy.Object{"b": []any{int64(1), 2.5, nil}, "a": "<é>", "c": nil}))
	// Output: 2348b8f6297d205aa5482f43e9830cf7f7e8387f41adc33b3e49c5e0ebdda6bd <nil>
}

func ExampleEscapeKey() {
	fmt.Println("/metadata/labels/" + strategy.EscapeKey("app.kubernetes.io/name"))
	// Output: /metadata/labels/app.kubernetes.io~1name
}

func ExampleSchema_Pair() {
	ports := &strategy.Schema{
		Keys: []string{"port", "protocol"},
		Elem: &strategy.Schema{Fields: map[string]*strategy.Schema{"protocol": {Default: "TCP"}}},
	}
	desired := []any{strategy.Object{"port": int64(53)}, strategy.Object{"port": int64(80)}}
	live := []any{strategy.Object{"port": int64(53), "protocol": "UDP"}, strategy.Object{"port": int64(53), "protocol": "TCP"}}
	fmt.Println(ports.Pair(desired, live))
	// Output: [1 -1]
}

func ExampleSchema_Interleave() {
	set := &strategy.Schema{Set: true}
	keep := func(item any) bool { return item == "injected" }
	fmt.Println(set.Interleave([]any{"a", "b", "c"}, []any{"a", "injected", "added", "c"}, keep))
	// Output: [a injected b c]
}
