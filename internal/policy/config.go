// Package policy works out a resource's effective configuration: the watch from watches.yaml, the entries
// of the admin's policy that match the resource, and its own annotations. A [Follower] reads the policy.
package policy

import (
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// Policy is the admin's policy that is in force. If there is none to go by, Overlay is nil and Fault says why.
type Policy struct {
	Overlay *config.Overlay
	Fault   error
}

// None is the policy of an admin who has written none.
func None() Policy {
	return Policy{Overlay: &config.Overlay{}}
}

// Config is the settings and the latest recipe for some resources.
type Config struct {
	Watch  *config.Watch
	Latest *recipe.Recipe
}

// HasVersions reports whether a resource has any choice of version, or any limit to it.
func (c *Config) HasVersions() bool {
	return c.Watch.VersionFrom != nil || len(c.Latest.Older) > 0 || c.Watch.Upgrade.From != ""
}

// HasUpgradePaths reports whether any shipped chart has an `upgrade.from`.
func (c *Config) HasUpgradePaths() bool {
	return slices.ContainsFunc(c.Latest.Shipped(), func(r *recipe.Recipe) bool { return r.Waypoint().From != "" })
}

// KindConfig is what one watch comes to under one version of the policy. It never changes, and is safe for concurrent use.
type KindConfig struct {
	// Own is what the watch gives by itself.
	Own *Config
	// Rollout is nil if there is none.
	Rollout *config.Rollout
	// Fault says why there is no policy to go by, if there is none. Nothing is then written.
	Fault error

	overlay *config.Overlay
	// configs holds the *Config for each selection of entries so far, so that resources share them.
	configs sync.Map
}

// Over returns a watch's configuration under the policy.
func (p Policy) Over(own *Config) *KindConfig {
	if p.Overlay == nil {
		return &KindConfig{Own: own, Fault: p.Fault, overlay: &config.Overlay{}}
	}
	return &KindConfig{Own: own, Rollout: p.Overlay.Rollout(own.Watch), overlay: p.Overlay}
}

// For returns a resource's configuration.
func (k *KindConfig) For(resource metav1.Object) *Config {
	return k.of(k.overlay.Select(k.Own.Watch, resource))
}

// Common returns the configuration that the entries for all resources give.
func (k *KindConfig) Common() *Config {
	return k.of(k.overlay.Everywhere(k.Own.Watch))
}

func (k *KindConfig) of(selection config.Selection) *Config {
	if len(selection) == 0 {
		return k.Own
	}
	stored, known := k.configs.Load(selection.String())
	if !known {
		watch := k.overlay.Apply(k.Own.Watch, selection)
		stored, _ = k.configs.LoadOrStore(selection.String(), &Config{watch, withPatches(k.Own.Latest, watch.Patches[len(k.Own.Watch.Patches):])})
	}
	found, _ := stored.(*Config)
	return found
}

// HasEntries reports whether the policy has any entry for the kind.
func (k *KindConfig) HasEntries() bool {
	return len(k.overlay.All(k.Own.Watch)) > 0
}

// IsCanary reports whether a resource goes first in the rollout.
func (k *KindConfig) IsCanary(resource metav1.Object) bool {
	return k.Rollout != nil && k.Rollout.First.Matches(labels.Set(resource.GetLabels()))
}

// Effective is one resource's effective configuration.
type Effective struct {
	Kind *KindConfig
	*Config
	Settings
	// Canary is set if the resource goes first in a rollout.
	Canary bool
	// Request is the version or range that the resource asks for, or "". RequestErr says why that cannot be read.
	Request    string
	RequestErr error
}

// Effective returns a resource's effective configuration at some time.
func (k *KindConfig) Effective(resource *unstructured.Unstructured, options *engine.Options, now time.Time) Effective {
	c := k.For(resource)
	e := Effective{Kind: k, Config: c, Settings: settingsOf(resource.GetAnnotations(), c.Watch, options, k.Fault, now), Canary: k.IsCanary(resource)}
	e.Request, e.RequestErr = c.Watch.RequestedVersion(resource)
	return e
}

// Patched returns a recipe that has been the operator's latest, with the patches that the policy adds for the resource. Nil stays nil.
func (e Effective) Patched(kept *recipe.Recipe) *recipe.Recipe {
	return withPatches(kept, e.Watch.Patches[len(e.Kind.Own.Watch.Patches):])
}

// withPatches adds patches to a recipe, and to any older ones that are shipped with it. Nil stays nil.
func withPatches(r *recipe.Recipe, added []config.Patch) *recipe.Recipe {
	if r == nil || len(added) == 0 {
		return r
	}
	settings := r.Settings()
	settings.Patches = slices.Concat(settings.Patches, added)
	patched := r.With(settings)
	patched.Older = nil
	for _, older := range r.Older {
		patched.Older = append(patched.Older, withPatches(older, added))
	}
	return patched
}

// Data returns the watch's `data`. With no policy to go by, nobody has asked for data to be deleted.
func (e Effective) Data() config.Data {
	if e.Kind.Fault != nil {
		return config.Data{}
	}
	return e.Watch.Data
}
