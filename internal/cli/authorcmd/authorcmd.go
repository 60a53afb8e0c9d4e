// Package authorcmd holds the commands for chart authors and admins: validate, explain and test,
// which need no cluster, and diff, plan and rollout, which only read one. They run the operator's own
// loader, planner, strategies and drift engine.
package authorcmd

import (
	"github.com/spf13/cobra"
)

// Commands returns all of the package's commands.
func Commands(program Program) []*cobra.Command {
	commands := []*cobra.Command{
		validateCommand(program), explainCommand(program), testCommand(program), diffCommand(program), planCommand(program), rolloutCommand(program),
	}
	for _, command := range commands {
		command.SilenceUsage, command.SilenceErrors = true, true
	}
	return commands
}

// exit sets the exit status. With no cause, all has been said already.
type exit struct {
	code  int
	cause error
}

func (e exit) ExitCode() int { return e.code }
func (e exit) Unwrap() error { return e.cause }

func (e exit) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}
