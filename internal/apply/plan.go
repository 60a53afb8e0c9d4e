package apply

import (
	"context"
	"strings"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// Action is what a change would do to one object.
type Action string

// The actions. An object that is Left or Retained has dropped out of the release, and stays in the cluster.
const (
	Created   Action = "create"
	Changed   Action = "change"
	Recreated Action = "recreate"
	Deleted   Action = "delete"
	Left      Action = "leave"
	Retained  Action = "retain"
)

// Effect is what a change would do to one object. Nothing in it is masked.
type Effect struct {
	Object inventory.Object
	Action Action
	// Before and After are set for an object that is changed or recreated.
	Before, After map[string]any
	// KeepsPods is set for a StatefulSet that is recreated over its running pods.
	KeepsPods bool
	// Note says more about the action.
	Note string
	// Refusal is what the server will not have.
	Refusal error
	// RefusalBeforeHooks is a refusal that a hook would have to end first.
	RefusalBeforeHooks error
}

// Plan is [Change.DryRun] for people. It stores nothing, and returns what would become of each object that is not left alone.
func (c *Change) Plan(ctx context.Context, hooksAhead []inventory.Object) ([]Effect, error) {
	c.planned = map[object.Key]Effect{}
	writes := map[int]refusal.Extent{}
	refusals := map[int]error{}
	for i := range c.Wanted {
		writes[i], refusals[i] = c.write(ctx, i, kube.DryRun)
		if err := refusals[i]; err != nil && refusal.Of(err) == refusal.NotRefused {
			return nil, err
		}
	}
	c.writes = writes
	var effects []Effect
	for i, o := range c.Wanted {
		effect, exists := c.planned[o.Ref.Key()]
		effect.Object = o
		switch err := refusals[i]; {
		case err == nil && writes[i] == refusal.Nothing:
			continue
		case err == nil && exists && writes[i] == refusal.Create:
			effect.Action = Recreated
		case err == nil, c.mayEndByItself(i, err):
		case refusal.MayEndByHooks(o, err, hooksAhead):
			effect.RefusalBeforeHooks = err
		default:
			effect.Refusal = err
		}
		if !exists {
			note, err := c.describeLeftClaims(ctx, o)
			if err != nil {
				return nil, err
			}
			effect.Action, effect.Note = Created, note
		}
		effects = append(effects, effect)
	}
	dropped, err := c.planPruning(ctx)
	return append(effects, dropped...), err
}

// noteUpdate keeps the outcome of a dry run, if that is being asked for. Stored is nil if the server has refused it.
func (c *Change) noteUpdate(o inventory.Object, pair *object.Pair, transition object.Transition, sent map[string]any, stored *kube.Snapshot) {
	if c.planned == nil {
		return
	}
	effect := Effect{Action: Changed, Before: pair.View.Live, After: pair.RenderedChange(transition, sent)}
	if stored != nil {
		// It was JSON enough to become a snapshot.
		decoded, _ := stored.Decode()
		effect.After = decoded.Object
	}
	c.planned[o.Ref.Key()] = effect
}

// noteReplacement adds to the outcome of a dry run what becomes of a StatefulSet's pods and claims.
func (c *Change) noteReplacement(o inventory.Object, keepsPods bool, growths []statefulset.Growth) {
	if c.planned == nil || !keepsPods {
		return
	}
	effect := c.planned[o.Ref.Key()]
	effect.KeepsPods = true
	effect.Note = "its pods are kept"
	for _, growth := range growths {
		effect.Note += "; its claim " + growth.String()
	}
	c.planned[o.Ref.Key()] = effect
}

// describeLeftClaims says what becomes of the claims that an earlier StatefulSet has left to a new one.
func (c *Change) describeLeftClaims(ctx context.Context, o inventory.Object) (string, error) {
	grown, refusals, err := c.growLeftClaims(ctx, o, kube.DryRun)
	var notes []string
	for _, growth := range grown {
		notes = append(notes, "its claim "+growth.String())
	}
	for _, refused := range refusals {
		notes = append(notes, refused.Error())
	}
	return strings.Join(notes, "; "), err
}

var actions = map[fate.Verdict]Action{fate.Leave: Left, fate.Retain: Retained, fate.Delete: Deleted}

// planPruning tells what becomes of the dropped objects in the end, if the upgrade succeeds.
func (c *Change) planPruning(ctx context.Context) ([]Effect, error) {
	var effects []Effect
	pruner := *c.Pruner
	pruner.Effect = kube.DryRun
	pruner.ReleaseFacts.Settled = true
	pruner.Report = func(outcome Outcome) {
		effects = append(effects, Effect{Object: outcome.Object, Action: actions[outcome.Fate.Verdict], Note: outcome.Fate.Reason})
	}
	pruner.Tolerate = func(u Unwanted, err error) bool {
		effects = append(effects, Effect{Object: u.Object, Action: Left, Note: err.Error()})
		return !waiting.Helps(err)
	}
	dry := *c
	dry.Pruner = &pruner
	err := dry.pruneAll(ctx)
	return effects, err
}

// Rolls reports whether an effect has a workload's pods replaced.
func (e Effect) Rolls() bool {
	before := e.Before
	if e.Action == Recreated && !e.KeepsPods {
		before = nil
	}
	return e.Refusal == nil && object.Rolls(e.Object.Ref.GroupKind(), before, e.After)
}

// ChangesContent reports whether an effect is more than a change of metadata, or than leaving an object where it is.
func (e Effect) ChangesContent() bool {
	switch e.Action {
	case Left, Retained:
		return false
	case Changed:
		return e.Refusal != nil || refusal.ExtentOf(e.After, e.Before) == refusal.Update
	default:
		return true
	}
}
