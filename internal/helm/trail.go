package helm

import (
	"maps"
	"slices"
	"sync"

	"github.com/skeg-operator/skeg/internal/kube"
)

// Trail follows the versions of a release's records from one read through the writes that come after it.
type Trail struct {
	mu sync.Mutex
	// versions are by the Secrets' names. It is nil once a write has failed, since that may have been stored or not.
	versions map[string]string
	stamps   []string
}

// WithTrail returns a store that notes its writes on a trail, which starts at records.
func (s *Store) WithTrail(records *Records) (*Store, *Trail) {
	traced := *s
	traced.trail = &Trail{versions: map[string]string{}, stamps: []string{records.Stamp}}
	for _, record := range records.All() {
		traced.trail.versions[record.secret.Name] = record.secret.ResourceVersion
	}
	return &traced, traced.trail
}

// note takes the outcome of one write. Written is nil for a deletion.
func (t *Trail) note(name string, written *kube.Snapshot, err error) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err != nil || t.versions == nil:
		t.versions, t.stamps = nil, nil
		return
	case written == nil:
		delete(t.versions, name)
	default:
		t.versions[name] = written.ResourceVersion
	}
	t.stamps = append(t.stamps, kube.StampOf(slices.Collect(maps.Values(t.versions))))
}

// Stamps returns each stamp that the records have had, in order, or nil if those are not known.
func (t *Trail) Stamps() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.stamps)
}
