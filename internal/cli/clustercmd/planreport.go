package clustercmd

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/inspect"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

type planReport struct {
	// Changing and Failing count releases. One that would fail is not counted as changing.
	Changing int              `json:"changing"`
	Failing  int              `json:"failing"`
	Items    []plannedRelease `json:"items"`
}

type plannedRelease struct {
	show.Identity
	plannedChange
}

// plannedChange is all of a release's plan that others may have in common with it.
type plannedChange struct {
	// Action is install, upgrade, rollback, define or none. It is absent after an Error.
	Action string `json:"action,omitempty"`
	Reason string `json:"reason,omitempty"`
	// From and To are chart versions.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Stops are all the versions on the way, if there are several. The objects are those of the first.
	Stops   []string        `json:"stops,omitempty"`
	Objects []plannedObject `json:"objects,omitempty"`
	CRDs    []plannedObject `json:"definitions,omitempty"`
	Rolling []show.Identity `json:"rolling,omitempty"`
	// Regenerated are the objects that get new random values.
	Regenerated []regeneratedObject `json:"regenerated,omitempty"`
	Hooks       []plannedHook       `json:"hooks,omitempty"`
	// Policy is where the entries that apply start.
	Policy   []string `json:"policy,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Refusals are what would make the action fail, and Error is why there is no plan.
	Refusals []string `json:"refusals,omitempty"`
	Error    string   `json:"error,omitempty"`
}

type plannedObject struct {
	show.Identity
	Action apply.Action `json:"action"`
	// Diff is a unified diff from the live object to the planned one.
	Diff string `json:"diff,omitempty"`
	Note string `json:"note,omitempty"`
	// LosesData is set for a deletion that cannot be undone.
	LosesData bool `json:"losesData,omitempty"`
}

type regeneratedObject struct {
	show.Identity
	Paths []string `json:"paths"`
}

type plannedHook struct {
	Kind   string   `json:"kind"`
	Name   string   `json:"name"`
	Events []string `json:"events"`
}

const noAction = "none"

func (c plannedChange) fails() bool {
	return c.Error != "" || len(c.Refusals) > 0
}

func newPlanReport(items []plannedRelease) planReport {
	report := planReport{Items: items}
	for _, item := range items {
		switch {
		case item.fails():
			report.Failing++
		case item.Action != noAction:
			report.Changing++
		}
	}
	return report
}

func identityOf(ref object.Ref) show.Identity {
	return show.Identity{APIVersion: ref.GroupVersion().String(), Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (c *plannedChange) describe(p *inspect.Plan) (err error) {
	f := p.Effects
	c.Action, c.Reason, c.From, c.To, c.Notes = cmp.Or(string(p.Step), noAction), p.Reason, p.From, p.To, p.Notes
	c.Stops = p.Stops
	if p.Step == release.ApplyCRDs && !slices.ContainsFunc(f.CRDs, func(e apply.Effect) bool { return e.Action != apply.Left }) {
		c.Action, c.Reason = noAction, ""
	}
	for _, path := range f.Forgotten {
		c.Warnings = append(c.Warnings, fmt.Sprintf("the value %s is set, and the new chart no longer knows it", path))
	}
	for _, ref := range f.Rolling {
		c.Rolling = append(c.Rolling, identityOf(ref))
	}
	for _, o := range f.Regenerated {
		c.Regenerated = append(c.Regenerated, regeneratedObject{identityOf(o.Ref), o.Paths})
	}
	for _, hook := range f.Hooks {
		c.Hooks = append(c.Hooks, plannedHook{hook.Kind, hook.Name, hook.Events})
	}
	if f.Refusal != nil {
		c.Refusals = append(c.Refusals, f.Refusal.Error())
	}
	c.CRDs, err = c.describeEffects(f.CRDs)
	if err == nil {
		c.Objects, err = c.describeEffects(f.Objects)
	}
	return err
}

func (c *plannedChange) describeEffects(effects []apply.Effect) ([]plannedObject, error) {
	var objects []plannedObject
	for _, effect := range effects {
		if effect.Refusal != nil {
			c.Refusals = append(c.Refusals, effect.Refusal.Error())
		}
		if effect.RefusalBeforeHooks != nil {
			c.Warnings = append(c.Warnings, "unless a hook puts it right first, the server will refuse "+effect.RefusalBeforeHooks.Error())
		}
		diff, err := show.UnifiedDiff(authored(effect.Before), authored(effect.After), "live", "planned")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", effect.Object.Ref, err)
		}
		if diff != "" || effect.Before == nil || effect.Action != apply.Changed {
			objects = append(objects, plannedObject{
				Identity: identityOf(effect.Object.Ref), Action: effect.Action, Diff: diff, Note: effect.Note, LosesData: effect.Action == apply.Deleted && effect.Note != "",
			})
		}
	}
	return objects, nil
}

// authored returns a copy of an object without what the server and kubectl note on it.
func authored(whole map[string]any) map[string]any {
	content := jsonvalue.Clone(whole)
	delete(content, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "ownerReferences"} {
		delete(jsonvalue.Map(content, "metadata"), field)
	}
	delete(jsonvalue.Map(content, "metadata", "annotations"), corev1.LastAppliedConfigAnnotation)
	return content
}
