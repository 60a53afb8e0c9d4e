package config

import (
	"regexp"
	"strings"

	"github.com/skeg-operator/skeg/internal/spelling"
)

// DefaultStrategy is the strategy of an object for which nothing names one.
const DefaultStrategy = "semantic"

// BuiltInStrategies returns the names of the strategies that ship with Skeg and judge by themselves, which allow does not.
func BuiltInStrategies() []string {
	return []string{DefaultStrategy, "spec-hash", "dry-run-hash"}
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[_ ]+`)

// StrategyName returns a strategy's name as its executable has it: lower case, with hyphens.
func StrategyName(written string) string {
	written = strings.TrimSpace(written)
	folded := spelling.Fold(written)
	for _, name := range BuiltInStrategies() {
		if spelling.Fold(name) == folded {
			return name
		}
	}
	return strings.ToLower(wordBreak.ReplaceAllString(written, "$1-$2"))
}
