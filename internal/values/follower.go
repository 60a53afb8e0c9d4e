package values

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
)

// Follower knows the digest of a release's values, and reads the sources again only when the
// resource or one of them has changed. It keeps no copy of the values. One goroutine owns it.
type Follower struct {
	reader       *Reader
	cache        *kube.Cache
	subscription *kube.Subscription

	// trigger changes whenever the values may have. Digest and fault are as of then.
	trigger, digest string
	fault           error
}

// NewFollower returns a follower that calls notify when a source changes.
func NewFollower(reader *Reader, cache *kube.Cache, notify func()) *Follower {
	return &Follower{reader: reader, cache: cache, subscription: cache.Subscribe(notify)}
}

// Close stops the watches of the sources.
func (f *Follower) Close() {
	f.subscription.Set()
}

// Use has the values read with another reader from now on.
func (f *Follower) Use(reader *Reader) {
	f.reader = reader
	f.Forget()
}

// Forget has the next call read the sources.
func (f *Follower) Forget() {
	f.trigger = ""
}

// Digest returns the [Digest] of the values as they are now, or why there are none.
func (f *Follower) Digest(ctx context.Context, resource *unstructured.Unstructured) (string, error) {
	g, err := f.reader.givenBy(ctx, resource)
	if err != nil {
		return "", err
	}
	var selections []kube.Selection
	for _, ref := range g.sources {
		if ref.Name != "" {
			selections = append(selections, kube.Versions(ref))
		}
	}
	f.subscription.Set(selections...)
	parts := []any{g.spec}
	allWatched := true
	for _, selection := range selections {
		versions, watched := f.cache.ResourceVersions(ctx, selection)
		parts = append(parts, selection.Scope.Ref.Name, versions)
		allWatched = allWatched && watched
	}
	trigger, err := jsonvalue.Digest(parts)
	if err != nil {
		return "", fmt.Errorf("the values are not JSON: %w", err)
	}
	if trigger != f.trigger || !allWatched {
		values, err := f.reader.read(ctx, g)
		f.note(trigger, values, err)
	}
	return f.digest, f.fault
}

// Read returns the values for an action. They come from the API server, so they may be newer than
// the last digest; the next digest then is theirs.
func (f *Follower) Read(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, string, error) {
	values, err := f.reader.Read(ctx, resource)
	f.note(f.trigger, values, err)
	return values, f.digest, err
}

func (f *Follower) note(trigger string, values map[string]any, err error) {
	f.trigger = trigger
	f.digest = ""
	f.fault = err
	if err == nil {
		f.digest = Digest(values)
	} else if !IsUnusable(err) {
		f.trigger = ""
	}
}
