package release

import (
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// prune deletes the records past maxHistory and, after a success, those that the
// action was meant to replace. What it cannot delete waits for the next action.
func (a *action) prune(succeeded bool) {
	h := a.history
	var doomed []metav1.ObjectMeta
	if kept := a.watch.MaxHistory - 1; kept >= 0 && len(h.superseded) > kept {
		doomed = slices.Clone(h.superseded[:len(h.superseded)-kept])
	}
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
