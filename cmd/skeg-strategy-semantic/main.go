// Command skeg-strategy-semantic serves the semantic strategy to the operator.
package main

import (
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/strategies/semantic"
)

func main() {
	strategy.Serve(semantic.Strategy{})
}
