// Package exit turns a command's outcome into its exit status.
package exit

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// The exit statuses of diff and plan, which are those of kubectl diff.
const (
	codeDifferent = 1
	codeError     = 2
)

// ByDifference makes a command's outcome its exit status.
func ByDifference(command *cobra.Command, run func(*cobra.Command, []string) (different bool, err error)) {
	command.RunE = func(command *cobra.Command, args []string) error {
		different, err := run(command, args)
		switch {
		case err != nil:
			return statusError{codeError, err}
		case different:
			return statusError{code: codeDifferent}
		}
		return nil
	}
	// A mistyped flag must not read as a difference.
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return statusError{codeError, fmt.Errorf("%w; see %s --help", err, command.CommandPath())}
	})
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

// Quietly returns an error that only sets the exit status, since all has been said already.
func Quietly(code int) error {
	return statusError{code: code}
}

// statusError sets the exit status. With no cause, all has been said already.
type statusError struct {
	code  int
	cause error
}

func (e statusError) ExitCode() int { return e.code }
func (e statusError) Unwrap() error { return e.cause }

func (e statusError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}
