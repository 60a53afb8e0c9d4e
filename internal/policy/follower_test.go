package policy

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestADeletedPolicyHoldsForAWhile(t *testing.T) {
	var f Follower
	start := time.Unix(100000, 0)
	for i, step := range []struct {
		at     time.Duration
		uid    types.UID
		isHeld bool
	}{
		{0, "", false},
		{time.Second, "first", false},
		{2 * time.Second, "", true},
		{3 * time.Second, "second", false},
		{10 * time.Second, "", true},
		{29 * time.Second, "", true},
		{30 * time.Second, "", false},
	} {
		source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{UID: step.uid}}
		if left := f.graceLeft(source, start.Add(step.at)); left > 0 != step.isHeld {
			t.Errorf("step %d: %s are left", i, left)
		}
	}
}
