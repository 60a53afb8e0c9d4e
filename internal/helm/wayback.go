package helm

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WayBack is what the rollback of a revision needs, and no record's manifest has.
type WayBack struct {
	// ToPrune is a manifest that only names objects: those which earlier attempts at the revision may have written,
	// and this one is to prune. Their own record is written over. An object counts as adopted unless [Store.Created] says otherwise.
	ToPrune string `json:"toPrune,omitempty"`
	// Running is a manifest of the objects that were running otherwise than an unsealed deployed record says.
	Running string `json:"running,omitempty"`
}

type sealedWayBack struct {
	WayBack WayBack `json:"wayBack"`
	Seal    string  `json:"seal"`
}

func (s *Store) sealWayBack(record *Record, w WayBack) string {
	return s.hash("way back", record.Content, w.ToPrune, w.Running)
}

func (s *Store) packWayBack(record *Record, w WayBack) ([]byte, error) {
	if w == (WayBack{}) {
		return nil, nil
	}
	return pack(sealedWayBack{w, s.sealWayBack(record, w)})
}

// WayBackOf returns what [Deployment.WayBack] was, for as long as the record has it. It passes over one that has been tampered with.
func (s *Store) WayBackOf(record *Record) WayBack {
	found, err := unpack[sealedWayBack](record.attachments().wayBack, maxUnpacked)
	if err != nil || found.Seal != s.sealWayBack(record, found.WayBack) {
		return WayBack{ToPrune: record.secret.Annotations[toPruneAnnotation]}
	}
	return found.WayBack
}

// HasToPrune reports whether a record names objects of earlier attempts. It keeps their names until [Store.MarkPruned].
func (s *Store) HasToPrune(record *Record) bool {
	return s.WayBackOf(record).ToPrune != ""
}

// MarkPruned notes that the objects of earlier attempts have been dealt with. The revision must be final.
func (s *Store) MarkPruned(ctx context.Context, record *Record) error {
	if !s.HasToPrune(record) {
		return nil
	}
	marks := *record.secret.ObjectMeta.DeepCopy()
	attached := dropWayBack(&marks, record.attachments())
	return s.update(ctx, record, marks, attached)
}

// makeFinal takes what only a rollback needs out of a record's marks, and returns the attachments that are left.
func (s *Store) makeFinal(record *Record, marks *metav1.ObjectMeta) attachments {
	if s.HasToPrune(record) {
		return record.attachments()
	}
	return dropWayBack(marks, record.attachments())
}

func dropWayBack(marks *metav1.ObjectMeta, attached attachments) attachments {
	delete(marks.Annotations, createsAnnotation)
	delete(marks.Annotations, toPruneAnnotation)
	return attached.final()
}
