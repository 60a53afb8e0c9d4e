package helm

// WayBack is what the rollback of a revision needs, and no record's manifest has.
type WayBack struct {
	// ToPrune is a manifest that only names objects: those which earlier attempts at the revision have created,
	// and this one is to delete. Their own record is written over. An object in it counts only if [Store.Created] says so.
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

// WayBackOf returns what [Deployment.WayBack] was, until the revision is final. It passes over one that has been tampered with.
func (s *Store) WayBackOf(record *Record) WayBack {
	found, err := unpack[sealedWayBack](record.attachments().wayBack, maxUnpacked)
	if err != nil || found.Seal != s.sealWayBack(record, found.WayBack) {
		return WayBack{ToPrune: record.secret.Annotations[toPruneAnnotation]}
	}
	return found.WayBack
}
