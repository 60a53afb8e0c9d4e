package skeg

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cli/clustercmd"
	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/project"
)

// IsCommand reports whether a program's arguments, without its name, are for [RunCommand].
func IsCommand(args []string) bool {
	return len(args) > 0 && (args[0] == "diff" || args[0] == "plan")
}

// RunCommand runs `skeg diff` or `skeg plan` with a hybrid program's own options, and returns the
// exit status. The options are made for the cluster that the command's flags name. Translators and
// post-renderers are called; extensions and hooks are not.
func RunCommand(ctx context.Context, args []string, options func(*rest.Config) (Options, error)) int {
	root := &cobra.Command{Use: filepath.Base(os.Args[0])}
	root.SetArgs(args)
	root.AddCommand(clustercmd.DiffAndPlan(func(cluster *rest.Config) (project.Program, error) {
		given, err := options(cluster)
		if err != nil {
			return project.Program{}, err
		}
		input, resolved, err := given.resolve()
		return project.Program{Watches: input, Options: resolved}, err
	})...)
	return exit.Execute(ctx, root)
}
