// Package authorcmd holds the commands for chart authors, which need no cluster: validate, explain, test and compare-helm.
// They run the operator's own loader, renderer and strategies.
package authorcmd

import (
	"github.com/spf13/cobra"
)

// Commands returns all of the package's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{validateCommand(), explainCommand(), testCommand(), compareHelmCommand()}
}
