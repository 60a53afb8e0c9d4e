package strategytest

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// scenario is an object in some state, and the server around it.
type scenario struct {
	name                               string
	desired, live, candidate, defaults strategy.Object
	schema                             *strategy.Schema
	circumstances                      circumstances
	record                             string
	ownershipUnknown                   bool
	rejects                            bool // The server finds every dry run invalid.
	edited                             bool // Live is not what the server makes of the candidate.
}

// mayDecline reports whether an error is a fair answer from any strategy.
func (sc scenario) mayDecline() bool { return sc.ownershipUnknown || sc.rejects }

//go:embed samples.yaml
var samplesYAML []byte

// sample returns a scenario of a kind in samples.yaml: untouched, and then changed by edit.
func sample(kind, name string, edit func(*scenario)) scenario {
	var kinds map[string]struct {
		Desired  strategy.Object  `json:"desired"`
		Defaults strategy.Object  `json:"defaults"`
		Schema   *strategy.Schema `json:"schema"`
	}
	if err := decodeYAML(samplesYAML, &kinds); err != nil {
		panic(err)
	}
	base := kinds[kind]
	sc := scenario{name: kind + " " + name, desired: base.Desired, live: strategy.Clone(base.Desired), defaults: base.Defaults, schema: base.Schema}
	fill(sc.live, sc.defaults)
	edit(&sc)
	stored := strategy.Clone(sc.desired)
	if sc.candidate != nil {
		stored = strategy.Clone(sc.candidate)
	}
	fill(stored, sc.defaults)
	sc.edited = !strategy.Equal(stored, sc.live)
	return sc
}

func podSpec(deployment strategy.Object) strategy.Object {
	return jsonvalue.Map(deployment, "spec", "template", "spec")
}

func container(deployment strategy.Object) strategy.Object {
	return podSpec(deployment)["containers"].([]any)[0].(map[string]any)
}

func untouched(*scenario) {}

// samples returns the scenarios that every strategy is shown, each kind's untouched one first.
func samples() []scenario {
	return []scenario{
		sample("ConfigMap", "untouched", untouched),
		sample("ConfigMap", "with a changed value", func(sc *scenario) { jsonvalue.Map(sc.live, "data")["theme"] = "loud" }),
		sample("ConfigMap", "with an added key", func(sc *scenario) { jsonvalue.Map(sc.live, "data")["debug"] = "true" }),
		sample("ConfigMap", "with no data", func(sc *scenario) { delete(sc.live, "data") }),
		sample("ConfigMap", "with no labels", func(sc *scenario) { delete(jsonvalue.Map(sc.live, "metadata"), "labels") }),
		sample("ConfigMap", "with a forged record", func(sc *scenario) { sc.record = "::{é" }),
		sample("ConfigMap", "with no managedFields", func(sc *scenario) { sc.ownershipUnknown = true }),
		sample("Deployment", "untouched", untouched),
		sample("Deployment", "scaled", func(sc *scenario) { jsonvalue.Map(sc.live, "spec")["replicas"] = int64(5) }),
		sample("Deployment", "with another image", func(sc *scenario) { container(sc.live)["image"] = "shop:debug" }),
		sample("Deployment", "with other arguments", func(sc *scenario) { container(sc.live)["args"] = []any{"--bucket=assets2", "--debug"} }),
		sample("Deployment", "with no env", func(sc *scenario) { delete(container(sc.live), "env") }),
		sample("Deployment", "with an added container", func(sc *scenario) {
			podSpec(sc.live)["containers"] = []any{map[string]any{"name": "shell", "image": "shell:1"}, container(sc.live)}
			fill(sc.live, sc.defaults)
		}),
		sample("Deployment", "with an injected container", func(sc *scenario) {
			sc.candidate = strategy.Clone(sc.desired)
			for _, object := range []strategy.Object{sc.live, sc.candidate} {
				podSpec(object)["containers"] = []any{container(object), map[string]any{"name": "proxy", "image": "proxy:1"}}
			}
			fill(sc.live, sc.defaults)
		}),
		sample("Deployment", "with no schema", func(sc *scenario) { sc.schema, container(sc.live)["image"] = nil, "shop:debug" }),
		sample("Deployment", "whose dry runs are rejected", func(sc *scenario) { sc.rejects, container(sc.live)["image"] = true, "shop:debug" }),
		sample("Widget", "untouched", untouched),
		sample("Widget", "with other types", func(sc *scenario) {
			sc.live["spec"] = map[string]any{"replicas": []any{}, "template": "text", "containers": []any{int64(1), nil}}
		}),
		sample("Widget", "with no spec", func(sc *scenario) { delete(sc.live, "spec") }),
	}
}

// largeSamples returns objects near the server's size limit. With three or four of
// them in it, a request is beyond gRPC's default limit of 4 MiB.
func largeSamples() []scenario {
	text := strings.Repeat("sixteen letters ", 1500<<10/16)
	enlarge := func(sc *scenario, edit func(strategy.Object)) {
		edit(sc.desired)
		edit(sc.live)
		sc.candidate = strategy.Clone(sc.live)
	}
	return []scenario{
		sample("ConfigMap", "of 1.5 MiB", func(sc *scenario) {
			enlarge(sc, func(object strategy.Object) { jsonvalue.Map(object, "data")["large"] = text })
			jsonvalue.Map(sc.candidate, "data")["injected"], jsonvalue.Map(sc.live, "data")["injected"] = "yes", "yes"
			jsonvalue.Map(sc.live, "data")["theme"] = "loud"
		}),
		sample("Deployment", "with 5000 variables", func(sc *scenario) {
			enlarge(sc, func(object strategy.Object) {
				env := make([]any, 5000)
				for i := range env {
					env[i] = map[string]any{"name": fmt.Sprint("VARIABLE_", i), "value": text[:260]}
				}
				container(object)["env"] = env
			})
			container(sc.live)["image"] = "shop:debug"
		}),
	}
}
