package kube

import (
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// collectionState is the objects of a collection as of one resource version, without their content.
type collectionState struct {
	// version is empty if nothing is known yet.
	version string
	objects map[types.UID]objectState
}

// objectState is what only ever goes forward in an object's life.
type objectState struct {
	name        string
	version     string
	generation  int64
	terminating bool
	// hasFinalizers is set if the object cannot go without terminating first.
	hasFinalizers bool
}

// note takes in an event, or an item of a list.
func (c *collectionState) note(event watch.EventType, o runtime.Object) {
	m, err := meta.Accessor(o)
	if err != nil {
		return
	}
	if older(c.version, m.GetResourceVersion()) {
		c.version = m.GetResourceVersion()
	}
	switch event {
	case watch.Added, watch.Modified:
		c.objects[m.GetUID()] = objectState{
			name:          path.Join(m.GetNamespace(), m.GetName()),
			version:       m.GetResourceVersion(),
			generation:    m.GetGeneration(),
			terminating:   m.GetDeletionTimestamp() != nil,
			hasFinalizers: len(m.GetFinalizers()) > 0,
		}
	case watch.Deleted:
		delete(c.objects, m.GetUID())
	}
}

// wentBack names a sign that a collection cannot have come from this state to a later one, or returns "".
// Resource versions alone would not tell, since a restore may set the server's counter forward.
func (c collectionState) wentBack(later collectionState) string {
	if c.version == "" {
		return ""
	}
	if older(later.version, c.version) {
		return "the resource version has gone down"
	}
	for uid, now := range later.objects {
		before, isKnown := c.objects[uid]
		switch {
		case !isKnown && !older(c.version, now.version):
			return now.name + " is back"
		case isKnown && (older(now.version, before.version) || now.generation < before.generation || before.terminating && !now.terminating):
			return now.name + " is an earlier version"
		}
	}
	for uid, before := range c.objects {
		if _, stays := later.objects[uid]; !stays && before.hasFinalizers && !before.terminating {
			return before.name + " has vanished in spite of its finalizers"
		}
	}
	return ""
}
