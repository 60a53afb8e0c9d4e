// Command skeg-strategy-allow serves the allow strategy to the operator.
package main

import (
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/strategies/allow"
)

func main() {
	strategy.Serve(allow.Strategy{})
}
