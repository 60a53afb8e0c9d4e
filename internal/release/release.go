package release

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release/charts"
)

// Step is something that Helm has to do.
type Step string

// The steps.
const (
	None      Step = ""
	Install   Step = "install"
	Upgrade   Step = "upgrade"
	Rollback  Step = "rollback"
	Uninstall Step = "uninstall"
	// Verify renders, to see whether new capabilities or looked-up objects call for an upgrade.
	Verify Step = "verify"
	// Learn renders a release of the stock operator once, to find what it looks up.
	Learn Step = "learn"
	// Prune deletes records past maxHistory that an earlier step has left.
	Prune Step = "prune"
)

// State is a release as it stands.
type State struct {
	// Deployed is nil if no revision is, or if Unknown is set.
	Deployed *Deployed
	// Unknown is why the release's records, or the objects that it looks up, could not be read.
	Unknown error
	// Next is the step that the release needs, and Due whether it is time for it.
	Next Step
	Due  bool
	// Interrupted is set while objects may be halfway to a revision that nobody is
	// finishing. Repairing them now would only roll them back and forth.
	Interrupted bool
	// Lost is set if the release was deployed, and its records are gone.
	Lost bool
	// Blocked is why nothing can be done: an unusable input, or a name that is taken.
	Blocked error
	// Failure is how the last attempt at Next ended, if there was one.
	Failure *Failure
	// Retry is when to look again, if waiting is what it takes.
	Retry time.Time
}

// Deployed is what users see of the deployed revision, with Secrets masked.
type Deployed struct {
	Revision                      int
	ChartVersion, Notes, Manifest string
}

// Release is the Helm release of one custom resource. Its methods are not for concurrent use.
type Release struct {
	*Manager
	name, namespace string
	// owner is the custom resource's identity, and nothing more of it.
	owner    *unstructured.Unstructured
	masks    *mask.Set
	keeper   Keeper
	observer Observer

	// One subscription each to the release's records, its sources, and what it looks up.
	recordWatch, sourceWatch, lookupWatch *cluster.Subscription
	records                               cluster.Interest

	history *history
	wanted  wanted
	// fingerprints are those of looked-up objects as they are now, by path.
	fingerprints map[string]fingerprint
	failure      *Failure
	// parser has the documents of the action that has just ended.
	parser charts.Parser
	// runaways holds the values digest of each render that timed out and has not ended.
	runaways sync.Map
	// deleted is closed once the resource is known to be going.
	deleted    chan struct{}
	deleteOnce sync.Once
}

// Namespace returns the namespace of a custom resource's release.
func Namespace(resource *unstructured.Unstructured) string {
	if namespace := resource.GetNamespace(); namespace != "" {
		return namespace
	}
	return ClusterScopedNamespace
}

// ClusterScopedNamespace holds the releases of cluster-scoped custom resources.
const ClusterScopedNamespace = "default"

// New returns a custom resource's release, about which nothing is known yet. It adds
// secret values to masks as it meets them, and calls notify when an input changes.
func (m *Manager) New(resource *unstructured.Unstructured, masks *mask.Set, keeper Keeper, observer Observer, notify func()) *Release {
	r := &Release{
		Manager: m, name: resource.GetName(), namespace: Namespace(resource), masks: masks, keeper: keeper, observer: observer,
		deleted:     make(chan struct{}),
		recordWatch: m.cluster.Subscribe(notify), sourceWatch: m.cluster.Subscribe(notify), lookupWatch: m.cluster.Subscribe(notify),
	}
	r.owner = &unstructured.Unstructured{}
	r.owner.SetGroupVersionKind(resource.GroupVersionKind())
	r.owner.SetNamespace(resource.GetNamespace())
	r.owner.SetName(r.name)
	r.owner.SetUID(resource.GetUID())
	r.records = recordsOf(m.cluster, r.namespace, r.name)
	r.recordWatch.Set(r.records)
	return r
}

// Close stops the release's watches.
func (r *Release) Close() {
	r.recordWatch.Set()
	r.sourceWatch.Set()
	r.lookupWatch.Set()
}

// Abort ends the wait for a hook of an install or upgrade, because the resource is being
// deleted. Unlike the other methods, it may be called at any time.
func (r *Release) Abort() {
	r.deleteOnce.Do(func() { close(r.deleted) })
}

// Forget drops back-off, and all that is remembered about the inputs.
func (r *Release) Forget() {
	r.wanted, r.fingerprints = wanted{}, nil
	if r.failure != nil {
		r.failure.delay, r.failure.retry = 0, time.Time{}
	}
}

// errorRetry is the wait after a failed read.
const errorRetry = 5 * time.Second

// Observe works out the release's state. It writes nothing, and reads only what has changed.
func (r *Release) Observe(ctx context.Context, resource *unstructured.Unstructured) State {
	var state State
	valuesErr := r.refreshWanted(ctx, resource)
	if err := r.refreshHistory(ctx, resource); err != nil {
		return State{Unknown: err, Blocked: err, Retry: time.Now().Add(errorRetry)}
	}
	h := r.history
	state.Lost = h.deployed == nil && h.foreign == nil && len(h.unfinished) == 0 && reportedManifest(resource) != ""
	r.watchLookups()
	// This comes first whatever is due, since it also masks the Secrets that were looked up.
	var changed bool
	if h.deployed != nil {
		changed, state.Unknown = r.changedSince(ctx, h.deployed.inputs)
	}
	if state.Blocked = errors.Join(h.foreign, valuesErr); state.Blocked == nil {
		state.Next = r.next(changed)
	}
	if state.Blocked == nil && state.Next != Upgrade {
		state.Blocked = state.Unknown
	}
	if state.Blocked == nil {
		state.Due, state.Blocked = r.due(ctx, resource, state.Next)
	}
	if state.Failure = r.failure; state.Unknown == nil {
		state.Deployed = h.deployed.report(r.masks)
	}
	state.Interrupted = state.Due && r.failure == nil && (len(h.unfinished) > 0 || h.deployed != nil && !h.deployed.settled)
	switch {
	case time.Now().Before(h.heldUntil):
		state.Due, state.Interrupted, state.Retry = false, true, h.heldUntil
	case state.Blocked != nil && !errors.As(state.Blocked, new(inputError)):
		state.Retry = time.Now().Add(errorRetry)
	case state.Blocked == nil && r.failure != nil && !state.Due:
		state.Retry = r.failure.retry
	}
	return state
}

// inputError is a fault in what a user gave. Waiting does not mend it, and a watch
// tells when it has been mended.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// next classifies the release. changed is whether its capabilities or lookups have.
func (r *Release) next(changed bool) Step {
	switch deployed := r.history.deployed; {
	case deployed == nil:
		return Install
	case !deployed.owned, !deployed.sameChart, deployed.valuesDigest != r.wanted.digest:
		return Upgrade
	case changed:
		return Verify
	case len(r.history.unfinished) > 0 || !deployed.settled:
		return Rollback
	case deployed.inputs == nil:
		return Learn
	case len(r.excess()) > 0:
		return Prune
	}
	return None
}

// Apply takes the step that is due, if any still is, and returns the new state.
func (r *Release) Apply(ctx context.Context, resource *unstructured.Unstructured) State {
	state := r.Observe(ctx, resource)
	if !state.Due {
		return state
	}
	r.keeper.Halt()
	a := r.newAction(ctx, resource)
	defer a.close()
	a.step = state.Next
	err := a.prepare()
	if err == nil {
		err = map[Step]func() error{
			Install: a.install, Upgrade: a.upgrade, Rollback: a.undo, Verify: a.verify, Learn: a.learn, Prune: a.pruneHistory,
		}[a.step]()
	}
	r.conclude(a, err)
	r.history.stale, r.fingerprints = true, nil
	if err == nil {
		r.parser = a.kube.parser
		defer func() { r.parser = nil }()
	}
	state = r.Observe(ctx, resource)
	if !r.history.stale && a.records.wrote && r.history.foreign == nil {
		a.prune(err == nil)
		state = r.Observe(ctx, resource)
	}
	return state
}
