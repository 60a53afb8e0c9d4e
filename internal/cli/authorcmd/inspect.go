package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/controller"
	"github.com/skeg-operator/skeg/internal/drift"
)

// concurrentInspections hides the round trips to a distant cluster without loading it much.
const concurrentInspections = 4

// inUse asks the inspector for the strategies that the watch and the chart pick.
const inUse = ""

// inspect checks resources with the operator's engine. One that was asked for by
// name must have a release; in a listing, those with none are skipped.
func (o *diffOptions) inspect(command *cobra.Command, access *rest.Config, resources []sample, named bool) (diffReport, error) {
	inspector, err := controller.NewInspector(access, o.project.recipes, o.project.strategyDirs)
	if err != nil {
		return diffReport{}, err
	}
	defer inspector.Close()
	var compared []string
	if o.compare {
		compared = config.BuiltInStrategies()
	}
	progress := startProgress(command.ErrOrStderr(), "Checked", "resource", len(resources))
	defer progress.stop()

	items := make([]comparedResource, len(resources))
	var running errgroup.Group
	running.SetLimit(concurrentInspections)
	for i, resource := range resources {
		running.Go(func() error {
			defer progress.step()
			item, err := inspectOne(command.Context(), inspector, resource, compared)
			if errors.Is(err, controller.ErrNotDeployed) && !named {
				item.Skipped = err.Error()
			} else if err != nil {
				item.Error = err.Error()
			}
			items[i] = item
			return command.Context().Err()
		})
	}
	err = running.Wait()
	return newDiffReport(items), err
}

func inspectOne(ctx context.Context, inspector *controller.Inspector, s sample, compared []string) (comparedResource, error) {
	item := comparedResource{identity: identify(s.resource), Objects: []comparedObject{}}
	inspection, err := inspector.Inspect(ctx, s.watch, s.resource, append([]string{inUse}, compared...)...)
	if err != nil {
		return item, err
	}
	item.Revision, item.UpgradeDue = inspection.Revision, inspection.UpgradeDue
	for i, comparison := range inspection.Objects[inUse] {
		ref := comparison.Finding.Ref
		object := comparedObject{
			identity: identity{ref.GroupVersion().String(), ref.Kind, ref.Namespace, ref.Name},
			Strategy: comparison.Finding.Strategy,
			outcome:  outcomeOf(comparison),
		}
		if object.Verdict.isDrift() {
			object.Diff, err = unifiedDiff(comparison.Live, comparison.Repaired)
			if err != nil {
				return item, fmt.Errorf("%s: %w", object.identity, err)
			}
		}
		if compared != nil {
			object.Compare = map[string]outcome{}
		}
		for _, name := range compared {
			object.Compare[name] = outcomeOf(inspection.Objects[name][i])
		}
		item.Objects = append(item.Objects, object)
	}
	return item, nil
}

func outcomeOf(comparison drift.Comparison) outcome {
	c := comparison.Finding
	result := outcome{Reason: string(c.Reason), Message: c.Cause, Paths: c.Paths, Managers: c.Managers}
	switch {
	case comparison.Disabled:
		return outcome{Verdict: verdictDisabled}
	case c.Reason == drift.OwnedElsewhere:
		result.Verdict, result.Message = verdictDrifted, "it belongs to "+c.Holder
	case c.Reason == "":
		result.Verdict = verdictInSync
	case !c.Reason.IsDrift():
		result.Verdict = verdictFailed
	case c.Missing:
		result.Verdict = verdictMissing
	default:
		result.Verdict = verdictDrifted
	}
	return result
}

// unifiedDiff runs in kubectl diff's direction: from what is there to what would be.
func unifiedDiff(live, repaired map[string]any) (string, error) {
	var sides [2][]string
	for i, object := range []map[string]any{live, repaired} {
		if object == nil {
			continue
		}
		text, err := yaml.Marshal(object)
		if err != nil {
			return "", err
		}
		sides[i] = slices.Collect(strings.Lines(string(text)))
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: sides[0], B: sides[1], FromFile: "live", ToFile: "repaired", Context: 3})
}
