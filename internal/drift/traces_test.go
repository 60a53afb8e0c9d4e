package drift

import (
	"fmt"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/kube"
)

func TestKEDAIsRememberedWhileItHoldsZero(t *testing.T) {
	type sight struct {
		scaling  kube.Scaling
		replicas int
	}
	keda, plain, left, parked := sight{kube.EventScaled, 2}, sight{kube.Autoscaled, 2}, sight{kube.ScaledByHand, 2}, sight{kube.ScaledByHand, 0}
	for name, c := range map[string]struct {
		// sights are 45 seconds apart.
		sights []sight
		want   bool
	}{
		"scaled to zero by hand":   {[]sight{left, parked}, false},
		"after another autoscaler": {[]sight{keda, plain, parked}, false},
		"paused at zero":           {[]sight{keda, left, parked, parked, parked}, true},
		"long after KEDA has left": {[]sight{keda, left, left, left, parked}, false},
	} {
		var found trace
		for i, s := range c.sights {
			live := &kube.Snapshot{JSON: fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, s.replicas)}
			found.noteScaling(s.scaling, live, time.Unix(int64(45*i), 0))
		}
		if found.eventScaled != c.want {
			t.Errorf("%s: got %t", name, found.eventScaled)
		}
	}
}
