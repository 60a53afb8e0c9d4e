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
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/values"
)

type explainOptions struct {
	project project
	samples samples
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
	o.project.addFlags(command)
	o.project.addHelmFlag(command)
	o.project.addCRDFlag(command)
	o.samples.addFlags(command, "custom resources to render in place of the defaults")
	o.format.AddFlag(command)
	return command
}

func (o *explainOptions) run(command *cobra.Command, args []string) error {
	targets, err := connect.ParseTargets(args)
	if err != nil {
		return err
	}
	if len(targets) > 0 && len(o.samples.files) > 0 {
		return errors.New("-f cannot be combined with a kind or a name")
	}
	sites, err := o.project.sites(command, targets, o.picker(command, targets))
	if isEmpty(sites) && err != nil {
		return err
	}
	programs, unstarted := o.project.startStrategies()
	if unstarted != nil {
		return unstarted
	}
	defer programs.Close()

	defaults := len(targets)+len(o.samples.files) == 0
	report := explainReport{Items: []explainedResource{}}
	faults := []error{err}
	for _, s := range sites {
		progress := show.StartProgress(command.ErrOrStderr(), "Rendered", "resource", len(s.resources))
		for _, sample := range s.resources {
			item, err := o.explainSample(command.Context(), s.project, programs, s.govern(sample), defaults)
			report.Items = append(report.Items, item)
			faults = append(faults, err)
			progress.Step()
		}
		progress.Stop()
	}
	return errors.Join(append(faults, o.format.Print(command.OutOrStdout(), report, report.text))...)
}

// picker takes the resources that are named, or those in the files, or else one with no spec for each watch.
func (o *explainOptions) picker(command *cobra.Command, targets []connect.Target) picker {
	if len(targets) > 0 {
		inCluster := survey{project: o.project}
		if command.Flags().Changed("namespace") {
			inCluster.project.connection = inCluster.project.connection.In(o.samples.namespace)
		}
		return inCluster.picker(command, targets)
	}
	return func(watches []config.Watch) ([]sample, error) {
		given, err := o.samples.read(command, watches)
		for i := 0; len(o.samples.files) == 0 && i < len(watches); i++ {
			given = append(given, o.samples.blank(&watches[i]))
		}
		return given, err
	}
}

func (o *explainOptions) explainSample(ctx context.Context, p *project, programs strategies, s governed, defaults bool) (explainedResource, error) {
	item := explainedResource{
		identity: identify(s.resource),
		Chart:    s.recipe.Name + " " + s.recipe.Version,
		Policy:   s.entries,
		Notes:    s.notes(defaults),
		Objects:  []explainedObject{},
	}
	if s.fault != nil {
		return item, fmt.Errorf("%s: %w", item.identity, s.fault)
	}
	if s.recipe.Settings().Values != nil {
		// The render reports a failure.
		item.Values, _ = values.OfResource(s.recipe, s.resource)
	}
	rendered, err := p.render(ctx, s, o.samples.apiVersions)
	if err != nil {
		if defaults {
			err = fmt.Errorf("%w (if the chart needs values, give a custom resource with -f)", err)
		}
		return item, fmt.Errorf("rendering %s: %w", item.identity, err)
	}
	ceiling, err := s.watch.CeilingOf(s.resource.GetAnnotations(), time.Now())
	if err != nil {
		err = fmt.Errorf("%s: %w", identify(s.resource), err)
	}
	if maxMode := p.options().MaxMode; maxMode < ceiling.Mode {
		ceiling.Mode, ceiling.From = maxMode, ""
	}
	faults := []error{err}
	item.Notes = append(item.Notes, ceiling.Idle...)
	for _, object := range rendered.objects {
		explained, err := explainObject(ctx, programs, s.watch.Drift, object, ceiling)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", explained.identity, err))
		}
		explained.Health = healthRuleOf(s.watch, object)
		for _, patch := range s.watch.Patches {
			// It has been read from a valid selector.
			if match, _ := patch.Match(); match.Matches(object) {
				explained.Patches = append(explained.Patches, config.Origin{Position: patch.Position}.String())
			}
		}
		for _, misspelt := range config.MisspeltAnnotations(object) {
			item.Notes = append(item.Notes, fmt.Sprintf("%s: %s", explained.identity, misspelt))
		}
		item.Objects = append(item.Objects, explained)
	}
	for _, hook := range rendered.hooks {
		item.Objects = append(item.Objects, explainedObject{identity: identify(hook), Unchecked: "hook"})
	}
	for _, crd := range rendered.crds {
		item.Objects = append(item.Objects, explainedObject{identity: identify(crd), Unchecked: "crds/"})
	}
	return item, errors.Join(faults...)
}

func explainObject(ctx context.Context, programs strategies, drift config.Drift, object *unstructured.Unstructured, ceiling config.Ceiling) (explainedObject, error) {
	policy, badAnnotation := drift.Explain(object)
	onImmutable := "report"
	if policy.Recreate.Value {
		onImmutable = "recreate"
	}
	explained := explainedObject{
		identity:    identify(object),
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
	description, err := programs.describe(ctx, policy.Strategy.Value, policy.Options.Value)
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

// notes say where a cluster would differ from the preview.
func (s sample) notes(defaults bool) []string {
	var notes []string
	if !defaults && !s.watch.Selector.Matches(labels.Set(s.resource.GetLabels())) {
		notes = append(notes, fmt.Sprintf("the operator would not manage this resource: the watch selects %s", s.watch.Selector))
	}
	for _, source := range s.watch.ValuesFrom {
		name := source.Name
		if source.NameFrom != nil {
			name = "named by " + strings.Join(source.NameFrom, ".")
		}
		notes = append(notes, fmt.Sprintf("valuesFrom: key %s of the %s %s is unknown with no cluster", source.Key, source.Kind, name))
	}
	return notes
}
