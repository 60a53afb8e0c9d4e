package reconcile

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/values"
)

// obstacles follows the objects whose coming or going lets a release go on: its service account, and those that have blocked an attempt.
type obstacles struct {
	cache   *kube.Cache
	client  *kube.Client
	changes *kube.Subscription
}

// accountOf returns the address of a release's service account. Its name is empty if there is none.
func accountOf(tools *engine.Tools) object.Ref {
	return object.Ref{Resource: object.ServiceAccounts, Namespace: tools.Store.Owner.Release.Namespace, Name: tools.Watch.ServiceAccountName}
}

func (b *obstacles) follow(account object.Ref, blockers []release.Blocker) {
	var selections []kube.Selection
	if account.Name != "" {
		selections = append(selections, kube.Versions(account))
	}
	for _, blocker := range blockers {
		selections = append(selections, kube.Versions(blocker.Ref))
	}
	b.changes.Set(selections...)
}

// read returns an obstacle's metadata, or nil if it is gone.
func (b *obstacles) read(ctx context.Context, ref object.Ref) (*kube.Snapshot, error) {
	cached, watched := b.cache.Cached(ctx, kube.Versions(ref))
	switch {
	case !watched:
		return b.client.Get(ctx, ref)
	case len(cached) == 0:
		return nil, nil
	}
	return cached[0], nil
}

// checkAccount names a missing service account. The server lets the operator act as one that does not
// exist, and refuses each request with a message about permissions, which would mislead.
func (b *obstacles) checkAccount(ctx context.Context, account object.Ref) error {
	if account.Name == "" {
		return nil
	}
	live, err := b.read(ctx, account)
	switch {
	case live != nil, apierrors.IsForbidden(err):
		return nil
	case err != nil:
		return fmt.Errorf("reading %s: %w", account, err)
	}
	return &values.UnusableError{Err: fmt.Errorf("%s, which serviceAccountName in watches.yaml names, does not exist", account)}
}

// isAnyGone reports whether a blocker has been deleted or replaced since it blocked an attempt.
func (b *obstacles) isAnyGone(ctx context.Context, blockers []release.Blocker) bool {
	return slices.ContainsFunc(blockers, func(blocker release.Blocker) bool {
		if blocker.UID == "" {
			return false
		}
		live, err := b.read(ctx, blocker.Ref)
		return err == nil && (live == nil || live.UID != blocker.UID)
	})
}
