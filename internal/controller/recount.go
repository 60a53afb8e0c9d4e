package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// While a watch is broken, etcd may be restored. That brings back tickets which this process has seen
// the end of, and takes away others that it remembers. Those in the statuses are then the true ones.

// loseSight gives nobody a turn until a namespace has been listed again.
func (p *pacer) loseSight(namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unseen[namespace] = true
}

// seesAll reports whether every namespace has been listed since its watch last broke.
func (p *pacer) seesAll() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.unseen) == 0
}

// recount takes a namespace's new list. A member keeps the place or the failure that either
// the list or the fleet gives it, until its own pass has asked the server.
func (p *pacer) recount(namespace string, resources []*unstructured.Unstructured) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.unseen[namespace] {
		return
	}
	delete(p.unseen, namespace)
	p.kind.keeper.doubt(resources)
	if p.terms.pace == nil {
		return
	}
	for _, resource := range resources {
		name, ticket := nameOf(resource), status.Ticket(resource)
		member, _ := p.fleet.Member(name.String())
		member.First = p.terms.isFirst(resource)
		if ticket != (rollout.Ticket{}) || member.State == rollout.InFlight || member.Failed {
			member = member.Or(ticket.For(p.kind.ticketFor(resource, p.terms)))
			p.doubted[name] = true
			p.kind.enqueue(name, priorityObject, 0)
		}
		// An invitation that could not be taken up meanwhile lapses, and is made again.
		p.fleet.Set(name.String(), member)
	}
	p.proceed()
}

// doubts reports whether a member's ticket may not be the one that its instance remembers.
func (p *pacer) doubts(name types.NamespacedName) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.isInDoubt(name)
}

// isInDoubt is [pacer.doubts] for a caller that holds p.mu.
func (p *pacer) isInDoubt(name types.NamespacedName) bool {
	return len(p.unseen) > 0 || p.doubted[name]
}

// dispel says that a member's instance has the server's ticket again.
func (p *pacer) dispel(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.doubted, name)
}

// confirmTicket returns [errOutdated] unless the server has the ticket of this version of the resource.
func (in *instance) confirmTicket(ctx context.Context, resource *unstructured.Unstructured) error {
	live, err := in.kind.fetch(ctx, in.name)
	if err == nil && (live == nil || status.Ticket(live) != status.Ticket(resource)) {
		return errOutdated
	}
	return err
}
