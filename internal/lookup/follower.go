package lookup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

const (
	// discoveryPoll is how often discovery is read where CRDs cannot be watched.
	discoveryPoll = time.Minute
	// A release reacts at once to the first few changes in its lookups and capabilities, and after that at
	// most once in each reactionInterval. That bounds the renders that a busy neighbour can cause.
	quickReactions   = 4
	reactionInterval = 10 * time.Second
)

// Follower tells whether a release's lookups and capabilities are still as some renders saw them. It reads
// an object again only after its watch has shown a change. One goroutine owns it.
type Follower struct {
	reader       *Reader
	cache        *kube.Cache
	subscription *kube.Subscription
	// mentions reports whether the chart could name an API group.
	mentions func(group string) bool

	// seen holds each followed object as last read, by path.
	seen map[string]reading
	// apis is what was served as of the last reaction.
	apis *kube.APIs
	pace *rate.Limiter
}

// reading is an object's fingerprint, as of the resource versions that its watch showed.
type reading struct{ versions, fingerprint string }

// NewFollower returns a follower that calls notify when a followed object changes.
func NewFollower(reader *Reader, cache *kube.Cache, mentions func(string) bool, notify func()) *Follower {
	return &Follower{
		reader:       reader,
		cache:        cache,
		subscription: cache.Subscribe(notify),
		mentions:     mentions,
		pace:         rate.NewLimiter(rate.Every(reactionInterval), quickReactions),
	}
}

// Close stops the watches.
func (f *Follower) Close() {
	f.subscription.Set()
}

// Use has the follower go by another chart from now on.
func (f *Follower) Use(mentions func(string) bool) {
	f.mentions = mentions
}

// Forget has the next [Follower.Refresh] read everything.
func (f *Follower) Forget() {
	f.seen = nil
	f.apis = nil
}

// Rendered takes what a render has just read for the present state, so that it need not be read again.
// If it has changed since, the watch says so.
func (f *Follower) Rendered(in *release.Inputs) {
	f.apis = nil
	for _, lookup := range in.Lookups {
		if known, ok := f.seen[lookup.Path]; ok && known.fingerprint != lookup.Fingerprint {
			f.seen[lookup.Path] = reading{fingerprint: lookup.Fingerprint}
		}
	}
}

// Refresh follows all that some renders read, less the release's own objects.
// If it puts off reading a change, it returns when to be called again.
func (f *Follower) Refresh(ctx context.Context, now time.Time, own []object.Ref, renders ...*release.Inputs) (time.Time, error) {
	renders = slices.DeleteFunc(renders, func(in *release.Inputs) bool { return in == nil })
	refs := f.subscribe(own, renders)
	// allowed is asked once, and only if something that is known has changed.
	var asked, allowed bool
	mayReact := func() bool {
		if !asked {
			asked = true
			allowed = f.pace.AllowN(now, 1)
		}
		return allowed
	}
	seen := make(map[string]reading, len(refs))
	for path, ref := range refs {
		versions, watched := f.cache.ResourceVersions(ctx, kube.Versions(ref))
		known, isKnown := f.seen[path]
		if isKnown && (watched && known.versions == versions || !mayReact()) {
			seen[path] = known
			continue
		}
		// Reading is also what masks the values of a Secret.
		text, err := f.reader.Client.Read(ctx, ref)
		if err == nil {
			known.fingerprint, err = f.reader.fingerprint(ref, text)
		}
		if err != nil {
			return time.Time{}, fmt.Errorf("reading %s, which the chart looks up: %w", path, err)
		}
		seen[path] = reading{versions, known.fingerprint}
	}
	f.seen = seen
	if slices.ContainsFunc(renders, func(in *release.Inputs) bool { return in.Capabilities != "" }) {
		apis, err := f.reader.Discovery.APIs(ctx, discoveryPoll)
		if err != nil {
			return time.Time{}, err
		}
		matters := slices.ContainsFunc(renders, func(in *release.Inputs) bool { return apisDiffer(in, apis, f.mentions) })
		if f.apis == nil || f.apis.Digest == apis.Digest || !matters || mayReact() {
			f.apis = apis
		}
	}
	if asked && !allowed {
		return now.Add(time.Duration((1 - f.pace.TokensAt(now)) * float64(reactionInterval))), nil
	}
	return time.Time{}, nil
}

// subscribe leaves out what `confine` forbids too, in case a record is forged.
func (f *Follower) subscribe(own []object.Ref, renders []*release.Inputs) map[string]object.Ref {
	refs := map[string]object.Ref{}
	for _, in := range renders {
		for _, lookup := range in.Lookups[:min(len(in.Lookups), maxLookups)] {
			if ref, ok := object.ParsePath(lookup.Path); ok && f.reader.allows(ref) {
				refs[lookup.Path] = ref
			}
		}
	}
	// Most charts look nothing up, and every reconcile comes here.
	if len(refs) > 0 {
		for _, ref := range own {
			delete(refs, ref.Path())
		}
	}
	var selections []kube.Selection
	for _, path := range slices.Sorted(maps.Keys(refs)) {
		selections = append(selections, kube.Versions(refs[path]))
	}
	f.subscription.Set(selections...)
	return refs
}

// Changed reports whether the lookups and capabilities, as of the last [Follower.Refresh], differ from a render's.
func (f *Follower) Changed(in *release.Inputs) bool {
	if in == nil {
		return false
	}
	for _, lookup := range in.Lookups {
		if known, followed := f.seen[lookup.Path]; followed && known.fingerprint != lookup.Fingerprint {
			return true
		}
	}
	return f.apis != nil && apisDiffer(in, f.apis, f.mentions)
}

// apisDiffer reports whether the capabilities that a render read have changed.
// It does not count the kinds of a group whose server is down as gone, nor the release's own as new.
func apisDiffer(in *release.Inputs, apis *kube.APIs, mentions func(group string) bool) bool {
	switch {
	case in.Capabilities == "", in.Capabilities == apis.Digest:
		return false
	case in.KubeVersion == "":
		return !slices.ContainsFunc(apis.Unreachable, mentions)
	}
	for name, served := range in.Asked {
		group, _, _ := strings.Cut(name, "/")
		if served != apis.Has(name) && !slices.Contains(apis.Unreachable, group) && !slices.Contains(in.OwnAPIs, name) {
			return true
		}
	}
	return in.KubeVersion != apis.Version.GitVersion
}
