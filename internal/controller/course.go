package controller

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/shelf"
)

// compass is all that decides which recipe a release is to run.
type compass struct {
	shelf *shelf.Shelf
	terms *terms
	offer *offer
	// paced is set if the release has to wait for its turn, and halted if that will not come.
	paced, halted bool
	pin           string
	ticket        rollout.Ticket
	// origin is that of the deployed revision, or nil. Present is the recipe that the release had on its last pass.
	origin  *origin
	present *recipe.Recipe
	// proven is the resource's offer under the last terms that this process has rolled out, or nil.
	proven *offer
}

// origin is what a record says that it was made from.
type origin struct {
	recipe, chartVersion string
	sealed               bool
}

// heading is a release's course, with its recipe.
type heading struct {
	course rollout.Course
	recipe *recipe.Recipe
	// fault is a pin that cannot be followed.
	fault error
}

// heading reads a kept recipe only if the release may have to run it, and does not have it already.
func (c compass) heading(ctx context.Context) (heading, error) {
	latest := c.offer.latest
	s := rollout.Standing{Latest: latest.ID, Deployed: c.origin != nil, Paced: c.paced, Halted: c.halted, Ticket: c.ticket}
	// A pin to the latest version holds back only a release that runs that version, and was pinned after it had failed with the latest recipe.
	afterFailing := c.ticket.Failed && !c.ticket.WasPinned && s.Deployed && c.origin.chartVersion == c.pin
	s.IsPinned = c.pin != "" && (c.pin != latest.Version || afterFailing)

	var running, pinned, lastGood *recipe.Recipe
	var err error
	if s.Deployed && (s.Paced || s.IsPinned) {
		running, err = c.find(ctx, c.origin.recipe)
	}
	if s.IsPinned && c.pin != latest.Version && err == nil {
		pinned, err = c.pinned(ctx, running)
	}
	if !s.Deployed && s.Halted && err == nil {
		lastGood, err = c.lastGood(ctx)
	}
	if err != nil {
		return heading{}, err
	}
	recipes := map[string]*recipe.Recipe{latest.ID: latest}
	offered := func(r *recipe.Recipe) string {
		if r == nil {
			return ""
		}
		recipes[r.ID] = cmp.Or(recipes[r.ID], r)
		return r.ID
	}
	s.Running, s.Pinned, s.LastGood = offered(running), offered(pinned), offered(lastGood)
	h := heading{course: rollout.Choose(s)}
	h.recipe = recipes[h.course.Recipe]
	if h.course.Reason == rollout.NotAdmitted && s.Deployed && !c.origin.sealed {
		// Anyone could name an old recipe in a record, to have the release taken back to it.
		h.course.Queued = true
	}
	if s.IsPinned && pinned == nil && (!s.Deployed || c.origin.chartVersion != c.pin) {
		h.fault = fmt.Errorf("the annotation %s names the chart version %s, which is not kept; those kept are: %s",
			config.PinAnnotation, c.pin, cmp.Or(strings.Join(c.shelf.Versions(), ", "), "none"))
	}
	return h, nil
}

// find returns nil for a recipe that is not kept.
func (c compass) find(ctx context.Context, id string) (*recipe.Recipe, error) {
	for _, known := range []*recipe.Recipe{c.offer.latest, c.terms.own.latest, c.present} {
		if known != nil && known.ID == id {
			return known, nil
		}
	}
	return c.shelf.Get(ctx, id)
}

// pinned leaves a release that has the pinned recipe as it is, whatever patches the policy has by now.
func (c compass) pinned(ctx context.Context, running *recipe.Recipe) (*recipe.Recipe, error) {
	kept, err := c.find(ctx, c.shelf.Newest(c.pin))
	if kept != nil && running != nil && running.Extends(kept) {
		return running, nil
	}
	return c.terms.patched(kept, c.offer), err
}

// lastGood goes back to the policy's earlier patches, or to none, if its patches are all that is new, and so must be what has failed.
func (c compass) lastGood(ctx context.Context) (*recipe.Recipe, error) {
	kept, err := c.find(ctx, c.shelf.LastGood())
	switch {
	case kept == nil || kept.ID != c.terms.own.latest.ID:
		return c.terms.patched(kept, c.offer), err
	case c.proven != nil:
		return c.proven.latest, nil
	}
	return kept, nil
}
