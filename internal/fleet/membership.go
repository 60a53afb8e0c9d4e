package fleet

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// Membership is one release's part in a rollout. One goroutine owns it.
type Membership struct {
	coordinator *Coordinator
	name        types.NamespacedName
	slotState
}

// slotState is a release's slot for one recipe.
type slotState struct {
	// latest is that recipe's ID, and token what stands for it in a slot.
	latest, token string
	// slot is as the last reconcile left it. Stored is as the status has it, and the only one that lets a new upgrade start.
	slot, stored rollout.Slot
	// refused is set while the server will not have the status, so that no slot could be stored.
	refused bool
	// overtaken is set from when a slot in flight is voided, until its upgrade is through the health gate.
	overtaken bool
	// wasUnhealthy is as in [rollout.Member]. It outlasts the slot, but not the process.
	wasUnhealthy bool
}

// Join returns the membership of a resource.
func (c *Coordinator) Join(name types.NamespacedName) *Membership {
	return &Membership{coordinator: c, name: name}
}

// Slot returns the slot as the status is to have it.
func (m *Membership) Slot() rollout.Slot { return m.slot }

// StoredSlot returns the slot as the status has it, unless the release has given it up since. The next stop on its way needs a slot of its own.
func (m *Membership) StoredSlot() rollout.Slot {
	if m.slot == (rollout.Slot{}) {
		return rollout.Slot{}
	}
	return m.stored
}

// SetHealthySince notes when the soak began, or the zero time.
func (m *Membership) SetHealthySince(since time.Time) {
	m.slot.HealthySince = since
}

// Renew voids a slot that is for another recipe than the latest, and takes up the one in the status if that is for the latest.
func (m *Membership) Renew(resource *unstructured.Unstructured, effective policy.Effective) {
	switch {
	case effective.Kind.Rollout == nil:
		m.slotState = slotState{}
	case m.latest != effective.Latest.ShippedID():
		m.slotState = m.renewed(effective.Latest.ShippedID(), m.coordinator.tokenFor(resource, effective.Kind), status.Of(resource).Slot())
	}
}

func (s slotState) renewed(latest, token string, inStatus rollout.Slot) slotState {
	stored := inStatus.For(token)
	wasInFlight := s.overtaken || s.slot.InFlight || inStatus.InFlight
	return slotState{latest: latest, token: token, slot: stored, stored: stored, overtaken: wasInFlight && stored == rollout.Slot{}}
}

// Report is what a reconcile has found of a release, as far as it bears on the rollout.
type Report struct {
	Kind   *policy.KindConfig
	Canary bool
	// Known is set if the release's records could be read. Otherwise only Outage counts.
	Known bool
	// Outage is set if the server has not answered some request.
	Outage bool

	Target rollout.Target
	// Deployed is set if a revision is, and Arrived if that has the latest recipe.
	Deployed, Arrived bool
	// OnItsWay is as in [rollout.Condition]. WantsOlder is set if the resource asks for another chart than the latest, and so proves nothing of that.
	OnItsWay, WantsOlder bool
	// HasPin is set if the resource has a pin, and PinIsLatest if that names the latest recipe's version.
	HasPin, PinIsLatest bool
	Paused              bool
	// ValuesUnusable is set if the values have a fault or may not be read, and ValuesUnknown if the server has not answered for them.
	ValuesUnusable, ValuesUnknown bool
	// Unhealthy is set if the release's objects are, or if it cannot be reconciled.
	Unhealthy bool
	Decision  release.Decision
}

// Advance moves the slot on, and takes one if the release has been invited to.
// It returns what the coordinator is to know once the slot is stored: see [Membership.Publish].
func (m *Membership) Advance(r Report) rollout.Member {
	if r.Kind.Rollout == nil {
		return rollout.Member{}
	}
	if !r.Known {
		return m.unknownMember(r)
	}
	m.slotState = m.after(r)
	member := m.member(r)
	if m.slot != m.stored {
		return member
	}
	if taken, noneWasHealthy := m.coordinator.take(r.Kind, m.name, member); taken {
		m.slot = m.slot.Admitted(m.token, member, noneWasHealthy)
		m.slot.WasPinned = r.HasPin
		return m.member(r)
	}
	return member
}

// after returns the state as a report leaves it.
func (s slotState) after(r Report) slotState {
	isPinned := r.Target.Reason == rollout.Pinned
	progress := rollout.Progress{Arrived: r.Arrived, Decision: r.Decision, Unusable: r.ValuesUnusable, Unknown: r.ValuesUnknown}
	s.wasUnhealthy = s.wasUnhealthy || s.slot.WasUnhealthy || !r.Deployed
	switch {
	case !r.Deployed, isPinned && !r.PinIsLatest, r.Target.Reason == rollout.NoPath:
		s.slot = rollout.Slot{}
	case isPinned:
		// The pin names the latest chart version, but may be from before the latest recipe. The slot is kept, since it says so.
		s.slot.InFlight = false
	case r.Target.ClaimsSlot:
		s.slot = rollout.Slot{Recipe: s.token, InFlight: true, Canary: r.Canary}.After(progress)
	case s.slot.InFlight == s.stored.InFlight && s.stored != rollout.Slot{}:
		s.slot = s.slot.After(progress)
	}
	s.slot.WasPinned = s.slot.WasPinned && r.HasPin
	s.overtaken = s.overtaken && r.Decision.Gate == release.GatePending
	return s
}

func (s slotState) member(r Report) rollout.Member {
	return rollout.MemberOf(r.Target, s.slot, rollout.Condition{
		First:        r.Canary,
		Deployed:     r.Deployed,
		Arrived:      r.Arrived && !r.OnItsWay && !r.WantsOlder,
		OnItsWay:     r.OnItsWay,
		Paused:       r.Paused,
		Unhealthy:    r.Unhealthy || s.refused,
		Outage:       r.Outage,
		WasUnhealthy: s.wasUnhealthy,
		Overtaken:    s.overtaken,
		Decision:     r.Decision,
	})
}

// unknownMember is a release that cannot be looked at. It keeps a slot that it has, and is waited for only through an outage.
func (s slotState) unknownMember(r Report) rollout.Member {
	member := s.slot.Member(r.Canary)
	switch {
	case member.State != rollout.Unseen:
	case r.Outage:
		member.State = rollout.Busy
	default:
		member.State = rollout.Settled
	}
	return member
}

// NoteStatusWrite takes the outcome of writing a status that has the slot. It reports whether another slot is stored now.
func (m *Membership) NoteStatusWrite(err error) (changed bool) {
	m.refused = apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	switch {
	case m.refused && m.stored == rollout.Slot{}:
		// It is certain not to have been stored, so others need not wait for it.
		m.slot = rollout.Slot{}
	case err == nil && m.stored != m.slot:
		m.stored = m.slot
		return true
	}
	return false
}

// NoteBusy says that the release cannot be looked at until its action has ended. That may take hours, and must not hold the others up.
func (m *Membership) NoteBusy() {
	m.coordinator.noteBusy(m.name)
}

// Publish passes a member on to the coordinator, unless its slot is still to be stored. It reports whether that halts the rollout.
func (m *Membership) Publish(under *policy.KindConfig, member rollout.Member) (halts bool) {
	return m.slot == m.stored && m.coordinator.set(under, m.name, member)
}
