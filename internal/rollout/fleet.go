// Package rollout paces a new recipe. [Choose] says which recipe one release is to run, a [Slot]
// follows it through its upgrade, and a [Fleet] says who may go next. The package is pure: it makes
// no request, and is told the time.
//
// Each slot is stored in its resource's status before the upgrade starts, so a new leader works
// out the same fleet from the cluster alone.
package rollout

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/config"
)

// State is what a release wants of a rollout.
type State int

// The states.
const (
	// Unseen releases have not been looked at in full yet. Nobody starts before they have, or the order would be a matter of chance.
	Unseen State = iota
	// Busy releases have an upgrade of their own to finish, wait for a window, or cannot be read. The rollout does not end without them.
	Busy
	// Settled releases want nothing: they have the recipe, are paused or pinned, or have failed.
	Settled
	// Waiting releases want a slot, and Retrying ones want it again after a failure.
	Waiting
	Retrying
	// Unhealthy releases were so before the rollout reached them. They go last.
	Unhealthy
	InFlight
)

// Member is one release of a fleet.
type Member struct {
	State State
	// First is set for a canary.
	First bool
	// Failed is set from a failure with the recipe that counts, until a success.
	Failed bool
	// WasUnhealthy is set if it was not healthy before it got the recipe, or did not exist.
	WasUnhealthy bool
	// Arrived is set if it has the recipe with nothing left to prove, and is healthy with it.
	Arrived bool
}

// class is all of a member that decides when it is admitted.
type class struct {
	state State
	first bool
	// last is set for one in flight that was unhealthy.
	last bool
}

func (m Member) class() class {
	last := m.State == InFlight && m.WasUnhealthy
	return class{state: m.State, first: m.First && m.State != Retrying && m.State != Unhealthy && !last, last: last}
}

// admissionOrder is the classes that queue, in the order in which they are admitted.
var admissionOrder = []class{{state: Retrying}, {state: Waiting, first: true}, {state: Waiting}, {state: Unhealthy}}

// Fleet is the releases of one kind. Nothing that it does takes longer for having more members, bar
// moving a queue's names along. The zero value is an empty fleet.
type Fleet struct {
	members map[string]Member
	// invited holds those that have been offered a slot, and have not taken it yet.
	invited map[string]bool
	// queues has the others of each class in admissionOrder, sorted.
	queues map[class][]string
	counts map[class]int
	// failures counts the members that have Failed, and arrivals those that have Arrived.
	failures, arrivals int
	// wereHealthy counts those of either kind that were healthy before.
	wereHealthy int
	// reserved counts the slots that are kept for invited members.
	reserved int
}

// Member returns a member, and whether there is one of that name.
func (f *Fleet) Member(name string) (Member, bool) {
	m, known := f.members[name]
	return m, known
}

// Set adds a member, or replaces it. An invitation lapses.
func (f *Fleet) Set(name string, m Member) {
	if f.members == nil {
		f.members = map[string]Member{}
		f.invited = map[string]bool{}
		f.queues = map[class][]string{}
		f.counts = map[class]int{}
	}
	if old, known := f.members[name]; known && old == m && !f.invited[name] {
		return
	}
	f.Remove(name)
	f.members[name] = m
	f.count(m, 1)
	if c := m.class(); slices.Contains(admissionOrder, c) {
		at, _ := slices.BinarySearch(f.queues[c], name)
		f.queues[c] = slices.Insert(f.queues[c], at, name)
	}
}

// Remove forgets a member.
func (f *Fleet) Remove(name string) {
	m, known := f.members[name]
	if !known {
		return
	}
	f.count(m, -1)
	if at, queued := slices.BinarySearch(f.queues[m.class()], name); queued {
		f.queues[m.class()] = slices.Delete(f.queues[m.class()], at, at+1)
	}
	if f.invited[name] {
		f.reserved--
	}
	delete(f.invited, name)
	delete(f.members, name)
}

func (f *Fleet) count(m Member, change int) {
	f.counts[m.class()] += change
	if m.Failed {
		f.failures += change
	}
	if m.Arrived {
		f.arrivals += change
	}
	if (m.Arrived || m.Failed) && !m.WasUnhealthy {
		f.wereHealthy += change
	}
}

func (f *Fleet) inState(state State) int {
	return f.canaries(state) + f.counts[class{state: state}] + f.counts[class{state: state, last: true}]
}

func (f *Fleet) canaries(state State) int {
	return f.counts[class{state: state, first: true}]
}

// NoneWasHealthy reports whether only unhealthy releases are there to try the recipe on. Their failures then have to count.
func (f *Fleet) NoneWasHealthy() bool {
	return f.wereHealthy == 0
}

// Halted reports whether too many releases have failed.
func (f *Fleet) Halted(pace *config.Rollout) bool {
	return f.failures >= pace.MaxFailures
}

// HasFailures reports whether any release has failed in a way that counts.
func (f *Fleet) HasFailures() bool {
	return f.failures > 0
}

// Finished reports whether every healthy release has been admitted and is done, and not too many have failed.
func (f *Fleet) Finished(pace *config.Rollout) bool {
	healthyInFlight := f.inState(InFlight) - f.counts[class{state: InFlight, last: true}]
	return !f.Halted(pace) && f.inState(Unseen)+f.inState(Busy)+f.inState(Waiting)+healthyInFlight == 0
}

// Proven reports whether the rollout has finished with no failure, and not just because everyone was passed over.
func (f *Fleet) Proven(pace *config.Rollout) bool {
	return f.Finished(pace) && f.failures == 0 && (f.arrivals > 0 || len(f.members) == 0)
}

// mayAdmit reports whether the members of a class may start now, if there is a free slot.
func (f *Fleet) mayAdmit(c class, pace *config.Rollout) bool {
	switch {
	case pace.Paused:
		return false
	case c.state == Retrying:
		// A retry widens nothing, and its success is one way for a halt to end.
		return true
	case c.state == Unhealthy:
		return f.Finished(pace)
	case f.Halted(pace), f.inState(Unseen) > 0:
		return false
	}
	unfinishedCanaries := f.canaries(Busy) + f.canaries(Waiting) + f.canaries(InFlight)
	return c.first || unfinishedCanaries == 0
}

// Invite returns the members that may newly start, and reserves their slots.
func (f *Fleet) Invite(pace *config.Rollout) []string {
	var invited []string
	for _, c := range admissionOrder {
		free := pace.Slots(len(f.members)) - f.inState(InFlight) - f.reserved
		number := min(len(f.queues[c]), free)
		if number <= 0 || !f.mayAdmit(c, pace) {
			continue
		}
		for _, name := range f.queues[c][:number] {
			invited = append(invited, name)
			f.invited[name] = true
		}
		f.queues[c] = f.queues[c][number:]
		f.reserved += number
	}
	return invited
}

// Take takes up an invitation, if the member is as it was and may still start. It is then in flight.
func (f *Fleet) Take(name string, m Member, pace *config.Rollout) bool {
	hasRoom := f.inState(InFlight) < pace.Slots(len(f.members))
	stillInvited := f.invited[name] && f.members[name] == m
	if !stillInvited || !f.mayAdmit(m.class(), pace) || !hasRoom {
		return false
	}
	m.WasUnhealthy = m.WasUnhealthy || m.State == Unhealthy
	m.State = InFlight
	f.Set(name, m)
	return true
}
