package spechash_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/plugins/strategytest"
	"github.com/skeg-operator/skeg/strategies/spechash"
	"github.com/skeg-operator/skeg/test/property"
)

func TestConforms(t *testing.T) {
	strategytest.Conform(t, spechash.Strategy{}, nil)
}

// These records are on objects in clusters, so they must never change. They were
// worked out apart from this code, from the format in docs/strategies.md.
func TestGoldenRecords(t *testing.T) {
	for _, c := range []struct{ name, desired, live, record string }{
		{"a ConfigMap", `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"html": "<é&>"}}`,
			`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"html": "<é&>"}}`,
			"v1:e616c25963377595901187e6477df81f:442d32bacd83da4ad7d94e89ae50a79e"},
		{"numbers and defaults", `{"kind": "Deployment", "spec": {"n": 9007199254740993, "f": 0.5, "list": [{"b": false}]}}`,
			`{"kind": "Deployment", "spec": {"n": 9007199254740993, "f": 0.5, "list": [{"b": false}], "limit": 10}}`,
			"v1:ba4ec5187a4df81da44f597e7691b61c:fb297b7668d1d0c02270b0f7f1703876"},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := strategy.Request{Key: []byte("golden-key"), Desired: property.Object(t, c.desired), Live: property.Object(t, c.live), Record: c.record}
			if answer, err := (spechash.Strategy{}).Check(request); err != nil || answer.Verdict != strategy.InSync || answer.Record != c.record {
				t.Errorf("got %+v, %v", answer, err)
			}
		})
	}
}

func TestARecordHoldsOnlyForItsOwnObjectsAndKey(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		request := strategy.Request{Key: []byte("k"), Desired: property.Map(2).Draw(t, "desired"), Live: property.Map(2).Draw(t, "live"), Written: true}
		written, err := spechash.Strategy{}.Check(request)
		if err != nil {
			t.Fatal(err)
		}
		request.Written, request.Record, request.Candidate = false, written.Record, strategy.Object{"without": "defaults"}
		want := strategy.NeedsDryRun
		switch rapid.SampledFrom([]string{"nothing", "desired", "live", "key", "format"}).Draw(t, "change") {
		case "nothing":
			want = strategy.InSync
		case "desired":
			request.Desired["new"] = true
		case "live":
			request.Live["new"] = true
		case "key":
			request.Key = []byte("other")
		case "format":
			request.Record = "v9" + request.Record[2:]
		}
		if answer, err := (spechash.Strategy{}).Check(request); err != nil || answer.Verdict != want {
			t.Fatalf("got %+v, %v; want verdict %d", answer, err, want)
		}
	})
}

func TestTheReplicasOption(t *testing.T) {
	for value, leaves := range map[string][]string{"keep": {"/spec/replicas"}, "enforce": nil} {
		if got, err := (spechash.Strategy{}).Describe(strategy.Options{"replicas": value}); err != nil || !slices.Equal(got.Leaves, leaves) {
			t.Errorf("replicas: %s leaves %v, %v", value, got.Leaves, err)
		}
	}
	if _, err := (spechash.Strategy{}).Describe(strategy.Options{"replicas": int64(3)}); err == nil {
		t.Error("replicas: 3 was accepted")
	}
}
