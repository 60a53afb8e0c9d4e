package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/route"
	"github.com/skeg-operator/skeg/internal/status"
)

// Kept are the kept recipes of a kind. A nil [*recipestore.Store] is one with none.
type Kept interface {
	Get(ctx context.Context, id string) (*recipe.Recipe, error)
	ForPin(version string) string
	LastGood() string
	Charts() []route.Chart
}

// Origin is what a deployed record says that it was made from.
type Origin struct {
	Recipe, ChartVersion string
	Sealed               bool
	// AtGate is set until it has passed the health gate.
	AtGate bool
}

// OriginOf returns nil for no record.
func OriginOf(record *helm.Record, latest *recipe.Recipe) *Origin {
	if record == nil {
		return nil
	}
	likely := cmp.Or(recipe.OfVersion(record.ChartVersion, latest.Shipped()...), latest)
	return &Origin{
		Recipe:       record.RecipeID(likely),
		ChartVersion: record.ChartVersion,
		Sealed:       record.Revision.Sealed,
		AtGate:       !record.Revision.AtGateSince.IsZero(),
	}
}

// Choice is all that decides which recipe a release is to run.
type Choice struct {
	Kept      Kept
	Effective policy.Effective
	// NeedsSlot is set if the release has to wait for a slot, and Halted if it will get none.
	NeedsSlot, Halted bool
	Slot              rollout.Slot
	// RolledBack, OutsideWindow and Midway are as in [rollout.Facts].
	RolledBack, OutsideWindow, Midway bool
	// Origin is nil if no revision is deployed.
	Origin *Origin
	// Stored are the versions in the resource's status.
	Stored status.Versions
	// RetainedAt is the chart version at which claims were retained from an earlier resource, or "". It counts only with no Origin.
	RetainedAt string
	// Present, if set, is a recipe that the caller has at hand, so that it need not be read.
	Present *recipe.Recipe
	// Proven, if set, is the resource's latest recipe under the last policy that this process has rolled out.
	Proven *recipe.Recipe
}

// Target is the recipe that a release is to run for now.
type Target struct {
	rollout.Target
	Recipe *recipe.Recipe
}

// Choose decides how much of its itinerary a release may take now. It reads a kept recipe only if the release may have to run it, and does not have it already.
func Choose(ctx context.Context, c Choice, way Itinerary) (Target, error) {
	deployed := c.Origin != nil
	var running, pinned, lastGood *recipe.Recipe
	var err error
	if deployed && (c.NeedsSlot || c.RolledBack || c.OutsideWindow || way.IsPinned || way.stays) {
		running, err = c.find(ctx, c.Origin.Recipe)
	}
	// Only the latest chart can have halted a rollout for new resources.
	halted := c.Halted && way.Next == c.Effective.Latest
	if !deployed && halted && err == nil {
		lastGood, err = c.lastGood(ctx)
	}
	if err != nil {
		return Target{}, err
	}
	if lastGood != nil && !c.mayStartWith(lastGood) {
		lastGood = nil
	}
	if way.IsPinned && !way.stays {
		pinned = way.Next
	}
	chosen := rollout.Choose(rollout.Facts{
		Next:          way.Next.ID,
		NoPath:        way.Obstacle != "",
		Requested:     way.IsRequested,
		OutsideWindow: c.OutsideWindow,
		Midway:        c.Midway,
		Deployed:      deployed,
		Running:       idOf(running),
		IsPinned:      way.IsPinned,
		Pinned:        idOf(pinned),
		RolledBack:    c.RolledBack,
		NeedsSlot:     c.NeedsSlot,
		Halted:        halted,
		LastGood:      idOf(lastGood),
		Slot:          c.Slot,
	})
	t := Target{Target: chosen, Recipe: withID(chosen.Recipe, way.Next, running, lastGood)}
	if staysByRecord := t.Reason != rollout.ToLatest && t.Recipe != pinned; staysByRecord && deployed && !c.Origin.Sealed {
		// Anyone could name an old recipe in a record, to have the release taken back to it.
		t.Queued = true
	}
	return t, nil
}

// mayStartWith reports whether a new release may get another recipe than the one that it wants.
func (c Choice) mayStartWith(r *recipe.Recipe) bool {
	takesData := c.runningVersion() == "" || r.Waypoint().Takes(c.runningVersion())
	return takesData && c.requested().Has(r.Version) && !c.bypassesValues(r)
}

// isPinned reports whether a pin holds the release back from the latest recipe that it may have.
// A pin to another version always does. A pin to the same version does only if the release runs that version already,
// and either has another recipe of it, or was pinned after it had failed with this one.
func (c Choice) isPinned(latest *recipe.Recipe) bool {
	pin := c.Effective.Pin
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
	if atHand := withID(id, slices.Concat(c.Effective.Latest.Shipped(), c.Effective.Kind.Own.Latest.Shipped(), []*recipe.Recipe{c.Present})...); atHand != nil {
		return atHand, nil
	}
	return c.Kept.Get(ctx, id)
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
