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
	// recheck is set while an event-scaled object has no autoscaler. It is when to look for its ScaledObject.
	recheck time.Time
}

const (
	// kedaHandover is far longer than KEDA takes to make an autoscaler anew, or a restore to bring its ScaledObject back.
	kedaHandover = time.Minute
	// kedaRecheck is how often a paused ScaledObject is looked for again.
	kedaRecheck = 30 * time.Minute
)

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

// noteExpiry notes whether this version of the object has a time to live. Nil changes nothing.
func (t *trace) noteExpiry(d *Desired, version *kube.Snapshot) {
	if version != nil && !d.expires {
		t.expires = hasTimeToLive(d.ref, version)
	}
}

// HasExpired reports whether an object's watch has seen it go with a time to live. A finished Job
// goes as soon as it is given one, so no check may have seen that.
func HasExpired(objects *kube.Objects, ref object.Ref) bool {
	return hasTimeToLive(ref, objects.Deleted(ref))
}

func hasTimeToLive(ref object.Ref, version *kube.Snapshot) bool {
	if version == nil || !object.IsJob(ref.GroupKind()) {
		return false
	}
	decoded, err := version.Decode()
	return err == nil && object.Expires(ref.GroupKind(), decoded.Object)
}

// noteScaling calls hasScaledObject only now and then, and only while KEDA's autoscaler is gone.
func (t *trace) noteScaling(scaling kube.Scaling, hasScaledObject func() bool, now time.Time) {
	switch {
	case scaling.IsAutomatic():
		t.eventScaled = scaling == kube.EventScaled
		t.recheck = time.Time{}
	case !t.eventScaled:
	case t.recheck.IsZero():
		t.recheck = now.Add(kedaHandover)
	case now.Before(t.recheck):
	case hasScaledObject():
		t.recheck = now.Add(kedaRecheck)
	default:
		t.eventScaled = false
		t.recheck = time.Time{}
	}
}
