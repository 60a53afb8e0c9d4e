package inflight

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/skeg-operator/skeg/internal/object"
)

func TestHowManyRequestsAreInFlight(t *testing.T) {
	for name, c := range map[string]struct {
		shares func(i int) []Share
		want   int64
	}{
		"reads": {func(int) []Share { return nil }, maxRequests},
		"writes in one namespace": {func(int) []Share {
			return SharesOfWrite(object.Ref{Resource: object.Secrets, Namespace: "shop"})
		}, maxWritesInNamespace},
		"writes of one kind": {func(i int) []Share {
			return SharesOfWrite(object.Ref{Resource: object.Secrets, Namespace: fmt.Sprint("shop", i)})
		}, maxWritesOfKind},
	} {
		synctest.Test(t, func(t *testing.T) {
			const requests = 200
			var limit Limit
			var sent atomic.Int64
			answer := make(chan struct{})
			for i := range requests {
				go func() {
					_, _ = limit.Within(context.Background(), c.shares(i), func() ([]byte, error) {
						sent.Add(1)
						<-answer
						return nil, nil
					})
				}()
			}
			synctest.Wait()
			inFlight := sent.Load()
			close(answer)
			synctest.Wait()
			if inFlight != c.want || sent.Load() != requests || len(limit.seats) > 0 {
				t.Errorf("%s: %d were in flight, %d were sent in the end, and %d shares are left", name, inFlight, sent.Load(), len(limit.seats))
			}
		})
	}
}
