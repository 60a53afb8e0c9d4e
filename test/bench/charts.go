package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/test/harness"
)

// valuesFile, in a chart's directory, is the spec of its resource. Use it to turn off hook Jobs, which need a node.
const valuesFile = "values.bench.yaml"

// settling is long enough for the checks that follow a release, and for renders that new definitions set off.
const settling = 5 * time.Second

// A specimen is one release of a chart that the user has named.
type specimen struct {
	*harness.Namespace
	kind, chart string
}

// resource is named for its namespace, which keeps the names of cluster-scoped objects apart.
func (s specimen) resource() string { return s.kind + "/" + s.Name }

// measureCharts takes one release of each chart through its life, all at once and in one operator.
func measureCharts(t harness.T, s settings, subject string) result {
	cluster := harness.StartCluster(t)
	var specimens []specimen
	var watches strings.Builder
	for _, chart := range s.charts {
		chart, err := filepath.Abs(chart)
		harness.Must(t, err)
		one := specimen{Namespace: cluster.Namespace(t), kind: cluster.Unique("Specimen"), chart: chart}
		cluster.DefineKind(t, harness.Kind{Name: one.kind})
		specimens = append(specimens, one)
		watches.WriteString(watchOf(one.kind, chart, subject, ""))
	}
	r := &measurement{fleet: &fleet{t: t, cluster: cluster, size: len(specimens)}, settings: s, result: result{Subject: subject}}
	r.operator = cluster.NewOperator(t, s.operatorOptions(t, subject, watches.String()))
	phase := func(name string, begin, await func(specimen)) {
		stopSampling := r.sampleMemory()
		for _, step := range []func(specimen){begin, await} {
			for _, one := range specimens {
				step(one)
			}
		}
		harness.Sleep(t, settling)
		r.awaitIdle()
		stopSampling()
		r.record(name+": peak MiB", float64(r.peak.Swap(0))/mebibyte)
	}

	r.operator.Start(t)
	phase("install", func(one specimen) { one.create(t) }, func(one specimen) { one.ExpectCondition(one.resource(), "Deployed", "True", "") })
	phase("upgrade", func(one specimen) { one.Patch(one.resource(), "{spec: {commonLabels: {upgraded: once}}}") },
		func(one specimen) { one.ExpectCondition(one.resource(), "Deployed", "True", "UpgradeSuccessful") })
	r.operator.Stop(t)
	r.operator.Launch(t)
	phase("restart", func(specimen) {}, func(specimen) {})
	phase("uninstall", func(one specimen) { one.Delete(one.resource()) }, func(one specimen) { one.ExpectGone(one.resource()) })
	return r.result
}

func (s specimen) create(t harness.T) {
	values, err := os.ReadFile(filepath.Join(s.chart, valuesFile))
	if errors.Is(err, fs.ErrNotExist) {
		values, err = []byte("{}"), nil
	}
	harness.Must(t, err)
	spec, err := yaml.YAMLToJSON(values)
	harness.Must(t, err)
	s.Create(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s}, spec: %s}", harness.Group, s.kind, s.Name, spec))
}
