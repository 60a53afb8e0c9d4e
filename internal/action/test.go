package action

import (
	"context"
	"errors"
	"fmt"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/hook"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/status"
)

// test runs the chart's tests, and stores how they have ended. That is the health gate's to judge, so a test that fails does not fail the step.
func (a *action) test(ctx context.Context) error {
	record := a.records.Deployed
	data := a.manifests.DataOf(record)
	s := a.newSequence(record, data, object.ByReference)
	err := a.checkTestNamespaces(record.Output.Hooks, data)
	if err == nil {
		err = s.Run(ctx, s.HooksAt(render.Test, record.Output.Hooks))
	}
	switch {
	case err == nil:
		a.tools.Reporter.Note("TestsPassed", fmt.Sprintf("Revision %d has passed the chart's tests", record.Revision.Number))
		return nil
	case errors.Is(err, waiting.ErrResourceGoing), a.fail(ctx, err) == release.Transient:
		return err
	}
	s.Progress.TestFailure = status.Sentence(a.tools.Masks.Text(a.result.Err.Error()), status.MaxCause)
	a.result.Err = nil
	a.result.Failure = release.Failure{}
	return s.Save(ctx)
}

// checkTestNamespaces keeps a resource's values from sending a test into another namespace. The check of a render leaves tests out, since most never run.
func (a *action) checkTestNamespaces(hooks []render.Hook, data release.Data) error {
	limit := baseline.NamespacesFor(a.tools.Watch, a.request.Resource)
	for _, test := range hook.At(render.Test, hooks) {
		objects, err := a.manifests.PlaceHook(test.Hook, data, object.ByReference)
		if err != nil {
			return err
		}
		for _, o := range objects {
			isElsewhere := o.Ref.Namespace != "" && o.Ref.Namespace != a.request.Resource.GetNamespace()
			if limit != nil && test.IsTest() && isElsewhere && !config.MatchesAny(limit.Allowed, o.Ref.Namespace) {
				return baseline.Refusal(o.Ref, baseline.UseOf(o.Ref, false))
			}
		}
	}
	return nil
}
