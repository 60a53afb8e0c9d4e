// Package strategycmd is `skeg strategy`: the commands for people who write and
// install drift strategies.
package strategycmd

import (
	"fmt"

	"github.com/spf13/cobra"
)

// New returns the `strategy` command.
func New() *cobra.Command {
	command := &cobra.Command{
		Use:   "strategy",
		Short: "Write, list and test drift strategies",
		Args:  cobra.NoArgs,
		// Without it, cobra would answer a mistyped subcommand with help and success.
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newInit(), newList(), newTest())
	return command
}

// oneArgument requires the argument that a command's usage line names.
func oneArgument(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("got %d arguments; the usage is: %s", len(args), command.UseLine())
	}
	return nil
}
