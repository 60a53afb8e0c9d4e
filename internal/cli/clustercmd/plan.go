package clustercmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/operatorimage"
)

type planOptions struct {
	survey survey
	files  []string
	image  string
	env    map[string]string
}

func planCommand(program func(*rest.Config) (project.Program, error)) *cobra.Command {
	o := planOptions{survey: survey{project: project.Project{Configure: program}}}
	command := &cobra.Command{
		Use:   "plan [KIND/NAME... | KIND [NAME...] | -f FILE]",
		Short: "Show what a watches file or an operator image would do to a running cluster",
		Long: `Show what the operator would do with this watches file and its charts: the objects that it would create,
change and delete, the workloads that would roll, the hooks that would run, and what the API server would refuse.
With no argument, every watched resource in the namespace is planned. Releases with the same change are shown once.

With no watches file and no --image, it goes by the running operator's watches, charts and policy.
Nothing is stored, and no hook runs. Writes are tried as server-side dry runs, or estimated if you may not make them.
Values of Secrets are masked, and random values left out.

The exit status is 0 with no change, 1 with changes, and 2 after an error or a refusal.`,
		Example: `  # Before an operator's upgrade: what would its new chart do to the fleet?
  skeg plan -A --image registry.example.com/shop-operator:v2
  skeg plan -A --watches-file next/watches.yaml

  # One resource
  skeg plan shop/corner -n retail

  # A change that has not been applied yet
  skeg plan -f shop.yaml`,
		Args: cobra.ArbitraryArgs,
	}
	exit.ByDifference(command, o.run)
	o.survey.addFlags(command)
	o.survey.project.AddHelmFlag(command)
	if program == nil {
		command.Flags().StringVar(&o.image, "image", "", "operator image whose watches and charts to plan with; nothing in it is run")
		command.Flags().StringToStringVar(&o.env, "env", nil, "variables that the image would run with, such as RELATED_IMAGE_DB=REF")
	}
	project.AddFileFlag(command, &o.files, "custom resources to plan as if they had been applied")
	return command
}

// run reports all that it could plan, even beside an error.
func (o *planOptions) run(command *cobra.Command, args []string) (changes bool, err error) {
	s := &o.survey
	targets, err := connect.ParseTargets(args)
	if err != nil {
		return false, err
	}
	if len(o.files) > 0 && (len(targets) > 0 || s.selection.IsGiven()) {
		return false, errors.New("-f cannot be combined with a kind, a name, --all-namespaces or --selector")
	}
	if o.image != "" {
		remove, err := o.useImage(command)
		if err != nil {
			return false, err
		}
		defer remove()
	}
	sites, notFound := o.sites(command, targets)
	if project.IsEmpty(sites) && notFound != nil {
		return false, notFound
	}
	items, err := inspectEach(command, "Planned", sites, func(r subject) plannedRelease { return o.planOne(command.Context(), r) })
	if err != nil {
		return false, err
	}
	report := newPlanReport(items)
	if err := s.format.Print(command.OutOrStdout(), report, func() string { return report.text(s.palette(command)) }); err != nil {
		return false, err
	}
	if s.format.ForPeople() && len(items) > 0 {
		command.PrintErrln(report.summary())
	}
	if report.Failing > 0 {
		notFound = errors.Join(notFound, fmt.Errorf("%s would fail, or could not be planned", show.Count(report.Failing, "release")))
	}
	return report.Changing > 0, notFound
}

// useImage has the project take its watches from an image. The caller removes the image's files.
func (o *planOptions) useImage(command *cobra.Command) (remove func(), _ error) {
	if command.Flags().Changed("watches-file") {
		return nil, errors.New("--image cannot be combined with --watches-file")
	}
	root, err := os.MkdirTemp("", "skeg-image-")
	if err != nil {
		return nil, err
	}
	// What is left in the temporary directory does no harm.
	remove = func() { _ = os.RemoveAll(root) }
	input, err := operatorimage.Unpack(command.Context(), o.image, root)
	if err != nil {
		remove()
		return nil, fmt.Errorf("reading the image %s: %w", o.image, err)
	}
	maps.Copy(input.Image.Env, o.env)
	o.survey.project.Image = &input
	return remove, nil
}

func (o *planOptions) sites(command *cobra.Command, targets []connect.Target) ([]project.Site, error) {
	p := &o.survey.project
	if len(o.files) == 0 {
		return p.Sites(command, targets, o.survey.picker(command, targets))
	}
	_, namespace, err := p.Connection.Config()
	if err != nil {
		return nil, err
	}
	given := &project.Samples{Files: o.files, Namespace: namespace}
	return p.Sites(command, nil, func(watches []config.Watch) ([]project.Sample, error) { return given.Read(command, watches) })
}

func (o *planOptions) planOne(ctx context.Context, s subject) plannedRelease {
	item, err := plannedRelease{Identity: show.Identify(s.Resource)}, error(nil)
	if len(o.files) > 0 {
		s.Resource, err = s.inspector.AsApplied(ctx, s.Resource)
	}
	if err != nil {
		item.Error = err.Error()
		return item
	}
	item.Identity, item.Policy = show.Identify(s.Resource), s.project.Govern(s.Sample).Entries
	if !s.Watch.Selector.Matches(labels.Set(s.Resource.GetLabels())) {
		item.Error = fmt.Sprintf("the operator would not manage it: the watch selects %s", s.Watch.Selector)
		return item
	}
	plan, err := s.inspector.Plan(ctx, s.Watch, s.Resource)
	if err == nil {
		err = item.describe(plan)
	}
	if err != nil {
		item.Error = err.Error()
	}
	return item
}
