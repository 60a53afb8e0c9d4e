package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file draws the charts and the moves for TestHooksRunAsUnderTheHelmCLI.

var hookEvents = []string{
	"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete",
}

const (
	deleteBefore    = "before-hook-creation"
	deleteOnSuccess = "hook-succeeded"
	deleteOnFailure = "hook-failed"

	// drawnLabel is on every drawn object. Its value is the edition of the chart that has made the object.
	drawnLabel = "edition"
	// hookPrefix begins the name of every drawn hook.
	hookPrefix = "hook-"
)

// A drawnHook is a ConfigMap or a Job. Only a Job can fail.
type drawnHook struct {
	kind, name       string
	weight           int
	events, policies []string
	fails            bool
}

func (h drawnHook) ref() string { return strings.ToLower(h.kind) + "s/" + h.name }

func (h drawnHook) manifest(edition int) string {
	annotations := fmt.Sprintf(`helm.sh/hook: %q, helm.sh/hook-weight: "%d"`, strings.Join(h.events, ","), h.weight)
	if len(h.policies) > 0 {
		annotations += fmt.Sprintf(", helm.sh/hook-delete-policy: %q", strings.Join(h.policies, ","))
	}
	body := fmt.Sprintf("data: {key%d: text}", edition)
	// Neither Job needs a node.
	if h.fails {
		body = oneShot("parallelism: 0, activeDeadlineSeconds: 0,")
	} else if h.kind == "Job" {
		body = oneShot("completions: 0,")
	}
	return object(h.kind, fmt.Sprintf(`%s, labels: {%s: "%d"}, annotations: {%s}`, h.name, drawnLabel, edition, annotations), body)
}

// A drawnChart is one edition of a release's templates.
type drawnChart struct {
	edition int
	// objects are the ordinary ones, as in "Secret/one".
	objects []string
	hooks   []drawnHook
}

// values has a stencil chart render the templates.
func (c drawnChart) values() map[string]any {
	templates := map[string]string{}
	add := func(text string) { templates[fmt.Sprintf("t%02d", len(templates))] = text }
	for _, ref := range c.objects {
		kind, name, _ := strings.Cut(ref, "/")
		add(object(kind, fmt.Sprintf(`%s, labels: {%s: "%d"}`, name, drawnLabel, c.edition), fmt.Sprintf("data: {key%d: dGV4dA==}", c.edition)))
	}
	for _, h := range c.hooks {
		add(h.manifest(c.edition))
	}
	return map[string]any{"templates": templates}
}

func (c drawnChart) hooksAt(event string) []drawnHook {
	return filter(c.hooks, func(h drawnHook) bool { return slices.Contains(h.events, event) })
}

// failsAt returns the first of the events that has a failing hook, or "".
func (c drawnChart) failsAt(events ...string) string {
	for _, event := range events {
		if slices.ContainsFunc(c.hooksAt(event), func(h drawnHook) bool { return h.fails }) {
			return event
		}
	}
	return ""
}

// The verbs of moves.
const (
	installMove = "install"
	upgradeMove = "upgrade"
	deleteMove  = "delete"
	// retryMove repeats a failed install with the same values.
	retryMove = "retry"
	// revertMove sets the values back after a failed upgrade.
	revertMove = "revert"
)

// A move is one thing that a user does to a release.
type move struct {
	verb string
	// chart is what the move installs, upgrades to, returns to or deletes. deployed is what ran before it, if anything did.
	chart, deployed drawnChart
}

// failsAt returns the event at which the move is meant to fail, or "". A failed rollback hook does not count.
func (m move) failsAt() string {
	switch m.verb {
	case revertMove:
		return ""
	case retryMove:
		return m.chart.failsAt("pre-install", "post-install")
	}
	return m.chart.failsAt("pre-"+m.verb, "post-"+m.verb)
}

// plots say where hooks fail. Each word is an install or an upgrade, and names the events at which its chart fails, if any.
// The rest of a release's life is drawn.
var plots = []string{
	"ok ok post-upgrade ok",
	"ok pre-upgrade revert ok",
	"ok pre-upgrade post-upgrade post-delete",
	"pre-rollback post-upgrade ok",
	"post-rollback post-upgrade pre-upgrade revert",
	"pre-install",
	"post-install",
}

// drawMoves returns the life of a release, which ends with its uninstall.
func drawMoves(random *rand.Rand, plot string) []move {
	var moves []move
	var deployed drawnChart
	for i, word := range strings.Fields(plot) {
		if word == revertMove {
			moves = append(moves, move{revertMove, deployed, deployed})
			continue
		}
		m := move{upgradeMove, drawChart(random, i+1, word), deployed}
		if i == 0 {
			m.verb = installMove
		}
		if m.failsAt() == "pre-upgrade" {
			// Helm cannot roll back to an object that exists, and that the failed revision does not list.
			m.chart.objects = deployed.objects
		}
		moves = append(moves, m)
		if m.failsAt() == "" {
			deployed = m.chart
		} else if i == 0 {
			return append(moves, move{verb: retryMove, chart: m.chart}, move{verb: deleteMove, chart: m.chart})
		}
	}
	return append(moves, move{deleteMove, deployed, deployed})
}

// lastWord is the only post-rollback hook of a chart whose pre-rollback hook fails. Helm never gets to it, so it leaves nothing to compare.
var lastWord = drawnHook{kind: "ConfigMap", name: hookPrefix + "last", events: []string{"post-rollback"}, policies: []string{deleteOnSuccess}}

// drawChart draws a chart with a hook for every event. If failsAt is an event, one more hook fails there.
func drawChart(random *rand.Rand, edition int, failsAt string) drawnChart {
	some := func(oneIn int, all ...string) []string {
		return filter(all, func(string) bool { return random.IntN(oneIn) == 0 })
	}
	draw := func(kind, name string, events []string) drawnHook {
		// As text, these weights would sort in another order.
		weight := []int{-3, 0, 0, 0, 2, 10}[random.IntN(6)]
		return drawnHook{kind: kind, name: hookPrefix + name, weight: weight, events: events, policies: some(2, deleteBefore, deleteOnSuccess, deleteOnFailure)}
	}
	c := drawnChart{edition: edition, objects: append(some(2, "ConfigMap/one", "ConfigMap/two", "Secret/one", "Secret/two"), "ConfigMap/always")}
	// Editions share these names, and so meet each other's leftovers. A Job and a ConfigMap may tie in both weight and name.
	for _, ref := range []string{"ConfigMap/a", "Job/a", "ConfigMap/b", "Job/b", "ConfigMap/c", "ConfigMap/d"} {
		if kind, name, _ := strings.Cut(ref, "/"); random.IntN(6) > 0 {
			c.hooks = append(c.hooks, draw(kind, name, some(2, hookEvents...)))
		}
	}
	c.hooks = append(c.hooks, draw("ConfigMap", "every", hookEvents))
	if slices.Contains(hookEvents, failsAt) {
		failing := draw("Job", "failing", []string{failsAt})
		failing.fails = true
		// Most other hooks come before it.
		failing.weight = cmp.Or(max(failing.weight, 0), 1)
		c.hooks = append(c.hooks, failing)
	}
	if failsAt == "pre-rollback" {
		for i, h := range c.hooks {
			c.hooks[i].events = filter(h.events, func(event string) bool { return event != "post-rollback" })
		}
		c.hooks = append(c.hooks, lastWord)
	}
	c.hooks = filter(c.hooks, func(h drawnHook) bool { return len(h.events) > 0 })
	random.Shuffle(len(c.hooks), func(i, j int) { c.hooks[i], c.hooks[j] = c.hooks[j], c.hooks[i] })
	return c
}
