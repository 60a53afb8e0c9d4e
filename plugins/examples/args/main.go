// Skeg-strategy-args is an example drift strategy. It compares containers' flags by
// meaning: in any order, and spelled --a=b or --a b. Everything else in the object
// must be as the chart has it.
package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

func main() {
	strategy.Serve(Strategy{})
}

// Strategy is the args strategy.
type Strategy struct{}

// options is the `options` map of watches.yaml. Each entry is a flag's name, in
// which * stands for any text.
type options struct {
	// Allow lists flags that people may add.
	Allow []string `json:"allow"`
	// Forbid lists flags that must be absent, even if they are allowed or the chart sets them.
	Forbid []string `json:"forbid"`
	// Switches lists flags that never take the next argument as their value.
	Switches []string `json:"switches"`
}

func decodeOptions(given strategy.Options) (options, error) {
	var o options
	if err := given.Decode(&o); err != nil {
		return o, err
	}
	for _, pattern := range slices.Concat(o.Allow, o.Forbid, o.Switches) {
		if _, err := path.Match(pattern, ""); err != nil || strings.ContainsAny(pattern, "= ") || strings.Trim(pattern, "-") == "" {
			return o, fmt.Errorf("%q is not a flag's name, such as --verbose or --log-*", pattern)
		}
	}
	return o, nil
}

// Describe validates the options.
func (Strategy) Describe(given strategy.Options) (strategy.Description, error) {
	_, err := decodeOptions(given)
	return strategy.Description{Summary: "Compares containers' flags whatever their order or spelling"}, err
}

// Check works out the object that it would accept, and has the server compare.
func (Strategy) Check(request strategy.Request) (strategy.Answer, error) {
	o, err := decodeOptions(request.Options)
	if err != nil {
		return strategy.Answer{}, err
	}
	want, live := request.Candidate, containers(request.Live)
	wanted := containers(want)
	for name, declared := range containers(request.Desired) {
		for _, field := range []string{"command", "args"} {
			o.reconcileField(field, declared, live[name], wanted[name])
		}
	}

	switch {
	case strategy.Equal(want, request.Live):
		return strategy.Answer{Verdict: strategy.InSync}, nil
	case len(request.DryRuns) == 0:
		return strategy.Answer{Verdict: strategy.NeedsDryRun, Object: want}, nil
	case strategy.Equal(request.DryRuns[0].Result, request.Live):
		return strategy.Answer{Verdict: strategy.InSync}, nil
	}
	return strategy.Answer{Verdict: strategy.Drifted, Object: want}, nil
}

// reconcileField sets a container's command or args in want.
func (o options) reconcileField(field string, declared, live, want strategy.Object) {
	// With no command of its own, a container runs the image's: there is none to add flags to.
	if want == nil || field == "command" && declared[field] == nil {
		return
	}
	words := o.reconcile(texts(declared[field]), texts(live[field]))
	if len(words) == 0 {
		delete(want, field)
		return
	}
	items := make([]any, len(words))
	for i, word := range words {
		items[i] = word
	}
	want[field] = items
}

// podSpecs are where Pods, workloads and CronJobs have theirs.
var podSpecs = [][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}

// containers returns an object's containers and init containers by name.
func containers(object strategy.Object) map[string]strategy.Object {
	found := map[string]strategy.Object{}
	for _, keys := range podSpecs {
		spec := object
		for _, key := range keys {
			spec, _ = spec[key].(strategy.Object)
		}
		for _, field := range []string{"initContainers", "containers"} {
			items, _ := spec[field].([]any)
			for _, item := range items {
				container, _ := item.(strategy.Object)
				if name, ok := container["name"].(string); ok {
					found[name] = container
				}
			}
		}
	}
	return found
}

func texts(list any) []string {
	items, _ := list.([]any)
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return words
}
