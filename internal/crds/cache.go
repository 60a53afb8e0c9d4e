package crds

import (
	"sync"
)

// Cache is what is known of each file in crds/. Its zero value is ready for use, and it is safe for concurrent use.
type Cache struct {
	files sync.Map
}

func (c *Cache) of(key fileKey) *fileState {
	shared, _ := c.files.LoadOrStore(key, &fileState{})
	state, _ := shared.(*fileState)
	return state
}

type fileKey struct {
	digest, path, deployedVersion string
	update                        bool
}

// fileState is what is known of one file in crds/. All releases of a chart share it, so that a
// file of a megabyte is neither parsed nor compared again until one of its CRDs changes.
type fileState struct {
	mu    sync.Mutex
	found Found
	// settled is set if applying it again at the same resource versions would do nothing, and find the same.
	settled bool
}

func (s *fileState) get() (_ Found, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.found, s.settled
}

func (s *fileState) set(found Found, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = found
	s.settled = settled
}
