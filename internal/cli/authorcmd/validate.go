package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/plugins/host"
)

type validateOptions struct {
	project     project
	samples     samples
	format      format
	printSchema bool
}

func validateCommand() *cobra.Command {
	var o validateOptions
	command := &cobra.Command{
		Use:   "validate",
		Short: "Check a watches file, its charts and its strategies",
		Long: `Check a watches file, its charts, and its strategies with their options. No cluster is needed.

Each chart is rendered with its default values, and with any custom resources given by -f, to check its
skeg.dev annotations and to find rules that match nothing.

The exit status is 1 after an error or an unknown key, and 0 if there are only warnings.`,
		Example: `  # Check watches.yaml in the current directory
  skeg validate

  # Also check what a custom resource renders
  skeg validate --watches-file operator/watches.yaml -f shop.yaml

  # Save the JSON Schema for an editor
  skeg validate --print-schema > watches.schema.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	o.project.addFlags(command)
	o.samples.addFlags(command, "custom resources to render as well as the defaults")
	o.format.addFlag(command)
	command.Flags().BoolVar(&o.printSchema, "print-schema", false, "print the JSON Schema of a watches file, and check nothing")
	return command
}

func (o *validateOptions) run(command *cobra.Command) error {
	if o.printSchema {
		_, err := io.WriteString(command.OutOrStdout(), config.Schema)
		return err
	}
	programs, err := o.project.startStrategies()
	if err != nil {
		return err
	}
	defer programs.Close()

	all, book, problems := recipe.Read(o.project.watchesFile)
	given, err := o.samples.read(command, all)
	if err != nil && problems.Worst() < config.Fatal {
		return err
	}
	v := validation{strategies: programs, problems: problems}
	if refused, ok := errors.AsType[config.Problems](programs.check(command.Context(), &config.File{Watches: all})); ok {
		v.problems = append(v.problems, refused...)
	}
	progress := startProgress(command.ErrOrStderr(), "Rendered", "watch", len(all))
	for i := range all {
		if watch := &all[i]; book[watch.GVK] != nil {
			v.checkChart(command.Context(), book[watch.GVK], o.samples.blank(watch), slices.DeleteFunc(slices.Clone(given), func(s sample) bool { return s.watch != watch }))
		}
		progress.step()
	}
	progress.stop()

	report := newValidateReport(v.problems.Sorted(), len(all))
	err = o.format.print(command.OutOrStdout(), report, func() string { return report.text(o.project.watchesFile, paletteFor(command.OutOrStdout())) })
	if err == nil && !report.Valid {
		return exit{code: 1}
	}
	return err
}

// validation gathers the problems that only a render shows.
type validation struct {
	strategies strategies
	problems   config.Problems
}

func (v *validation) note(at config.Position, severity config.Severity, format string, args ...any) {
	v.problems = append(v.problems, config.Problem{Position: at, Severity: severity, Cause: fmt.Sprintf(format, args...)})
}

func (v *validation) checkChart(ctx context.Context, r *recipe.Recipe, blank sample, given []sample) {
	watch := blank.watch
	if err := r.MissingDependencies(); err != nil {
		v.note(watch.ChartPosition, config.Advice, "the chart lacks dependencies (%v); run helm dependency build", err)
	}
	if _, err := blank.values(r); err != nil {
		v.note(watch.Position, config.Fatal, "%v", err)
		return
	}
	var objects []*unstructured.Unstructured
	anyRendered := false
	for i, sample := range append([]sample{blank}, given...) {
		rendered, err := sample.render(ctx, r)
		switch {
		case err == nil:
			objects, anyRendered = append(objects, rendered.objects...), true
		case strings.Contains(err.Error(), "parse error"):
			v.note(watch.ChartPosition, config.Fatal, "the chart does not render: %v", err)
		case len(watch.ValuesFrom) > 0 && (i > 0 || len(given) == 0):
			v.note(watch.ChartPosition, config.Advice, "the chart does not render for %s, perhaps because valuesFrom is unknown with no cluster: %v", identify(sample.resource), err)
		case i > 0:
			v.note(watch.ChartPosition, config.Fatal, "the chart does not render for %s: %v", identify(sample.resource), err)
		case len(given) == 0:
			v.note(watch.ChartPosition, config.Advice, "the chart does not render with its defaults alone, so give a custom resource with -f to check the rules: %v", err)
		}
	}
	for _, object := range objects {
		v.checkObject(ctx, watch, object)
	}
	for _, rule := range watch.Drift.Rules {
		if anyRendered && !slices.ContainsFunc(objects, rule.Match.Matches) {
			render := "the chart's default render"
			if len(given) > 0 {
				render += " or that of the given resources"
			}
			v.note(rule.Position, config.Advice, "this rule matches nothing in %s%s", render, matchAdvice(rule.Match, objects))
		}
	}
}

func (v *validation) checkObject(ctx context.Context, watch *config.Watch, object *unstructured.Unstructured) {
	name := object.GetKind() + "/" + object.GetName()
	for _, misspelt := range config.MisspeltAnnotations(object) {
		v.note(watch.ChartPosition, config.Unread, "%s: %s", name, misspelt)
	}
	policy, err := watch.Drift.Explain(object)
	if err != nil {
		for fault := range strings.SplitSeq(err.Error(), "\n") {
			v.note(watch.ChartPosition, config.Fatal, "%s: %s", name, fault)
		}
	}
	_, err = v.strategies.describe(ctx, policy.Strategy.Value, nil)
	if errors.Is(err, host.ErrNotFound) {
		// A name that the file gives has been reported where it stands.
		if annotation := policy.Strategy.Origin.Annotation; annotation != "" {
			v.note(watch.ChartPosition, config.Fatal, "%s: annotation %s: %v", name, annotation, err)
		}
		return
	}
	at := policy.Options.Origin.Position
	if at.Line == 0 && policy.Strategy.Origin.Annotation != "" {
		at = watch.ChartPosition
	} else if at.Line == 0 || slices.ContainsFunc(v.problems, func(p config.Problem) bool { return p.Position == at }) {
		return
	}
	_, err = v.strategies.describe(ctx, policy.Strategy.Value, policy.Options.Value)
	if err != nil {
		v.note(at, config.Fatal, "%s: %v", name, err)
	}
}

// matchAdvice names what comes closest to a rule that matches nothing.
func matchAdvice(match config.Match, objects []*unstructured.Unstructured) string {
	const most = 5
	ofKind := config.Match{Group: "*", Kind: match.Kind, Name: "*", Namespace: "*", Selector: labels.Everything()}
	var kinds, near []string
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
		if ofKind.Matches(object) {
			near = append(near, fmt.Sprintf("%s (%s)", identify(object), object.GetAPIVersion()))
		}
	}
	if len(near) > most {
		near = append(near[:most], "more")
	}
	if len(near) > 0 {
		return "; it has " + strings.Join(near, ", ")
	}
	if nearest := config.Nearest(match.Kind, kinds); nearest != "" {
		return fmt.Sprintf("; did you mean the kind %q?", nearest)
	}
	return ""
}
