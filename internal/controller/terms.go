package controller

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// terms are what one watch comes to under one version of the admin's policy. They never change.
type terms struct {
	// own is what the watch gives by itself.
	own     *offer
	overlay *config.Overlay
	// pace is nil if there is no rollout.
	pace *config.Rollout
	// frozen says why there is no policy to go by, if there is none. Nothing is then written.
	frozen error

	// offers holds the offer for each selection of entries so far, so that resources share them.
	offers sync.Map
}

// offer is the settings and the latest recipe for some resources.
type offer struct {
	watch  *config.Watch
	latest *recipe.Recipe
}

func newTerms(own *offer, p policy) *terms {
	if p.overlay == nil {
		return &terms{own: own, overlay: &config.Overlay{}, frozen: p.fault}
	}
	return &terms{own: own, overlay: p.overlay, pace: p.overlay.Rollout(own.watch)}
}

func (t *terms) offerFor(resource metav1.Object) *offer {
	return t.offerOf(t.overlay.Select(t.own.watch, resource))
}

func (t *terms) offerOf(selection config.Selection) *offer {
	if len(selection) == 0 {
		return t.own
	}
	stored, known := t.offers.Load(selection.String())
	if !known {
		watch := t.overlay.Apply(t.own.watch, selection)
		stored, _ = t.offers.LoadOrStore(selection.String(), &offer{watch, t.own.latest.With(recipe.SettingsOf(watch))})
	}
	found, _ := stored.(*offer)
	return found
}

// patched returns a recipe that has been the operator's latest, with the patches that the policy adds to an offer. Nil stays nil.
func (t *terms) patched(kept *recipe.Recipe, o *offer) *recipe.Recipe {
	added := o.watch.Patches[len(t.own.watch.Patches):]
	if kept == nil || len(added) == 0 {
		return kept
	}
	settings := kept.Settings()
	settings.Patches = slices.Concat(settings.Patches, added)
	return kept.With(settings)
}
