package authorcmd

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

type validateOptions struct {
	project     project.Project
	samples     project.Samples
	format      show.Format
	strict      bool
	printSchema bool
}

func validateCommand() *cobra.Command {
	var o validateOptions
	command := &cobra.Command{
		Use:   "validate",
		Short: "Check a watches file, its charts and its strategies",
		Long: `Check a watches file, its charts, its strategies with their options, and a policy if one is given. No cluster is needed.

Each chart is rendered with its default values, and with any custom resources given by -f, to check its
skeg.dev annotations and to find rules and paths that match nothing. The expressions in ` + "`values`" + ` are checked against the CRD's schema.

With a policy and no watches file, it goes by the running operator's watches and charts.
The exit status is 1 after an error or an unknown key, and with --strict after a warning too.`,
		Example: `  # Check watches.yaml in the current directory
  skeg validate

  # In CI: also check what the samples render, and fail on warnings
  skeg validate -f config/samples --strict

  # Check a policy before it goes into its ConfigMap
  skeg validate --policy-file policy.yaml

  # Save the JSON Schema for an editor
  skeg validate --print-schema > watches.schema.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	o.project.AddFlags(command)
	o.project.AddHelmFlag(command)
	o.project.AddCRDFlag(command)
	o.samples.AddFlags(command, "custom resources to render as well as the defaults")
	o.format.AddFlag(command)
	command.Flags().BoolVar(&o.strict, "strict", false, "fail on warnings too")
	command.Flags().BoolVar(&o.printSchema, "print-schema", false, "print the JSON Schema of a watches file, and check nothing")
	return command
}

func (o *validateOptions) run(command *cobra.Command) error {
	if o.printSchema {
		_, err := io.WriteString(command.OutOrStdout(), config.Schema)
		return err
	}
	p := &o.project
	if p.GoesByCluster(command) && p.PolicyFile+p.PolicyConfigMap != "" {
		var err error
		if p, err = p.OperatorFor(command.Context(), p.PolicyFile); err != nil {
			return err
		}
	}
	programs, err := p.StartStrategies()
	if err != nil {
		return err
	}
	defer programs.Close()
	problems, err := p.Read(command.Context(), programs)
	if err != nil {
		return err
	}
	given, err := o.samples.Read(command, p.Watches)
	if err != nil && problems.Worst() < yamlfile.Fatal {
		return err
	}
	v := validation{project: p, samples: &o.samples, strategies: programs, problems: problems}
	progress := show.StartProgress(command.ErrOrStderr(), "Rendered", "watch", len(p.Watches))
	for i := range p.Watches {
		if watch := &p.Watches[i]; p.Recipes[watch.GVK] != nil {
			v.checkChart(command.Context(), watch, slices.DeleteFunc(slices.Clone(given), func(s project.Sample) bool { return s.Watch != watch }))
		}
		progress.Step()
	}
	progress.Stop()

	report := newValidateReport(v.problems.Sorted(), len(p.Watches), o.strict)
	err = o.format.Print(command.OutOrStdout(), report, func() string { return report.text(p.Subject(), show.PaletteFor(command.OutOrStdout())) })
	if err == nil && !report.Valid {
		return exit.Quietly(1)
	}
	return err
}
