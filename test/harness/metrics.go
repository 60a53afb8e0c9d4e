package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape of a Prometheus endpoint.
type Metrics model.Vector

// ParseMetrics reads Prometheus's text format.
func ParseMetrics(t T, text string) Metrics {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	Must(t, err)
	var metrics Metrics
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		Must(t, err)
		metrics = append(metrics, samples...)
	}
	return metrics
}

// Sum adds up the series that have the name and all the labels, each given as "key=value".
func (m Metrics) Sum(name string, labels ...string) (sum float64) {
	for _, sample := range m {
		differs := func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			return string(sample.Metric[model.LabelName(key)]) != value
		}
		if string(sample.Metric[model.MetricNameLabel]) == name && !slices.ContainsFunc(labels, differs) {
			sum += float64(sample.Value)
		}
	}
	return sum
}

// Metrics scrapes the operator.
func (o *Operator) Metrics(t T) Metrics {
	t.Helper()
	var text string
	Eventually(t, func() (err error) {
		text, err = o.Fetch(t, o.MetricsAddress, "/metrics")
		return err
	})
	return ParseMetrics(t, text)
}

// ExpectMetric waits until a Sum is at least the given value.
func (o *Operator) ExpectMetric(t T, atLeast float64, name string, labels ...string) {
	t.Helper()
	Eventually(t, func() error {
		if sum := o.Metrics(t).Sum(name, labels...); sum < atLeast {
			return fmt.Errorf("%s%v is %v, want at least %v", name, labels, sum, atLeast)
		}
		return nil
	})
}
