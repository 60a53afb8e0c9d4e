// Command skeg-strategy-spec-hash serves the spec-hash strategy to the operator.
package main

import (
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/strategies/spechash"
)

func main() {
	strategy.Serve(spechash.Strategy{})
}
