package controller

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// pacer holds a kind's terms and, if they have a rollout, its fleet. It is safe for concurrent use.
//
// The fleet takes a place before the ticket is stored, and frees it only afterwards. So it never
// has fewer releases in flight than a new leader would find.
type pacer struct {
	kind *kind

	mu    sync.Mutex
	terms *terms
	fleet rollout.Fleet
	// counted is set once every resource has been entered. Until then nobody's turn can be told.
	counted          bool
	halted, finished bool
	// proven is the last terms under which the rollout was finished, or nil.
	proven *terms
	// unseen holds the namespaces whose watch is broken, and doubted the members whose tickets are to be read again.
	unseen  map[string]bool
	doubted map[types.NamespacedName]bool
}

func newPacer(k *kind) *pacer {
	return &pacer{kind: k, unseen: map[string]bool{}, doubted: map[types.NamespacedName]bool{}}
}

// outlook is how a kind's rollout stands.
type outlook struct {
	terms, proven   *terms
	counted, halted bool
}

func (p *pacer) view() outlook {
	p.mu.Lock()
	defer p.mu.Unlock()
	return outlook{terms: p.terms, proven: p.proven, counted: p.counted, halted: p.halted}
}

// isFinished reports whether the latest recipe has been rolled out.
func (p *pacer) isFinished() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finished
}

// setTerms waits anew for every member's next pass: each may be a canary now, or have a new recipe to get.
func (p *pacer) setTerms(t *terms) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, known := p.terms, p.fleet
	p.terms, p.fleet = t, rollout.Fleet{}
	for _, resource := range p.kind.resources() {
		name := nameOf(resource).String()
		member, wasMember := known.Member(name)
		if t.pace == nil || !wasMember || before.offerFor(resource).latest.ID != t.offerFor(resource).latest.ID {
			p.enterStored(resource)
			continue
		}
		// The informer may not have its ticket yet.
		if member.State != rollout.InFlight {
			member.State = rollout.Busy
		}
		member.First = p.terms.isFirst(resource)
		p.fleet.Set(name, member)
	}
	p.proceed()
}

func (t *terms) isFirst(resource *unstructured.Unstructured) bool {
	return t.pace.First.Matches(labels.Set(resource.GetLabels()))
}

// enter makes a resource a member, by what its status says.
func (p *pacer) enter(resource *unstructured.Unstructured) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.fleet.Member(nameOf(resource).String()); !known {
		p.enterStored(resource)
		p.proceed()
	}
}

func (p *pacer) enterStored(resource *unstructured.Unstructured) {
	if p.terms.pace != nil {
		ticket := status.Ticket(resource).For(p.kind.ticketFor(resource, p.terms))
		p.fleet.Set(nameOf(resource).String(), ticket.Member(p.terms.isFirst(resource)))
	}
}

// begin says that every resource has been entered.
func (p *pacer) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counted = true
	p.proceed()
	if p.terms.pace != nil {
		p.kind.enqueueAll(priorityInput)
	}
}

func (p *pacer) leave(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fleet.Remove(name.String())
	delete(p.doubted, name)
	p.proceed()
}

// set notes what a pass has found under some terms. It reports whether that halts the rollout.
func (p *pacer) set(under *terms, name types.NamespacedName, member rollout.Member) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if under != p.terms || under.pace == nil || p.doubted[name] {
		return false
	}
	wasHalted := p.halted
	p.fleet.Set(name.String(), member)
	p.proceed()
	return p.halted && !wasHalted
}

// take reports whether a member's turn has come, and if so gives it its place.
func (p *pacer) take(under *terms, name types.NamespacedName, member rollout.Member) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return under == p.terms && !p.isInDoubt(name) && p.fleet.Take(name.String(), member, under.pace)
}

// proceed wakes those for whom a change to the fleet is news. The caller holds p.mu.
func (p *pacer) proceed() {
	k, pace := p.kind, p.terms.pace
	if halted := pace != nil && p.fleet.Halted(pace); halted != p.halted {
		p.halted = halted
		rolloutHalted.WithLabelValues(k.own.watch.GVK.Kind).Set(asNumber(halted))
		k.enqueueAll(priorityInput)
	}
	if finished := p.terms.frozen == nil && (pace == nil || p.counted && p.fleet.Proven(pace)); finished != p.finished {
		p.finished = finished
		k.keeper.wake()
	}
	if p.finished {
		p.proven = p.terms
	}
	if pace == nil || !p.counted || len(p.unseen) > 0 {
		return
	}
	for _, invited := range p.fleet.Invite(pace) {
		namespace, name, _ := strings.Cut(invited, string(types.Separator))
		// After a restart this queues behind the first passes, which repairs are waiting for.
		k.enqueue(types.NamespacedName{Namespace: namespace, Name: name}, priorityInput, 0)
	}
}
