// Package authorcmd holds the commands for chart authors and admins: validate, explain, test and compare-helm,
// which need no cluster, and diff, plan and rollout, which only read one. They run the operator's own
// loader, planner, strategies and drift engine.
package authorcmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
)

// Commands returns all of the package's commands.
func Commands() []*cobra.Command {
	return append(ClusterCommands(nil), validateCommand(), explainCommand(), testCommand(), compareHelmCommand(), rolloutCommand())
}

// ClusterCommands returns diff and plan. The program is nil unless they are a hybrid operator's.
func ClusterCommands(program func(*rest.Config) (Program, error)) []*cobra.Command {
	return []*cobra.Command{diffCommand(program), planCommand(program)}
}

// Execute runs the command that a root's arguments name, and returns its exit status.
func Execute(ctx context.Context, root *cobra.Command) int {
	root.SilenceUsage, root.SilenceErrors = true, true
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		root.PrintErrln("Error:", err)
	}
	var coded interface{ ExitCode() int }
	if errors.As(err, &coded) {
		return coded.ExitCode()
	}
	return 1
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
