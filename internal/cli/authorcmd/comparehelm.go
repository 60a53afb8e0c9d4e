package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
)

type compareHelmOptions struct {
	project project.Project
	samples project.Samples
	format  show.Format
}

func compareHelmCommand() *cobra.Command {
	var o compareHelmOptions
	command := &cobra.Command{
		Use:   "compare-helm",
		Short: "Show whether the charts render differently under Helm 4",
		Long: `Render each chart under Helm 3 and under Helm 4, with its default values and with any custom resources given by -f,
both as an install and as an upgrade. Show the objects, hooks and CRDs that differ, with Secrets masked.
The order of the objects is not compared, and neither is a field that has anything random in it.
No cluster is needed, so lookup finds nothing and valuesFrom sources are unknown.
The exit status is 0 with no difference, 1 with differences, and 2 after an error.`,
		Example: `  # The defaults and a project's samples
  skeg compare-helm -f config/samples

  # The resources of a cluster
  kubectl get shops -A -o yaml | skeg compare-helm -f -`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	exit.ByDifference(command, o.run)
	o.project.AddFlags(command)
	o.samples.AddFlags(command, "custom resources to render as well as the defaults")
	o.format.AddFlag(command)
	return command
}

func (o *compareHelmOptions) run(command *cobra.Command, args []string) (differs bool, _ error) {
	if err := cobra.NoArgs(command, args); err != nil {
		return false, err
	}
	if err := o.project.Load(command); err != nil {
		return false, err
	}
	given, err := o.samples.Read(command, o.project.Watches)
	if err != nil {
		return false, err
	}
	var all []project.Sample
	for i := range o.project.Watches {
		all = append(all, o.samples.Blank(&o.project.Watches[i]))
	}
	report := helmReport{Items: []helmComparison{}}
	var faults []error
	for i, s := range append(all, given...) {
		item, err := o.compare(command.Context(), o.project.Govern(s))
		item.Defaults = i < len(all)
		hasSamples := slices.ContainsFunc(given, func(other project.Sample) bool { return other.Watch == s.Watch })
		switch {
		case err == nil:
			report.Items = append(report.Items, item)
		case !item.Defaults || !hasSamples:
			// A chart may need values, and then only its samples count.
			faults = append(faults, fmt.Errorf("%s: %w", item.Identity, err))
		}
	}
	out := command.OutOrStdout()
	err = o.format.Print(out, report, func() string { return report.text(show.PaletteFor(out)) })
	return slices.ContainsFunc(report.Items, helmComparison.differs), errors.Join(append(faults, err)...)
}

// compare returns an error only if neither version renders the resource.
func (o *compareHelmOptions) compare(ctx context.Context, s project.Governed) (helmComparison, error) {
	item := helmComparison{Identity: show.Identify(s.Resource)}
	merged, err := s.Values(s.Recipe)
	if err != nil {
		return item, err
	}
	noted, err := o.project.NotedOf(s.Watch)
	if err != nil {
		return item, err
	}
	in := render.PreviewInputs(merged, s.Resource.GetName(), s.Resource.GetNamespace(), slices.Concat(o.samples.APIVersions, noted.APIVersions))
	if err := item.fill(ctx, s.Recipe, in); err != nil || item.differs() {
		return item, err
	}
	// For a running release, the move is an upgrade. Some charts render that only with what they look up.
	in.Install = false
	in.Revision = 2
	if err := item.fill(ctx, s.Recipe, in); !errors.Is(err, errNeitherRenders) {
		return item, err
	}
	return item, nil
}

var errNeitherRenders = errors.New("neither version renders it")

// fill renders a recipe under both versions, and notes what differs.
func (c *helmComparison) fill(ctx context.Context, r *recipe.Recipe, in render.Inputs) error {
	three, threeErr := renderUnder(ctx, r, helmversion.Three, in)
	four, fourErr := renderUnder(ctx, r, helmversion.Four, in)
	masks := &mask.Set{}
	masks.PutRendered("renders", slices.Concat(three, four))
	switch {
	case threeErr != nil && fourErr != nil:
		return fmt.Errorf("%w: %w", errNeitherRenders, fourErr)
	case threeErr != nil:
		c.Failure = "only Helm 4 renders it: " + masks.Text(threeErr.Error())
		return nil
	case fourErr != nil:
		c.Failure = "only Helm 3 renders it: " + masks.Text(fourErr.Error())
		return nil
	}
	in.Later = true
	twin, err := renderUnder(ctx, r, helmversion.Four, in)
	if err == nil {
		c.Objects, err = differences(three, object.Renders{First: four, Second: twin}, masks)
	}
	return err
}

func renderUnder(ctx context.Context, r *recipe.Recipe, helm helmversion.Version, in render.Inputs) ([]*unstructured.Unstructured, error) {
	under, err := r.Under(helm)
	if err != nil {
		return nil, err
	}
	preview, err := render.PreviewOf(ctx, under, in)
	return slices.Concat(preview.Objects, preview.Hooks, preview.Tests, preview.CRDs), err
}

// differences compares the objects of Helm 3 with two renders of Helm 4, which show what is random.
func differences(three []*unstructured.Unstructured, four object.Renders, masks *mask.Set) ([]differingObject, error) {
	var found []differingObject
	for _, pair := range pairUp(three, four) {
		before, after := masks.Pair(pair.before, pair.after)
		diff, err := show.UnifiedDiff(before, after, "Helm 3", "Helm 4")
		if err != nil {
			return nil, err
		}
		o := &unstructured.Unstructured{Object: pair.after}
		if pair.after == nil {
			o.Object = pair.before
		}
		found = append(found, differingObject{Identity: show.Identify(o), Diff: diff})
	}
	return found, nil
}

// objectPair is an object under Helm 3 and under Helm 4. Either may be nil.
type objectPair struct{ before, after map[string]any }

// pairUp returns the objects that differ in more than what is random.
func pairUp(three []*unstructured.Unstructured, four object.Renders) []objectPair {
	unpaired := slices.Clone(three)
	var pairs []objectPair
	for i, o := range four.First {
		twin := o
		if len(four.Second) == len(four.First) {
			twin = four.Second[i]
		}
		at := slices.IndexFunc(unpaired, func(other *unstructured.Unstructured) bool {
			hasRandomName := o.GetName() != twin.GetName()
			return object.Is(o)(other) || hasRandomName && !object.FieldDiffers(other.Object, o.Object, twin.Object)
		})
		if at < 0 {
			pairs = append(pairs, objectPair{after: o.Object})
			continue
		}
		before := unpaired[at].Object
		unpaired = slices.Delete(unpaired, at, at+1)
		if object.FieldDiffers(before, o.Object, twin.Object) {
			after := jsonvalue.Clone(o.Object)
			fields.Copy(after, rendering.RandomFields(before, o.Object, twin.Object, nil), before, nil)
			pairs = append(pairs, objectPair{before, after})
		}
	}
	for _, o := range unpaired {
		pairs = append(pairs, objectPair{before: o.Object})
	}
	return pairs
}
