package scaffold

import (
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/kubebuilder/v4/pkg/cli"
	configv3 "sigs.k8s.io/kubebuilder/v4/pkg/config/v3"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/stage"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/project"
)

// hookPrefix matches kubebuilder's account of which hook of which plugin failed.
var hookPrefix = regexp.MustCompile(`unable to [a-z -]+ "[^"]+": `)

// Main runs the skeg-sdk program on the process's arguments, and returns its exit status. Where the
// program is installed as an external plugin of kubebuilder, it answers kubebuilder's request instead.
func Main() int {
	var err error
	if isExternal(os.Args) {
		err = serveExternal(os.Stdin, os.Stdout)
	} else {
		err = runCLI()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", hookPrefix.ReplaceAllString(err.Error(), ""))
		return 1
	}
	return 0
}

func runCLI() error {
	// skeg-sdk answers to the name of operator-sdk's Helm plugin, and puts it in PROJECT, so that both programs work on one project.
	skeg := Plugin{layout: project.HelmLayout + "/v1"}
	helm, err := plugin.NewBundleWithOptions(plugin.WithName(project.HelmLayout), plugin.WithVersion(skeg.Version()),
		plugin.WithDescription("The same, under the name of operator-sdk's Helm plugin"), plugin.WithPlugins(skeg))
	oldHybrid, unnamed := plugin.NewBundleWithOptions(plugin.WithName(project.OldHybridLayout), plugin.WithVersion(plugin.Version{Number: 1, Stage: stage.Alpha}),
		plugin.WithDescription("The same, to convert a project of operator-sdk's old hybrid plugin"), plugin.WithPlugins(skeg))
	if err := errors.Join(err, unnamed); err != nil {
		return err
	}
	program, err := cli.New(
		cli.WithCommandName("skeg-sdk"),
		cli.WithDescription("Scaffold Helm and hybrid operators that run on Skeg.\n"),
		cli.WithVersion("skeg-sdk "+version.Version()),
		cli.WithPlugins(skeg, helm, oldHybrid),
		cli.WithExtraCommands(bundleCommand(), catalogCommand()),
		cli.WithDefaultPlugins(configv3.Version, helm),
		cli.WithDefaultProjectVersion(configv3.Version),
		cli.WithCompletion(),
	)
	if err != nil {
		return err
	}
	root := program.Command()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Example = "  skeg-sdk init --domain example.com --helm-chart ./shop"
	tailor(root)
	return root.Execute()
}

// tailor fits kubebuilder's commands to this one plugin.
func tailor(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		switch sub.Name() {
		case "alpha", "webhook": // These would rewrite the project with kubebuilder's Go plugin.
			cmd.RemoveCommand(sub)
		case "create":
			sub.Short, sub.Long, sub.Args = "Add to the project", "", cobra.NoArgs
			sub.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		case "edit":
			sub.Short, sub.Args = "Convert a project of operator-sdk's, or derive its permissions again", cobra.NoArgs
		case "init":
			sub.Args = cobra.NoArgs
		case "api":
			sub.Args = cobra.NoArgs
			// As in operator-sdk, a chart gives the defaults of the flags that kubebuilder requires.
			own := pflag.NewFlagSet("", pflag.ContinueOnError)
			bindGVK(own, &resource.GVK{})
			own.VisitAll(func(flag *pflag.Flag) {
				if theirs := sub.Flags().Lookup(flag.Name); theirs != nil {
					theirs.Usage, theirs.Annotations = flag.Usage, nil
				}
			})
		}
		tailor(sub)
	}
}
