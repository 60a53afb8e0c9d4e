// Command skeg is the operator, and the tools for chart and strategy authors.
package main

import (
	"os"

	"github.com/skeg-operator/skeg/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
