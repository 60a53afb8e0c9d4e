package release

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// excess returns the records past maxHistory.
func (r *Release) excess() []metav1.ObjectMeta {
	superseded := r.history.superseded
	return superseded[:max(len(superseded)-max(r.watch.MaxHistory-1, 0), 0)]
}

// pruneHistory finishes what a crash or an error kept [action.prune] from doing.
func (a *action) pruneHistory() error {
	a.rendered.Store(true)
	for _, record := range a.excess() {
		if err := a.deleteRecord(record); err != nil {
			return fmt.Errorf("deleting the old release record %s: %w", record.Name, err)
		}
	}
	return nil
}

// prune ends an action. It deletes the records past maxHistory and, after a success,
// those that the action was meant to replace.
func (a *action) prune(succeeded bool) {
	h := a.history
	doomed := slices.Clone(a.excess())
	for _, record := range h.replaceable {
		if succeeded && slices.Contains(a.records.hidden, record.Name) {
			doomed = append(doomed, record)
		}
	}
	for _, record := range doomed {
		h.stale = true
		if err := a.deleteRecord(record); err != nil {
			logr.FromContextOrDiscard(a.ctx).Info("Cannot delete an old release record", "secret", record.Name, "cause", err.Error())
		}
	}
}

func (a *action) deleteRecord(record metav1.ObjectMeta) error {
	return a.cluster.Delete(a.ctx, a.recordRef(record), record.UID)
}

func (a *action) recordRef(record metav1.ObjectMeta) cluster.Ref {
	return cluster.Ref{Resource: cluster.Secrets, Namespace: a.namespace, Name: record.Name}
}
