package helm

import "context"

// WayBack is what it takes to clear up after a revision's attempts, and no record's manifest has.
type WayBack struct {
	// ToPrune is a manifest that only names objects: those which attempts may have written whose own
	// records are gone. It stays in a revision that is final, until [Store.SetToPrune] empties it.
	ToPrune string `json:"toPrune,omitempty"`
	// Running is a manifest of the objects that were running otherwise than an unsealed deployed record says.
	Running string `json:"running,omitempty"`
}

type sealedWayBack struct {
	WayBack WayBack `json:"wayBack"`
	Seal    string  `json:"seal"`
}

// sealWayBack ties a way back to a [Record.Content].
func (s *Store) sealWayBack(content string, w WayBack) string {
	return s.hash("way back", content, w.ToPrune, w.Running)
}

func (s *Store) packWayBack(content string, w WayBack) ([]byte, error) {
	if w == (WayBack{}) {
		return nil, nil
	}
	return pack(sealedWayBack{w, s.sealWayBack(content, w)})
}

// WayBackOf returns what is left of a record's [Deployment.WayBack]. It passes over one that has been tampered with.
func (s *Store) WayBackOf(record *Record) WayBack {
	found, err := unpack[sealedWayBack](record.attachments().wayBack, maxUnpacked)
	if err != nil || found.Seal != s.sealWayBack(record.Content, found.WayBack) {
		return WayBack{}
	}
	return found.WayBack
}

// UnsealedToPrune returns what format 2 has in place of [WayBack.ToPrune]. An object in it counts only if [Store.Created] says so.
func (r *Record) UnsealedToPrune() string {
	return r.secret.Annotations[toPruneAnnotation]
}

// SetToPrune replaces a record's [WayBack.ToPrune].
func (s *Store) SetToPrune(ctx context.Context, record *Record, names string) (err error) {
	way := s.WayBackOf(record)
	if way.ToPrune == names {
		return nil
	}
	way.ToPrune = names
	attached := record.attachments()
	attached.wayBack, err = s.packWayBack(record.Content, way)
	if err != nil {
		return err
	}
	return s.update(ctx, record, record.secret.ObjectMeta, attached)
}

// finalAttachments returns those of a revision that can no longer be rolled back, for a record that is to have some content.
func (s *Store) finalAttachments(record *Record, content string) (attachments, error) {
	wayBack, err := s.packWayBack(content, WayBack{ToPrune: s.WayBackOf(record).ToPrune})
	return attachments{wayBack: wayBack, masked: record.attachments().masked}, err
}
