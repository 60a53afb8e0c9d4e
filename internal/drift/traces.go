package drift

import (
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Traces are the signs of other controllers that cannot be seen any more by the time that they
// matter. They have to be stored, or a restart would undo those controllers' work. Each holds keys of objects.
type Traces struct {
	// Expiring are the Jobs that someone else has given a time to live.
	Expiring []string
	// EventScaled are the objects that KEDA's autoscaler targets, or did until lately.
	EventScaled []string
}

// trace is the [Traces] of one object.
type trace struct {
	expires, eventScaled bool
	// orphaned is since when an event-scaled object has had replicas, and no autoscaler.
	orphaned time.Time
}

// kedaHandover is far longer than KEDA takes from deleting its autoscaler to scaling the object itself.
const kedaHandover = time.Minute

func (t Traces) of(key object.Key) trace {
	return trace{expires: slices.Contains(t.Expiring, key.String()), eventScaled: slices.Contains(t.EventScaled, key.String())}
}

func (t *Traces) add(key object.Key, found trace) {
	if found.expires {
		t.Expiring = append(t.Expiring, key.String())
	}
	if found.eventScaled {
		t.EventScaled = append(t.EventScaled, key.String())
	}
}

func (t *trace) noteExpiry(d *Desired, live *kube.Snapshot) {
	if kind := d.ref.GroupKind(); live != nil && object.IsJob(kind) && !d.expires {
		decoded, err := live.Decode()
		t.expires = err == nil && object.Expires(kind, decoded.Object)
	}
}

func (t *trace) noteScaling(scaling kube.Scaling, live *kube.Snapshot, now time.Time) {
	switch {
	case scaling.IsAutomatic():
		t.eventScaled = scaling == kube.EventScaled
		t.orphaned = time.Time{}
	case !t.eventScaled || live == nil:
	case isScaledToZero(live):
		t.orphaned = time.Time{}
	case t.orphaned.IsZero():
		t.orphaned = now
	case now.Sub(t.orphaned) > kedaHandover:
		t.eventScaled = false
		t.orphaned = time.Time{}
	}
}

func isScaledToZero(live *kube.Snapshot) bool {
	decoded, err := live.Decode()
	return err == nil && object.IsScaledToZero(decoded.Object)
}
