package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

var stuckBackoff = backoff.Policy{First: 2 * time.Second, Max: 30 * time.Minute}

// podReplacer deletes the pods that a release's StatefulSets would wait for without end.
type podReplacer struct {
	// deleted are those that it has deleted, and that the watch may still show.
	deleted []types.UID
	// failures counts the tries in a row that have failed. The next is not before retry.
	failures int
	retry    time.Time
}

// replace returns when it has to be called again, or the zero time.
func (p *podReplacer) replace(ctx context.Context, stuck []readiness.StuckPod, target *apply.Release, reporter *telemetry.Reporter, now time.Time) time.Time {
	if len(stuck) == 0 {
		*p = podReplacer{}
	}
	if now.Before(p.retry) {
		return p.retry
	}
	p.retry = time.Time{}
	for _, s := range stuck {
		if slices.Contains(p.deleted, s.Pod.UID) {
			continue
		}
		description := fmt.Sprintf("pod %s of %s, which is not ready and has an abandoned revision", s.Pod.Name, s.Set)
		err := target.DeletePodOf(ctx, s.Set, s.LiveSet, s.Pod)
		if err == nil {
			p.deleted = append(p.deleted, s.Pod.UID)
			reporter.Note("PodReplaced", "Deleted the "+description)
			continue
		}
		if !waiting.Helps(err) {
			reporter.Warn("PodStuck", fmt.Sprintf("Cannot delete the %s: %v", description, err))
		}
		p.failures++
		p.retry = now.Add(stuckBackoff.After(p.failures))
		break
	}
	return p.retry
}
