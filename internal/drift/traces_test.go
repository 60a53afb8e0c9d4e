package drift

import (
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/kube"
)

func TestKEDAIsRememberedWhileItIsPaused(t *testing.T) {
	const keda, plain, none = kube.EventScaled, kube.Autoscaled, kube.ScaledByHand
	for name, c := range map[string]struct {
		// sights are 45 seconds apart.
		sights          []kube.Scaling
		hasScaledObject bool
		want            bool
		lookups         int
	}{
		"it has never been there":  {[]kube.Scaling{none, none, none}, true, false, 0},
		"after another autoscaler": {[]kube.Scaling{keda, plain, none}, true, false, 0},
		"for a moment":             {[]kube.Scaling{keda, none, none}, false, true, 0},
		"paused":                   {[]kube.Scaling{keda, none, none, none, none, none, none}, true, true, 1},
		"long after it has left":   {[]kube.Scaling{keda, none, none, none, none}, false, false, 1},
	} {
		var found trace
		lookups := 0
		for i, scaling := range c.sights {
			found.noteScaling(scaling, func() bool { lookups++; return c.hasScaledObject }, time.Unix(int64(45*i), 0))
		}
		if found.eventScaled != c.want || lookups != c.lookups {
			t.Errorf("%s: got %t after %d lookups", name, found.eventScaled, lookups)
		}
	}
}
