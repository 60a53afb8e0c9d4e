package controller

import (
	"slices"
	"time"
)

// stamps is what is known of the versions of a release's records, beside what their watch shows.
// It decides whether they need reading, and whether that has to be from etcd.
type stamps struct {
	// trail has stamps that the records have had, in order, up to the last that this process has read or written.
	// It is nil if that one is not known.
	trail []string
	// isInherited is set if this process has neither read nor written them. Their watch, which
	// began with a consistent list, then cannot be behind anything that it knows.
	isInherited bool
	// lagging is what the watch showed just before they were read, at readAt.
	lagging string
	readAt  time.Time
}

// holds reports whether the last read still holds: the watch shows just that, or is only catching up.
func (s *stamps) holds(watched string, now time.Time) bool {
	if len(s.trail) > 0 && watched == s.trail[len(s.trail)-1] {
		s.trail, s.lagging = s.trail[len(s.trail)-1:], watched
		return true
	}
	return (watched == s.lagging || slices.Contains(s.trail, watched)) && now.Before(s.readAt.Add(informerLag))
}

// latest returns the records' stamp, unless that is not known or the watch shows that somebody else has written them.
func (s *stamps) latest(watched string) (stamp string, isKnown bool) {
	switch {
	case s.isInherited:
		return watched, true
	case slices.Contains(s.trail, watched):
		return s.trail[len(s.trail)-1], true
	}
	return "", false
}

// afterRead returns what is known once a read has found a stamp.
func (s *stamps) afterRead(found, watched string, now time.Time) stamps {
	next := stamps{trail: []string{found}, lagging: watched, readAt: now}
	if at := slices.Index(s.trail, watched); at >= 0 && s.trail[len(s.trail)-1] == found {
		next.trail = s.trail[at:]
	}
	return next
}
