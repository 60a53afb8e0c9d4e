package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/runtime"
)

// entry is one version in a channel.
type entry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces"`
	Skips     []string `json:"skips"`
	SkipRange string   `json:"skipRange"`
}

func (e entry) version(b Bundle) string {
	return strings.TrimPrefix(strings.TrimPrefix(e.Name, b.Package+"."), "v")
}

// isOfferedTo reads a skipRange with the library that OLM uses.
func (e entry) isOfferedTo(installed entry, b Bundle) bool {
	within, badRange := semver.ParseRange(e.SkipRange)
	version, badVersion := semver.Parse(installed.version(b))
	isSkipped := badRange == nil && badVersion == nil && within(version)
	return isSkipped || e.Replaces == installed.Name || slices.Contains(e.Skips, installed.Name)
}

// checkSteps looks at each step to or from a bundle.
func checkSteps(documents []document, b Bundle, shipped Shipped) error {
	var entries []entry
	for _, d := range documents {
		var channel struct {
			Entries []entry `json:"entries"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d, &channel); err != nil {
			return fmt.Errorf("the channel %s: %w", d["name"], err)
		}
		entries = append(entries, channel.Entries...)
	}
	for _, from := range entries {
		for _, to := range entries {
			concernsBundle := slices.Contains([]string{from.version(b), to.version(b)}, b.Version.String())
			if !concernsBundle || !to.isOfferedTo(from, b) {
				continue
			}
			if err := shipped.CheckStep(from.version(b), to.version(b)); err != nil {
				return &StepError{From: from.Name, To: to.Name, Err: err}
			}
		}
	}
	return nil
}

// StepError is an upgrade that the catalog must not offer.
type StepError struct {
	From, To string
	Err      error
}

func (e *StepError) Error() string {
	return fmt.Sprintf("OLM would upgrade %s to %s, but %v", e.From, e.To, e.Err)
}
