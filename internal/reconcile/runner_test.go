package reconcile

import (
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

func TestWhenAStepGetsItsPermit(t *testing.T) {
	metrics := telemetry.NewKind(schema.GroupVersionKind{Kind: "Test"}, 1, telemetry.Sinks{}, logr.Discard()).Work
	due := release.Decision{Step: release.Upgrade}
	actions := pool.New(1)
	notified := false
	first, second := newRunner(actions, metrics, func() {}), newRunner(actions, metrics, func() { notified = true })

	if granted, _ := first.reserve(release.Decision{Step: release.Upgrade, Hold: release.Paused}, "inputs", now); granted || first.isQueued() {
		t.Error("a step that is held has asked for a permit")
	}
	if granted, _ := first.reserve(due, "inputs", now); !granted {
		t.Error("the only permit is not granted")
	}
	if granted, _ := second.reserve(due, "inputs", now); granted || !second.isQueued() {
		t.Error("a second step does not wait")
	}
	first.reserve(release.Decision{}, "inputs", now)
	if granted, _ := second.reserve(due, "inputs", now); !granted || !notified {
		t.Error("a step that is no longer needed has kept its permit")
	}

	second.last = actionID{step: release.Upgrade, inputs: "inputs"}
	for repeat := range quickRepeats + 1 {
		second.releasePermit()
		granted, retryAt := second.reserve(due, "inputs", now)
		if isQuick := repeat < quickRepeats; granted != isQuick || retryAt.IsZero() != isQuick {
			t.Errorf("repeat %d: granted is %t, and the retry at %s", repeat, granted, retryAt)
		}
	}
	if granted, _ := second.reserve(due, "new inputs", now); !granted {
		t.Error("new inputs are taken for a repeat")
	}
}
