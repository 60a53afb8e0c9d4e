// Package cli is the command line of skeg.
package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/skeg-operator/skeg/internal/cli/admincmd"
	"github.com/skeg-operator/skeg/internal/cli/authorcmd"
	"github.com/skeg-operator/skeg/internal/cli/clustercmd"
	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/strategycmd"
	"github.com/skeg-operator/skeg/internal/version"
)

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	return exit.Execute(signals.SetupSignalHandler(), newRoot())
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "skeg",
		Short: "A Helm-based Kubernetes operator that repairs drift through pluggable strategies",
		Example: `  # Check a watches file, then run the operator with it
  skeg validate
  skeg run`,
	}
	root.AddCommand(newRunCommand(), newVersionCommand(), strategycmd.New())
	root.AddCommand(authorcmd.Commands()...)
	root.AddCommand(clustercmd.Commands()...)
	root.AddCommand(admincmd.Commands()...)
	return root
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "skeg %s (%s, %s/%s)\n", version.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
