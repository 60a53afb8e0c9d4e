// Command skeg-strategy-dry-run-hash serves the dry-run-hash strategy to the operator.
package main

import (
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/strategies/dryrunhash"
)

func main() {
	strategy.Serve(dryrunhash.Strategy{})
}
