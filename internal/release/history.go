package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// cliGrace is how long a revision that the Helm CLI has begun is left to finish.
// Nothing tells a command that is still running from one that was killed.
const cliGrace = 10 * time.Second

// history is what is remembered of a release's records.
type history struct {
	// stamp is that of the records as they were read. The watch may lag behind, so
	// cachedStamp is what it showed at the time.
	stamp, cachedStamp string
	stale              bool
	// foreign says why the release's name cannot be this resource's, if it cannot.
	foreign error
	// heldUntil is set if the Helm CLI is at work on the release.
	heldUntil time.Time
	// deployed is the revision that the objects should match.
	deployed *revision
	// unfinished are the failed and interrupted revisions after it, oldest first.
	unfinished []*revision
	// superseded are the records of the revisions before it, oldest first.
	superseded []metav1.ObjectMeta
	// replaceable are the records of unfinished revisions, and those that cannot be decoded.
	replaceable []metav1.ObjectMeta
}

// refreshHistory reads the records again if they have changed, or cannot be watched.
func (r *Release) refreshHistory(ctx context.Context, resource *unstructured.Unstructured) error {
	cached, watched := r.cluster.Stamp(ctx, r.records)
	if h := r.history; h != nil && watched && !h.stale && (cached == h.stamp || cached == h.cachedStamp) {
		h.cachedStamp = cached
		return nil
	}
	h, err := r.readHistory(ctx, resource)
	if err != nil {
		return fmt.Errorf("reading the release's records: %w", err)
	}
	if h.cachedStamp = cached; cached == h.stamp || !watched {
		h.cachedStamp = h.stamp
	}
	if r.history != nil && r.history.stamp == h.stamp {
		h.heldUntil = r.history.heldUntil
	}
	r.history = h
	return nil
}

func (r *Release) readHistory(ctx context.Context, resource *unstructured.Unstructured) (*history, error) {
	if chartutil.ValidateReleaseName(r.name) != nil {
		// No record can have such a name, and past 63 characters none can even be asked for.
		return &history{foreign: inputError{errors.New("a Helm release's name is a DNS name of at most 53 characters; give this resource another name")}}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	store, err := r.newRecordStore(r.httpClient(ctx))
	if err != nil {
		return nil, err
	}
	stored, err := driver.NewSecrets(store).Query(map[string]string{"owner": "helm", "name": r.name})
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(s *helmrelease.Release) bool {
		return s.Info == nil || s.Chart == nil || s.Chart.Metadata == nil || store.known[recordName(r.name, s.Version)] == nil
	})
	slices.SortFunc(stored, func(a, b *helmrelease.Release) int { return a.Version - b.Version })
	h := &history{foreign: r.whoseRecords(store.known, stored)}
	var versions []string
	for _, secret := range store.known {
		versions = append(versions, secret.ResourceVersion)
	}
	if h.stamp = cluster.StampOf(versions); h.foreign != nil {
		r.keeper.Expect(nil)
		return h, nil
	}
	at := deployedIndex(stored)
	for i, s := range stored {
		secret := store.known[recordName(r.name, s.Version)]
		switch {
		case i < at:
			h.superseded = append(h.superseded, identify(secret))
		case i == at:
			if h.deployed, err = r.expect(resource, s, secret); err != nil {
				return nil, fmt.Errorf("revision %d: %w", s.Version, err)
			}
		default:
			v := r.newRevision(s, secret)
			if h.unfinished = append(h.unfinished, v); !v.owned && (s.Info.Status.IsPending() || s.Info.Status == helmrelease.StatusUninstalling) {
				h.heldUntil = time.Now().Add(cliGrace)
			}
			continue
		}
		delete(store.known, secret.Name)
	}
	for _, secret := range store.known {
		h.replaceable = append(h.replaceable, identify(secret))
	}
	if h.deployed == nil {
		r.keeper.Expect(nil)
	}
	return h, nil
}

func identify(secret *corev1.Secret) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion}
}

// deployedIndex finds the revision that is running, or returns -1.
func deployedIndex(stored []*helmrelease.Release) int {
	last := func(statuses ...helmrelease.Status) int {
		for i, s := range slices.Backward(stored) {
			if slices.Contains(statuses, s.Info.Status) {
				return i
			}
		}
		return -1
	}
	at := last(helmrelease.StatusDeployed)
	if at < 0 {
		// Helm marks the old revision superseded before it marks the new one deployed.
		at = last(helmrelease.StatusSuperseded)
	}
	if last(helmrelease.StatusUninstalling, helmrelease.StatusUninstalled) > at {
		return -1
	}
	return at
}

// whoseRecords returns an error if the records belong to another resource or chart.
func (r *Release) whoseRecords(secrets map[string]*corev1.Secret, stored []*helmrelease.Release) error {
	var other string
	for _, secret := range secrets {
		owner := metav1.GetControllerOfNoCopy(secret)
		if isOwner(owner, r.owner) {
			return nil
		}
		if owner != nil {
			other = fmt.Sprintf("the %s %s", owner.Kind, owner.Name)
		}
	}
	if other == "" && len(stored) > 0 && stored[len(stored)-1].Chart.Name() != r.watch.Chart.Name() {
		other = "a release of the chart " + stored[len(stored)-1].Chart.Name()
	}
	if other == "" {
		return nil
	}
	return inputError{fmt.Errorf("the release name %s in the namespace %s is already in use by %s; give this resource another name",
		r.name, r.namespace, other)}
}

// isOwner goes by kind and name, since a restore from backup changes the UID.
func isOwner(owner *metav1.OwnerReference, resource *unstructured.Unstructured) bool {
	return owner != nil && owner.Name == resource.GetName() &&
		schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == resource.GroupVersionKind().GroupKind()
}
