// skeg-sdk scaffolds Helm and hybrid operators that run on Skeg.
package main

import (
	"os"

	"github.com/skeg-operator/skeg/plugins/scaffold"
)

func main() {
	os.Exit(scaffold.Main())
}
