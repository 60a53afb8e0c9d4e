package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/values"
)

type explainOptions struct {
	project project.Project
	samples project.Samples
	format  show.Format
}

func explainCommand() *cobra.Command {
	var o explainOptions
	command := &cobra.Command{
		Use:   "explain [KIND/NAME... | KIND [NAME...] | -f FILE]",
		Short: "Show the drift policy of each object that a chart renders",
		Long: `Show each object that a chart renders, with its strategy, mode, health rule and ignored paths, and the
line or annotation that each came from. A setting with no origin beside it is the default.

With no watches file, it goes by the running operator's watches, charts and policy. With one, it needs no cluster.
Either way, lookup finds nothing and valuesFrom sources are unknown.`,
		Example: `  # Every chart in watches.yaml, with its default values
  skeg explain

  # What one custom resource gets
  skeg explain -f shop.yaml

  # The same under an admin's policy
  skeg explain -f shop.yaml --policy-file policy.yaml

  # The same for a resource in a cluster, as JSON
  skeg explain shop/corner -n retail -o json`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	o.project.AddFlags(command)
	o.project.AddHelmFlag(command)
	o.project.AddCRDFlag(command)
	o.samples.AddFlags(command, "custom resources to render in place of the defaults")
	o.format.AddFlag(command)
	return command
}

func (o *explainOptions) run(command *cobra.Command, args []string) error {
	targets, err := connect.ParseTargets(args)
	if err != nil {
		return err
	}
	if len(targets) > 0 && len(o.samples.Files) > 0 {
		return errors.New("-f cannot be combined with a kind or a name")
	}
	sites, err := o.project.Sites(command, targets, o.picker(command, targets))
	if project.IsEmpty(sites) && err != nil {
		return err
	}
	programs, unstarted := o.project.StartStrategies()
	if unstarted != nil {
		return unstarted
	}
	defer programs.Close()

	defaults := len(targets)+len(o.samples.Files) == 0
	report := explainReport{Items: []explainedResource{}}
	faults := []error{err}
	for _, s := range sites {
		progress := show.StartProgress(command.ErrOrStderr(), "Rendered", "resource", len(s.Resources))
		for _, sample := range s.Resources {
			item, err := o.explainSample(command.Context(), s.Project, programs, s.Govern(sample), defaults)
			report.Items = append(report.Items, item)
			faults = append(faults, err)
			progress.Step()
		}
		progress.Stop()
	}
	return errors.Join(append(faults, o.format.Print(command.OutOrStdout(), report, report.text))...)
}

// picker takes the resources that are named, or those in the files, or else one with no spec for each watch.
func (o *explainOptions) picker(command *cobra.Command, targets []connect.Target) project.Picker {
	if len(targets) > 0 {
		connection := o.project.Connection
		if command.Flags().Changed("namespace") {
			connection = connection.In(o.samples.Namespace)
		}
		return new(project.Selection).Picker(command, connection, targets)
	}
	return func(watches []config.Watch) ([]project.Sample, error) {
		given, err := o.samples.Read(command, watches)
		for i := 0; len(o.samples.Files) == 0 && i < len(watches); i++ {
			given = append(given, o.samples.Blank(&watches[i]))
		}
		return given, err
	}
}

func (o *explainOptions) explainSample(ctx context.Context, p *project.Project, programs project.Strategies, s project.Governed, defaults bool) (explainedResource, error) {
	item := explainedResource{
		Identity: show.Identify(s.Resource),
		Chart:    s.Recipe.Name + " " + s.Recipe.Version,
		Policy:   s.Entries,
		Notes:    notesOn(s.Sample, defaults),
		Objects:  []explainedObject{},
	}
	if s.Fault != nil {
		return item, fmt.Errorf("%s: %w", item.Identity, s.Fault)
	}
	if s.Recipe.Settings().Values != nil {
		// The render reports a failure.
		item.Values, _ = values.OfResource(s.Recipe, s.Resource)
	}
	rendered, err := p.Render(ctx, s, o.samples.APIVersions)
	if err != nil {
		if defaults {
			err = fmt.Errorf("%w (if the chart needs values, give a custom resource with -f)", err)
		}
		return item, fmt.Errorf("rendering %s: %w", item.Identity, err)
	}
	ceiling, err := s.Watch.CeilingOf(s.Resource.GetAnnotations(), time.Now())
	if err != nil {
		err = fmt.Errorf("%s: %w", show.Identify(s.Resource), err)
	}
	if maxMode := p.Options().MaxMode; maxMode < ceiling.Mode {
		ceiling.Mode, ceiling.From = maxMode, ""
	}
	faults := []error{err}
	item.Notes = append(item.Notes, ceiling.Idle...)
	for _, object := range rendered.Objects {
		explained, err := explainObject(ctx, programs, s.Watch.Drift, object, ceiling)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", explained.Identity, err))
		}
		explained.Health = healthRuleOf(s.Watch, object)
		for _, patch := range s.Watch.Patches {
			// It has been read from a valid selector.
			if match, _ := patch.Match(); match.Matches(object) {
				explained.Patches = append(explained.Patches, config.Origin{Position: patch.Position}.String())
			}
		}
		for _, misspelt := range config.MisspeltAnnotations(object) {
			item.Notes = append(item.Notes, fmt.Sprintf("%s: %s", explained.Identity, misspelt))
		}
		item.Objects = append(item.Objects, explained)
	}
	for _, hook := range rendered.Hooks {
		item.Objects = append(item.Objects, explainedObject{Identity: show.Identify(hook), Unchecked: "hook"})
	}
	for _, crd := range rendered.Crds {
		item.Objects = append(item.Objects, explainedObject{Identity: show.Identify(crd), Unchecked: "crds/"})
	}
	return item, errors.Join(faults...)
}

func explainObject(ctx context.Context, programs project.Strategies, drift config.Drift, object *unstructured.Unstructured, ceiling config.Ceiling) (explainedObject, error) {
	policy, badAnnotation := drift.Explain(object)
	onImmutable := "report"
	if policy.Recreate.Value {
		onImmutable = "recreate"
	}
	explained := explainedObject{
		Identity:    show.Identify(object),
		Strategy:    setting[string]{policy.Strategy.Value, policy.Strategy.Origin.String()},
		Mode:        setting[string]{policy.Mode.Value.String(), policy.Mode.Origin.String()},
		OnImmutable: setting[string]{onImmutable, policy.Recreate.Origin.String()},
	}
	if ceiling.Mode < policy.Mode.Value {
		explained.Mode = setting[string]{ceiling.Mode.String(), "--max-drift-mode"}
		if ceiling.From != "" {
			explained.Mode.From = ceiling.From + " on the resource"
		}
	}
	if len(policy.Options.Value) > 0 {
		explained.Options.Value, explained.Options.From = policy.Options.Value, policy.Options.Origin.String()
	}
	for _, ignore := range policy.Ignore {
		explained.Ignore = append(explained.Ignore, ignored{ignore.Value.Path.String(), ignore.Value.Manager, ignore.Origin.String()})
	}
	description, err := programs.Describe(ctx, policy.Strategy.Value, policy.Options.Value)
	for _, path := range description.Leaves {
		if hasRoot(object, path) {
			explained.Ignore = append(explained.Ignore, ignored{Path: path, From: "left by " + policy.Strategy.Value})
		}
	}
	return explained, errors.Join(badAnnotation, err)
}

func healthRuleOf(watch *config.Watch, object *unstructured.Unstructured) setting[string] {
	if rule := watch.HealthRuleFor(object); rule != nil {
		return setting[string]{"expression", config.Origin{Position: rule.Position}.String()}
	}
	return setting[string]{health.RuleFor(object).Name, config.Origin{}.String()}
}

// hasRoot reports whether the object renders a path's top-level field: /spec/replicas says nothing about a ConfigMap.
func hasRoot(object *unstructured.Unstructured, path string) bool {
	pattern, err := pointer.Parse(path)
	return err != nil || pattern[0].Name == "" || object.Object[pattern[0].Name] != nil
}

// notesOn says where a cluster would differ from the preview.
func notesOn(s project.Sample, defaults bool) []string {
	var notes []string
	if !defaults && !s.Watch.Selector.Matches(labels.Set(s.Resource.GetLabels())) {
		notes = append(notes, fmt.Sprintf("the operator would not manage this resource: the watch selects %s", s.Watch.Selector))
	}
	for _, source := range s.Watch.ValuesFrom {
		name := source.Name
		if source.NameFrom != nil {
			name = "named by " + strings.Join(source.NameFrom, ".")
		}
		notes = append(notes, fmt.Sprintf("valuesFrom: key %s of the %s %s is unknown with no cluster", source.Key, source.Kind, name))
	}
	return notes
}
