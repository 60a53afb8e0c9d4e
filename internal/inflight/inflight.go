// Package inflight bounds the requests that the operator has in flight at the API server.
package inflight

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/skeg-operator/skeg/internal/object"
)

// The most requests in flight. The server's priority and fairness gives all requests of one account the same
// seats and queues, so requests that hang in a slow webhook could keep the lease from being renewed.
const (
	maxRequests = 64
	// A webhook is for some kinds, and often for some namespaces. These leave room for the writes that it does not concern.
	maxWritesOfKind      = 8
	maxWritesInNamespace = 4
)

// Share names some requests, and says how many of them may be in flight.
type Share struct {
	resource, namespace string
	size                int64
}

var allRequests = Share{size: maxRequests}

// SharesOfWrite returns the shares that a write or a dry run takes a seat in, narrowest first.
func SharesOfWrite(ref object.Ref) []Share {
	resource := ref.Plural + "." + ref.Group
	return []Share{{resource, ref.Namespace, maxWritesInNamespace}, {resource, "", maxWritesOfKind}}
}

// Limit bounds the requests in flight. Watches are not counted. Its zero value is ready for use.
type Limit struct {
	mu sync.Mutex
	// seats has the shares that requests are in, or are waiting for.
	seats map[Share]*seats
}

type seats struct {
	*semaphore.Weighted
	users int
}

// Within calls send once it has a seat in each share, and among all requests.
func (c *Limit) Within(ctx context.Context, shares []Share, send func() ([]byte, error)) ([]byte, error) {
	for _, one := range append(shares, allRequests) {
		taken := c.join(one)
		defer c.leave(one)
		if err := taken.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer taken.Release(1)
	}
	return send()
}

func (c *Limit) join(one Share) *seats {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seats == nil {
		c.seats = map[Share]*seats{}
	}
	if c.seats[one] == nil {
		c.seats[one] = &seats{Weighted: semaphore.NewWeighted(one.size)}
	}
	c.seats[one].users++
	return c.seats[one]
}

func (c *Limit) leave(one Share) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seats[one].users--
	if c.seats[one].users == 0 {
		delete(c.seats, one)
	}
}
