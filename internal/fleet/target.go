package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/rollout"
)

// Kept are the kept recipes of a kind. A nil [*recipestore.Store] is one with none.
type Kept interface {
	Get(ctx context.Context, id string) (*recipe.Recipe, error)
	ForPin(version string) string
	LastGood() string
	Versions() []string
}

// Origin is what a deployed record says that it was made from.
type Origin struct {
	Recipe, ChartVersion string
	Sealed               bool
}

// OriginOf returns nil for no record.
func OriginOf(record *helm.Record, latest *recipe.Recipe) *Origin {
	if record == nil {
		return nil
	}
	return &Origin{Recipe: record.RecipeID(latest), ChartVersion: record.ChartVersion, Sealed: record.Revision.Sealed}
}

// Choice is all that decides which recipe a release is to run.
type Choice struct {
	Kept      Kept
	Effective policy.Effective
	// NeedsSlot is set if the release has to wait for a slot, and Halted if it will get none.
	NeedsSlot, Halted bool
	Slot              rollout.Slot
	// RolledBack is as in [rollout.Facts].
	RolledBack bool
	// Origin is nil if no revision is deployed.
	Origin *Origin
	// Present, if set, is a recipe that the caller has at hand, so that it need not be read.
	Present *recipe.Recipe
	// Proven, if set, is the resource's latest recipe under the last policy that this process has rolled out.
	Proven *recipe.Recipe
}

// Target is the recipe that a release is to run for now.
type Target struct {
	rollout.Target
	Recipe *recipe.Recipe
	// Fault is a pin that cannot be followed.
	Fault error
}

// Choose reads a kept recipe only if the release may have to run it, and does not have it already.
func Choose(ctx context.Context, c Choice) (Target, error) {
	latest, pin := c.Effective.Latest, c.Effective.Pin
	deployed, isPinned := c.Origin != nil, c.isPinned()
	var running, pinned, lastGood *recipe.Recipe
	var err error
	if deployed && (c.NeedsSlot || isPinned || c.RolledBack) {
		running, err = c.find(ctx, c.Origin.Recipe)
	}
	// A pin never moves a release that has its version already.
	hasVersion := deployed && c.Origin.ChartVersion == pin
	if isPinned && !hasVersion && err == nil {
		pinned, err = c.pinned(ctx)
	}
	if !deployed && c.Halted && err == nil {
		lastGood, err = c.lastGood(ctx)
	}
	if err != nil {
		return Target{}, err
	}

	chosen := rollout.Choose(rollout.Facts{
		Latest:     latest.ID,
		Deployed:   deployed,
		Running:    idOf(running),
		IsPinned:   isPinned,
		Pinned:     idOf(pinned),
		RolledBack: c.RolledBack,
		NeedsSlot:  c.NeedsSlot,
		Halted:     c.Halted,
		LastGood:   idOf(lastGood),
		Slot:       c.Slot,
	})
	t := Target{Target: chosen, Recipe: withID(chosen.Recipe, latest, running, pinned, lastGood)}
	if staysByRecord := t.Reason != rollout.ToLatest && pinned == nil; staysByRecord && deployed && !c.Origin.Sealed {
		// Anyone could name an old recipe in a record, to have the release taken back to it.
		t.Queued = true
	}
	if isPinned && pinned == nil && !hasVersion {
		t.Fault = fmt.Errorf("the annotation %s names the chart version %s, which is not kept; those kept are: %s",
			config.PinAnnotation, pin, cmp.Or(strings.Join(c.Kept.Versions(), ", "), "none"))
	}
	return t, nil
}

// isPinned reports whether a pin holds the release back. One to the latest version does so only for a release
// that runs that version: with another recipe, or with the latest if it was pinned after it had failed with that.
func (c Choice) isPinned() bool {
	pin, latest := c.Effective.Pin, c.Effective.Latest
	if pin != latest.Version || c.Origin == nil || c.Origin.ChartVersion != pin {
		return pin != "" && pin != latest.Version
	}
	afterFailing := c.Slot.Failed && !c.Slot.WasPinned
	return c.Origin.Recipe != latest.ID || afterFailing
}

func idOf(r *recipe.Recipe) string {
	if r == nil {
		return ""
	}
	return r.ID
}

// withID returns the first of some recipes that has an ID, or nil.
func withID(id string, recipes ...*recipe.Recipe) *recipe.Recipe {
	if at := slices.IndexFunc(recipes, func(r *recipe.Recipe) bool { return r != nil && r.ID == id }); at >= 0 {
		return recipes[at]
	}
	return nil
}

// find returns nil for a recipe that is not kept.
func (c Choice) find(ctx context.Context, id string) (*recipe.Recipe, error) {
	if atHand := withID(id, c.Effective.Latest, c.Effective.Kind.Own.Latest, c.Present); atHand != nil {
		return atHand, nil
	}
	return c.Kept.Get(ctx, id)
}

func (c Choice) pinned(ctx context.Context) (*recipe.Recipe, error) {
	kept, err := c.find(ctx, c.Kept.ForPin(c.Effective.Pin))
	return c.Effective.Patched(kept), err
}

// lastGood returns the last good recipe, with the policy's patches. If that recipe is the operator's latest, only the patches
// can have failed. It then has the last patches that were rolled out. It returns nil if those are not known, as after a restart.
func (c Choice) lastGood(ctx context.Context) (*recipe.Recipe, error) {
	kept, err := c.find(ctx, c.Kept.LastGood())
	switch {
	case kept == nil || kept.ID != c.Effective.Kind.Own.Latest.ID:
		return c.Effective.Patched(kept), err
	case c.Proven == nil && !c.Effective.Kind.HasEntries():
		return kept, nil
	}
	return c.Proven, nil
}
