package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/route"
)

// Itinerary is which chart a release is to end up with, and the way there. Slots and windows say only when.
type Itinerary struct {
	// From is the version that the release, or else its data, has. It is empty for a new release.
	From string
	// Wanted is the version that the pin names, or else the newest that the resource asks for. It is empty if there is none.
	Wanted string
	// Stops are the versions that are still to be deployed, Wanted last.
	Stops []string
	// Next is the recipe of the first stop. It is never nil: if the release has to stay as it is, this is the recipe by which its records are read.
	Next *recipe.Recipe
	// IsPinned is set if a pin decides, and IsRequested if the resource has itself asked for another version.
	IsPinned, IsRequested bool
	// Obstacle says why the release cannot get what is wanted, and Fault is set as well if a user has asked for what does not exist.
	Obstacle string
	Fault    error
	// Reachable are the versions that the resource could ask for and get.
	Reachable []string
	// stays is set if the release keeps the recipe that it has.
	stays bool
}

// IsOnItsWay reports whether the next recipe is only a stop.
func (i Itinerary) IsOnItsWay() bool {
	return !i.stays && i.Next.Version != i.Wanted
}

// Plan works out a release's itinerary.
func Plan(ctx context.Context, c Choice) (Itinerary, error) {
	way := Itinerary{From: c.runningVersion(), Next: c.Effective.Latest, Reachable: c.reachable()}
	wanted, err := c.wanted(ctx)
	if err != nil {
		return way, err
	}
	pin := c.Effective.Pin
	way.IsPinned = pin != "" && (wanted == nil || c.isPinned(wanted))
	switch {
	case way.IsPinned && c.Origin != nil && c.Origin.ChartVersion == pin:
		// A pin never moves a release that has its version already.
		way.Wanted = pin
		way.stays = true
		return way, nil
	case way.IsPinned:
		if wanted, err = c.ofVersion(ctx, pin); wanted == nil {
			way.Fault = fmt.Errorf("the annotation %s names the chart version %s, which is not kept; those kept are: %s", config.PinAnnotation, pin, c.choices())
			way.stays = true
			return way, err
		}
	case wanted == nil:
		way.Fault = cmp.Or(c.Effective.RequestErr,
			fmt.Errorf("%s is %q, and no chart has such a version; there are: %s", strings.Join(c.Effective.Watch.VersionFrom, "."), c.Effective.Request, c.choices()))
		way.Obstacle = way.Fault.Error()
		way.stays = true
		return way, nil
	}
	if c.bypassesValues(wanted) {
		way.Fault = fmt.Errorf("version %s is from before this kind had a spec of its own, so only a release that runs it can have it", wanted.Version)
		way.Obstacle = way.Fault.Error()
		way.stays = true
		return way, nil
	}
	return c.towards(wanted, way), nil
}

// bypassesValues reports whether a kept recipe would newly hand the whole spec to the chart, which the latest one's `values` prevent.
func (c Choice) bypassesValues(r *recipe.Recipe) bool {
	runsIt := c.Origin != nil && c.Origin.ChartVersion == r.Version
	return !runsIt && r.Settings().Values == nil && c.Effective.Latest.Settings().Values != nil
}

// towards completes an itinerary for a recipe that exists.
func (c Choice) towards(wanted *recipe.Recipe, way Itinerary) Itinerary {
	shipped, from := c.Effective.Latest.Shipped(), c.runningVersion()
	way.Wanted = wanted.Version
	way.Next = wanted
	if from == "" {
		return way
	}
	hasAskedAnew := c.Stored.MetRequest != nil && *c.Stored.MetRequest != c.Effective.Request
	// With no policy to go by, nothing moves.
	way.IsRequested = (hasAskedAnew || !c.requested().Has(from)) && c.Effective.Kind.Fault == nil
	if from == wanted.Version {
		return way
	}
	way.Stops = route.Find(from, wanted.Waypoint(), recipe.Waypoints(shipped))
	if way.Stops == nil {
		way.Obstacle = fmt.Sprintf("version %s can be reached only from %q, and no way leads there from %s", wanted.Version, wanted.Waypoint().From, from)
		if c.Origin == nil {
			way.Obstacle += ", which its data is from"
		}
		way.stays = true
		return way
	}
	candidates := append([]*recipe.Recipe{wanted}, shipped...)
	switch isShipped := recipe.OfVersion(from, shipped...) != nil; {
	case c.Origin == nil && isShipped:
		// An install runs no upgrade hook and has no gate. So data gets its own version first, and is upgraded from there.
		way.Stops = slices.Insert(way.Stops, 0, from)
	case c.Origin != nil && c.Origin.AtGate && isShipped && route.Compare(wanted.Version, from) > 0:
		way.Next = recipe.OfVersion(c.nextFromGate(wanted, candidates), candidates...)
		return way
	}
	way.Next = recipe.OfVersion(way.Stops[0], candidates...)
	return way
}

// nextFromGate returns the next version of a release that has not passed the health gate. That revision proves nothing,
// so the way is planned from the version before it. The release then stays, unless a newer chart can take its stop's place.
func (c Choice) nextFromGate(wanted *recipe.Recipe, candidates []*recipe.Recipe) string {
	running := c.Origin.ChartVersion
	stops := route.Find(c.Stored.UpgradedFrom, wanted.Waypoint(), recipe.Waypoints(candidates))
	if stops == nil || route.Compare(stops[0], running) < 0 {
		return running
	}
	if first := recipe.OfVersion(stops[0], candidates...); !first.Waypoint().Takes(running) {
		return running
	}
	return stops[0]
}

// runningVersion returns "" for a new release.
func (c Choice) runningVersion() string {
	if c.Origin == nil {
		return cmp.Or(c.RetainedAt, c.Stored.Running)
	}
	return c.Origin.ChartVersion
}

func (c Choice) requested() route.Range {
	// It has been read before.
	requested, _ := route.ParseRange(c.Effective.Request)
	return requested
}

// wanted returns the recipe that the resource asks for, pins aside, or nil if there is none.
func (c Choice) wanted(ctx context.Context) (*recipe.Recipe, error) {
	switch {
	case c.Effective.RequestErr != nil:
		return nil, nil
	case c.Effective.Request == "":
		return c.Effective.Latest, nil
	}
	running, err := c.keptRunning(ctx)
	if err != nil {
		return nil, err
	}
	versions := versionsOf(c.charts())
	if running != nil {
		versions = append(versions, running.Version)
	}
	newest := c.requested().Newest(versions)
	if found, err := c.ofVersion(ctx, newest); found != nil || err != nil {
		return found, err
	}
	return recipe.OfVersion(newest, running), nil
}

// keptRunning returns the running recipe if its version is asked for, and no longer shipped. It may never have been the operator's latest.
func (c Choice) keptRunning(ctx context.Context) (*recipe.Recipe, error) {
	o := c.Origin
	if o == nil || !o.Sealed || !c.requested().Has(o.ChartVersion) || slices.Contains(versionsOf(c.charts()), o.ChartVersion) {
		return nil, nil
	}
	return c.find(ctx, o.Recipe)
}

// ofVersion returns the shipped recipe of a version, or else the kept one that a pin stands for, or nil.
func (c Choice) ofVersion(ctx context.Context, version string) (*recipe.Recipe, error) {
	if shipped := recipe.OfVersion(version, c.Effective.Latest.Shipped()...); shipped != nil {
		return shipped, nil
	}
	kept, err := c.find(ctx, c.Kept.ForPin(version))
	return c.Effective.Patched(kept), err
}

// charts returns the shipped charts, and then the kept ones of other versions.
func (c Choice) charts() []route.Chart {
	charts := recipe.Waypoints(c.Effective.Latest.Shipped())
	for _, kept := range c.Kept.Charts() {
		if !slices.Contains(versionsOf(charts), kept.Version) {
			charts = append(charts, kept)
		}
	}
	return charts
}

func versionsOf(charts []route.Chart) []string {
	versions := make([]string, len(charts))
	for i, chart := range charts {
		versions[i] = chart.Version
	}
	return versions
}

func (c Choice) choices() string {
	return strings.Join(versionsOf(c.charts()), ", ")
}

// reachable returns nil for a new release, and for a watch whose status says nothing of versions.
func (c Choice) reachable() []string {
	if c.runningVersion() == "" || !c.Effective.HasVersions() {
		return nil
	}
	return route.Reachable(c.runningVersion(), c.charts(), recipe.Waypoints(c.Effective.Latest.Shipped()))
}
