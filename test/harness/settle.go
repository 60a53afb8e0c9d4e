package harness

import (
	"fmt"
	"time"
)

// Reconciles is the metric that counts reconciles. An operator makes one for each resource in each period.
const Reconciles = "controller_runtime_reconcile_total"

// Busy is the number of reconciles that are queued or running, and of histories that are still to be written.
func (m Metrics) Busy() float64 {
	return m.Sum("workqueue_depth") + m.Sum("controller_runtime_active_workers") + m.Sum("skeg_history_unsaved")
}

// AwaitIdle waits until no reconcile is queued or running, in several scrapes on end.
func (o *Operator) AwaitIdle(t T) {
	t.Helper()
	Eventually(t, func() error {
		for range 3 {
			Sleep(t, 100*time.Millisecond)
			if busy := o.Metrics(t).Busy(); busy > 0 {
				return fmt.Errorf("the operator is never idle: %v reconciles are queued or running", busy)
			}
		}
		return nil
	})
}

// AwaitReconciles waits for that many more reconciles, and then until the operator is idle.
// Whatever it was going to do about earlier changes, it has then done.
func (o *Operator) AwaitReconciles(t T, count int) {
	t.Helper()
	o.ExpectMetric(t, o.Metrics(t).Sum(Reconciles)+float64(count), Reconciles)
	o.AwaitIdle(t)
}
