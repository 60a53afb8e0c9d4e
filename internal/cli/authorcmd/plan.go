package authorcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/inspect"
)

type planOptions struct {
	survey survey
	files  []string
}

func planCommand(program func(*rest.Config) (Program, error)) *cobra.Command {
	o := planOptions{survey: survey{project: project{configure: program}}}
	command := &cobra.Command{
		Use:   "plan [KIND/NAME... | KIND [NAME...] | -f FILE]",
		Short: "Show what a watches file would do to a running cluster",
		Long: `Show what the operator would do with this watches file and its charts: the objects that it would create,
change and delete, the workloads that would roll, the hooks that would run, and what the API server would refuse.
With no argument, every watched resource in the namespace is planned. Releases with the same change are shown once.

Nothing is stored, and no hook runs. Writes are tried as server-side dry runs, which need the right to make them.
Values of Secrets are masked, and random values left out.

The exit status is 0 with no change, 1 with changes, and 2 after an error or a refusal.`,
		Example: `  # Before an operator's upgrade: what would its new chart do to the fleet?
  skeg plan -A --watches-file next/watches.yaml

  # One resource
  skeg plan shop/corner -n retail

  # A change that has not been applied yet
  skeg plan -f shop.yaml`,
		Args: cobra.ArbitraryArgs,
	}
	exitByDifference(command, o.run)
	o.survey.addFlags(command)
	o.survey.project.addHelmFlag(command)
	addFileFlag(command, &o.files, "custom resources to plan as if they had been applied")
	return command
}

// run reports all that it could plan, even beside an error.
func (o *planOptions) run(command *cobra.Command, args []string) (changes bool, err error) {
	s := &o.survey
	targets, err := parseTargets(args)
	if err != nil {
		return false, err
	}
	if len(o.files) > 0 && (len(targets) > 0 || s.allNamespaces || s.selector != "") {
		return false, errors.New("-f cannot be combined with a kind, a name, --all-namespaces or --selector")
	}
	inspector, err := s.open(command)
	if err != nil {
		return false, err
	}
	defer inspector.Close()
	resources, notFound := o.resources(command, targets)
	if len(resources) == 0 && notFound != nil {
		return false, notFound
	}
	items, err := inspectEach(command, "Planned", resources, func(r sample) plannedRelease { return o.planOne(command.Context(), inspector, r) })
	if err != nil {
		return false, err
	}
	report := newPlanReport(items)
	if err := s.format.print(command.OutOrStdout(), report, func() string { return report.text(s.palette(command)) }); err != nil {
		return false, err
	}
	if s.format.forPeople() && len(resources) > 0 {
		command.PrintErrln(report.summary())
	}
	if report.Failing > 0 {
		notFound = errors.Join(notFound, fmt.Errorf("%s would fail, or could not be planned", count(report.Failing, "release")))
	}
	return report.Changing > 0, notFound
}

func (o *planOptions) resources(command *cobra.Command, targets []target) ([]sample, error) {
	if len(o.files) == 0 {
		return o.survey.find(command, targets)
	}
	_, namespace, err := o.survey.project.connection.config()
	if err != nil {
		return nil, err
	}
	return (&samples{files: o.files, namespace: namespace}).read(command, o.survey.project.watches)
}

func (o *planOptions) planOne(ctx context.Context, inspector *inspect.Inspector, s sample) plannedRelease {
	item, err := plannedRelease{identity: identify(s.resource)}, error(nil)
	if len(o.files) > 0 {
		s.resource, err = inspector.AsApplied(ctx, s.resource)
	}
	if err != nil {
		item.Error = err.Error()
		return item
	}
	item.identity, item.Policy = identify(s.resource), o.survey.project.govern(s).entries
	if !s.watch.Selector.Matches(labels.Set(s.resource.GetLabels())) {
		item.Error = fmt.Sprintf("the operator would not manage it: the watch selects %s", s.watch.Selector)
		return item
	}
	plan, err := inspector.Plan(ctx, s.watch, s.resource)
	if err == nil {
		err = item.describe(plan)
	}
	if err != nil {
		item.Error = err.Error()
	}
	return item
}
