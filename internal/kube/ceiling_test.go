package kube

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
		shares func(i int) []share
		want   int64
	}{
		"reads": {func(int) []share { return nil }, maxRequests},
		"writes in one namespace": {func(int) []share {
			return sharesOfWrite(object.Ref{Resource: object.Secrets, Namespace: "shop"})
		}, maxWritesInNamespace},
		"writes of one kind": {func(i int) []share {
			return sharesOfWrite(object.Ref{Resource: object.Secrets, Namespace: fmt.Sprint("shop", i)})
		}, maxWritesOfKind},
	} {
		synctest.Test(t, func(t *testing.T) {
			const requests = 200
			var limit ceiling
			var sent atomic.Int64
			answer := make(chan struct{})
			for i := range requests {
				go func() {
					_, _ = limit.within(context.Background(), c.shares(i), func() ([]byte, error) {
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
