package config

import (
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/window"
)

// Upgrade is a watch's `upgrade` section.
type Upgrade struct {
	// UpdateCRDs is `crds: update`.
	UpdateCRDs bool
	// Retries is how often an upgrade is tried after its first attempt, or [NoLimit].
	Retries int
	// RollBack is `onUnhealthy: rollback`.
	RollBack bool
	// From is the range of chart versions from which this chart may be reached. Empty stands for any.
	From string
	// Test makes the chart's tests part of the health gate.
	Test bool
	// HookTimeout is zero where --helm-timeout applies.
	HookTimeout time.Duration
	// Windows are when a release may get a new recipe. With none, it always may.
	Windows []window.Window
	// healthTimeout is nil if it is not given.
	healthTimeout *time.Duration
}

// NoLimit is the number of retries where none is given.
const NoLimit = -1

// pacedHealthTimeout is the default with a rollout, which could otherwise tell no good release from a bad one, and with tests, which need a gate.
const pacedHealthTimeout = 10 * time.Minute

// HealthTimeout returns how long an upgrade's objects may take to be healthy. Zero means that nobody waits for that.
func (w *Watch) HealthTimeout() time.Duration {
	switch {
	case w.Upgrade.healthTimeout != nil:
		return *w.Upgrade.healthTimeout
	case w.Rollout != nil, w.Upgrade.Test:
		return pacedHealthTimeout
	}
	return 0
}

// Rollout is a watch's `rollout` section.
type Rollout struct {
	// First picks the canaries. It is never nil.
	First labels.Selector
	// MaxConcurrent is a count or, if IsShare is set, a percentage.
	MaxConcurrent int
	IsShare       bool
	MaxFailures   int
	Soak          time.Duration
	Paused        bool
}

// Slots returns how many releases of a fleet may be in flight at once. A share is rounded down, to no less than one.
func (r *Rollout) Slots(fleet int) int {
	if r.IsShare {
		return max(fleet*r.MaxConcurrent/100, 1)
	}
	return r.MaxConcurrent
}

// upgradeLayer and rolloutLayer hold a change for each key that a section gives.
type (
	upgradeLayer []func(*Upgrade)
	rolloutLayer []func(*Rollout)
)

func (layer upgradeLayer) over(upgrade Upgrade) Upgrade {
	for _, set := range layer {
		set(&upgrade)
	}
	return upgrade
}

// over returns the weaker rollout, which may be nil, if the section is absent.
func (layer rolloutLayer) over(weaker *Rollout) *Rollout {
	if layer == nil {
		return weaker
	}
	rollout := Rollout{First: labels.Nothing(), MaxConcurrent: 1, MaxFailures: 1}
	if weaker != nil {
		rollout = *weaker
	}
	for _, set := range layer {
		set(&rollout)
	}
	return &rollout
}

var (
	crdActions       = []string{"create", "update"}
	unhealthyActions = []string{"report", "rollback"}
)

func (r *reader) upgrade(node *yaml.Node) upgradeLayer {
	fields := r.fields(upgradeShape, node)
	var layer upgradeLayer
	if action, ok := r.Choice("crds", fields["crds"], crdActions); ok {
		layer = append(layer, func(u *Upgrade) { u.UpdateCRDs = crdActions[action] == "update" })
	}
	if fields["retries"] != nil {
		retries := r.Number("retries", fields["retries"], 0, NoLimit)
		layer = append(layer, func(u *Upgrade) { u.Retries = retries })
	}
	if timeout, ok := r.Duration("healthTimeout", fields["healthTimeout"]); ok {
		layer = append(layer, func(u *Upgrade) { u.healthTimeout = &timeout })
	}
	if action, ok := r.Choice("onUnhealthy", fields["onUnhealthy"], unhealthyActions); ok {
		layer = append(layer, func(u *Upgrade) { u.RollBack = unhealthyActions[action] == "rollback" })
	}
	if fields["from"] != nil {
		from := r.versionRange(fields["from"])
		layer = append(layer, func(u *Upgrade) { u.From = from })
	}
	if fields["test"] != nil {
		test := r.Boolean("test", fields["test"], false)
		layer = append(layer, func(u *Upgrade) { u.Test = test })
	}
	if timeout, ok := r.Duration("hookTimeout", fields["hookTimeout"]); ok {
		layer = append(layer, func(u *Upgrade) { u.HookTimeout = timeout })
	}
	if fields["windows"] != nil {
		windows := r.windows(fields["windows"])
		layer = append(layer, func(u *Upgrade) { u.Windows = windows })
	}
	return layer
}

// MaxWindows is for one list of windows.
const MaxWindows = 50

func (r *reader) windows(node *yaml.Node) []window.Window {
	var windows []window.Window
	for _, item := range r.LimitedItems("windows", node, MaxWindows) {
		fields := r.fields(windowShape, item)
		schedule, _ := r.Text("cron", fields["cron"])
		duration, _ := r.Duration("duration", fields["duration"])
		zone, _ := r.Text("timeZone", fields["timeZone"])
		if w, err := window.New(schedule, duration, zone); err == nil {
			windows = append(windows, w)
		} else if fields != nil {
			r.Fail(item, "%v", err)
		}
	}
	return windows
}

func (r *reader) rollout(node *yaml.Node) rolloutLayer {
	fields := r.fields(rolloutShape, node)
	if fields == nil {
		return nil
	}
	layer := rolloutLayer{}
	if fields["first"] != nil {
		first := r.ruleSelector(fields["first"])
		layer = append(layer, func(o *Rollout) { o.First = first })
	}
	if text, ok := r.Text("maxConcurrent", fields["maxConcurrent"]); ok {
		digits, isShare := strings.CutSuffix(text, "%")
		number, err := strconv.Atoi(strings.TrimSpace(digits))
		if err != nil || number < 1 || isShare && number > 100 {
			r.Fail(fields["maxConcurrent"], "maxConcurrent must be a whole number, 1 or more, or a share from 1%% to 100%%, not %q", text)
		}
		layer = append(layer, func(o *Rollout) { o.MaxConcurrent, o.IsShare = number, isShare })
	}
	if fields["maxFailures"] != nil {
		failures := r.Number("maxFailures", fields["maxFailures"], 1, 1)
		layer = append(layer, func(o *Rollout) { o.MaxFailures = failures })
	}
	if soak, ok := r.Duration("soak", fields["soak"]); ok {
		layer = append(layer, func(o *Rollout) { o.Soak = soak })
	}
	if fields["paused"] != nil {
		paused := r.Boolean("paused", fields["paused"], false)
		layer = append(layer, func(o *Rollout) { o.Paused = paused })
	}
	return layer
}
