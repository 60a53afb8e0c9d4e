package kube

import (
	"github.com/skeg-operator/skeg/internal/health"
)

// Health returns the object's health, which is worked out once.
func (s *Snapshot) Health() health.State {
	s.healthOnce.Do(func() {
		if !s.hasStatus && !s.Terminating && !health.NeedsStatus(s.kind.GroupKind()) {
			return
		}
		s.health.Verdict = health.Unknown
		if live, err := s.Unstructured(); err == nil {
			s.health = health.Of(live)
		}
	})
	return s.health
}
