package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// edit is a rendered object as it would be in a cluster after a case's edit.
type edit struct {
	testCase testCase
	governed project.Governed
	desired  *unstructured.Unstructured
	schema   *strategy.Schema
	// live has no object after a deletion. Changed is where it differs from the desired one.
	live    object.Live
	changed []fields.Path
	// autoscaled is set if the chart renders an autoscaler for the object.
	autoscaled bool
}

func newEdit(c testCase, g project.Governed, rendered []*unstructured.Unstructured) (*edit, error) {
	desired, err := c.target(rendered)
	if err != nil {
		return nil, err
	}
	e := &edit{testCase: c, governed: g, desired: desired, schema: builtInSchema(desired.GroupVersionKind())}
	e.autoscaled = slices.ContainsFunc(rendered, func(o *unstructured.Unstructured) bool {
		target := jsonvalue.Map(o.Object, "spec", "scaleTargetRef")
		return o.GetKind() == "HorizontalPodAutoscaler" && target["kind"] == desired.GetKind() && target["name"] == desired.GetName()
	})
	if string(c.Edit) == deletion {
		return e, nil
	}
	edited, err := render.Patch(desired, config.Patch{JSON: string(c.Edit)})
	if err != nil || edited == nil {
		return e, err
	}
	e.changed = fields.Diff(desired.Object, edited.Object, e.schema)
	if len(e.changed) == 0 {
		return nil, errors.New("the edit changes nothing")
	}
	e.live.Object = edited.Object
	// The operator has written the object, and the editor owns what it has set since.
	theirs := fieldpath.NewSet(slices.DeleteFunc(slices.Clone(e.changed), func(path fields.Path) bool { return fields.Get(edited.Object, path, e.schema) == nil })...)
	for name, owned := range map[string]*fieldpath.Set{object.FieldManager: fieldpath.NewSet(), c.By: theirs} {
		text, err := owned.ToJSON()
		if err != nil {
			return nil, err
		}
		e.live.Managers = append(e.live.Managers, object.Manager{Name: name, Operation: "Update", APIVersion: desired.GetAPIVersion(), Fields: text})
	}
	return e, nil
}

// judge fills in what becomes of the edit, and why.
func (e *edit) judge(ctx context.Context, programs project.Strategies, result *testResult) error {
	watch, resource := e.governed.Watch, e.governed.Resource
	policy, badAnnotation := watch.Drift.Resolve(e.desired)
	ceiling, err := watch.CeilingOf(resource.GetAnnotations(), e.testCase.At)
	if err := errors.Join(badAnnotation, err); err != nil {
		return err
	}
	explained, err := explainObject(ctx, programs, watch.Drift, e.desired, ceiling)
	if err != nil {
		return err
	}
	result.Because = explained.lines()
	mode := min(policy.Mode, ceiling.Mode)
	result.Got = fateLeft
	if mode == config.Disabled {
		return nil
	}
	result.Got, err = e.underCorrect(ctx, programs, policy, result)
	if mode == config.Warn && result.Got != fateLeft {
		result.Got = fateReported
	}
	return err
}

// underCorrect returns what would become of the edit if drift were corrected.
func (e *edit) underCorrect(ctx context.Context, programs project.Strategies, policy config.Policy, result *testResult) (fate, error) {
	if e.live.Object == nil {
		if object.Expires(e.desired.GroupVersionKind().GroupKind(), e.desired.Object) {
			return fateLeft, nil
		}
		return fateReverted, nil
	}
	if e.schema == nil {
		result.Notes = append(result.Notes, fmt.Sprintf("the schema of %s is unknown with no server, so each of its lists counts as one value", e.desired.GetKind()))
	}
	ref := object.Ref{Resource: object.Resource{GroupVersionKind: e.desired.GroupVersionKind()}, Namespace: e.desired.GetNamespace(), Name: e.desired.GetName()}
	outcome, err := drift.NewStrategies(programs.Host).Try(ctx, drift.Query{
		Policy: policy, Resource: drift.ResourceOf(e.governed.Resource), Now: e.testCase.At,
		Pair: func(leaves []pointer.Pattern) (*object.Pair, error) {
			return object.NewPair(ref, e.desired.Object, e.live, e.schema, object.Sharing{Ignore: policy.Ignore, Leaves: leaves, Autoscaled: e.autoscaled})
		},
		DryRun: func(_ *object.Pair, visible map[string]any) (map[string]any, error) { return visible, nil },
	})
	if err != nil {
		return "", err
	}
	said := outcome.Remarks
	if len(said.Tolerated) > 0 {
		result.Because = append(result.Because, strings.TrimSuffix("tolerated: "+strings.Join(said.Tolerated, ", ")+": "+said.Toleration, ": "))
	}
	if said.Warning != "" {
		result.Notes = append(result.Notes, "the strategy warns: "+said.Warning)
	}
	if outcome.Repaired == nil {
		return fateLeft, nil
	}
	staying := slices.DeleteFunc(slices.Clone(e.changed), func(path fields.Path) bool {
		return !jsonvalue.Equal(fields.Get(outcome.Repaired, path, e.schema), fields.Get(e.live.Object, path, e.schema))
	})
	switch len(staying) {
	case 0:
		return fateReverted, nil
	case len(e.changed):
		return fateLeft, nil
	}
	result.Because = append(result.Because, "what stays: "+strings.Join(fields.FormatAll(staying), ", "))
	return fatePartlyReverted, nil
}
