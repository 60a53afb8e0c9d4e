package apply

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// CRDs is what applying a chart's crds/ has found.
type CRDs struct {
	// Names are those of the CustomResourceDefinitions.
	Names []string
	// ResourceVersions are what their watch showed before they were read.
	ResourceVersions []string
	// Outdated describes each one that differs from the chart's, and why it stays so.
	Outdated []string
}

// crdFile is what is known of one file in crds/. All releases of a chart share it, so that a
// file of a megabyte is neither parsed nor compared again until one of its CRDs changes.
type crdFile struct {
	mu    sync.Mutex
	found CRDs
	// settled is set if applying it again at the same resource versions would do nothing, and find the same.
	settled bool
}

type crdFileKey struct {
	digest, path, deployedVersion string
	update                        bool
}

// ApplyCRDs creates the missing objects of a chart's crds/ and, if update is set, brings its CRDs
// up to date. They get no owner, and are never deleted. It returns once their kinds are served.
// A CRD that does not say which chart it is from is taken to be from the deployed one.
func (r *Release) ApplyCRDs(ctx context.Context, from *recipe.Recipe, files []recipe.CRDFile, update bool, deployedVersion string) (CRDs, error) {
	var all CRDs
	if err := r.mayApplyCRDs(files); err != nil {
		return all, err
	}
	var awaited []schema.GroupVersionKind
	for _, file := range files {
		shared, _ := r.Cluster.crdFiles.LoadOrStore(crdFileKey{from.ChartDigest, file.Path, deployedVersion, update}, &crdFile{})
		known, _ := shared.(*crdFile)
		known.mu.Lock()
		found, settled := known.found, known.settled
		known.mu.Unlock()
		if versions, watched := r.Cluster.CRDVersions(ctx, found.Names); !settled || !watched || !slices.Equal(versions, found.ResourceVersions) {
			d := r.newCRDApplier(from, update, deployedVersion)
			if err := d.applyFile(ctx, file); err != nil {
				return all, err
			}
			known.mu.Lock()
			known.found, known.settled = d.found, d.settled
			known.mu.Unlock()
			found = d.found
			awaited = append(awaited, d.awaited...)
		}
		all.Names = append(all.Names, found.Names...)
		all.ResourceVersions = append(all.ResourceVersions, found.ResourceVersions...)
		all.Outdated = append(all.Outdated, found.Outdated...)
	}
	return all, r.awaitServed(ctx, awaited)
}

func (r *Release) mayApplyCRDs(files []recipe.CRDFile) error {
	if r.Confine && len(files) > 0 {
		return &refusal.InvalidError{Err: fmt.Errorf("the CRDs in the chart's crds/ are %w", object.ErrConfined)}
	}
	return nil
}

// CRDVersions returns texts that change with some CRDs, and whether those are watched at all.
func (c *Cluster) CRDVersions(ctx context.Context, names []string) ([]string, bool) {
	versions := make([]string, len(names))
	allWatched := true
	for i, name := range names {
		version, watched := c.Discovery.CRDVersion(ctx, name)
		versions[i] = version
		allWatched = allWatched && watched
	}
	return versions, allWatched
}

// crdApplier applies one file of crds/, and notes what it finds.
type crdApplier struct {
	release *Release
	upgrade object.CRDUpgrade

	found   CRDs
	settled bool
	awaited []schema.GroupVersionKind
}

func (r *Release) newCRDApplier(from *recipe.Recipe, update bool, deployedVersion string) *crdApplier {
	upgrade := object.CRDUpgrade{
		Owner:    r.Owner,
		Chart:    object.ChartVersion{Name: from.Name, Version: from.Version},
		Deployed: object.ChartVersion{Name: from.Name, Version: deployedVersion},
		Update:   update,
	}
	return &crdApplier{release: r, upgrade: upgrade, settled: true}
}

func (d *crdApplier) objectsOf(file recipe.CRDFile) ([]inventory.Object, error) {
	rendered, err := file.Objects()
	if err != nil {
		return nil, &refusal.InvalidError{Err: err}
	}
	objects := make([]inventory.Object, len(rendered))
	for i, one := range rendered {
		resource, err := d.release.Cluster.Discovery.Resource(one.GroupVersionKind())
		if err != nil {
			return nil, fmt.Errorf("%s %s in crds/: %w", one.GetKind(), one.GetName(), err)
		}
		objects[i] = d.release.place(one, resource, release.Data{}, object.NoOwner)
	}
	return objects, nil
}

func (d *crdApplier) applyFile(ctx context.Context, file recipe.CRDFile) error {
	objects, err := d.objectsOf(file)
	for _, o := range objects {
		if err := d.apply(ctx, o); err != nil {
			return fmt.Errorf("%s %s in crds/: %w", o.Ref.Kind, o.Ref.Name, err)
		}
	}
	return err
}

func (d *crdApplier) apply(ctx context.Context, o inventory.Object) error {
	r := d.release
	kinds := object.ServedKinds(o.Body)
	if _, isCRD := object.Defines(o.Body); isCRD {
		version, _ := r.Cluster.Discovery.CRDVersion(ctx, o.Ref.Name)
		d.found.Names = append(d.found.Names, o.Ref.Name)
		d.found.ResourceVersions = append(d.found.ResourceVersions, version)
		object.MarkCRD(o.Body, d.upgrade.Chart)
	} else {
		// Nothing watches it, and it may lie in the release's namespace.
		d.settled = false
	}
	exists := false
	err := r.withLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		exists = true
		return d.compare(ctx, o, live)
	})
	if apierrors.IsForbidden(err) && !exists && len(kinds) > 0 {
		// A tenant's account need not be able to read a CRD that is there already.
		if _, unserved := r.Cluster.Discovery.Resource(kinds[0]); unserved == nil {
			d.settled = false
			return nil
		}
	}
	if err != nil {
		return err
	}
	if !exists {
		d.settled = false
		if _, err := r.Client.Create(ctx, o.Ref, o.Body.Object, kube.Store); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		d.awaited = append(d.awaited, kinds...)
	}
	return nil
}

func (d *crdApplier) compare(ctx context.Context, o inventory.Object, snapshot *kube.Snapshot) error {
	r := d.release
	snapshot, err := r.RemoveOwnerReference(ctx, o.Ref, snapshot)
	if err != nil {
		return err
	}
	snapshot, err = d.takeBack(ctx, o, snapshot)
	if err != nil {
		return err
	}
	live, err := snapshot.Unstructured()
	if err != nil {
		return err
	}
	// Another resource's reference is for that resource to take off.
	d.settled = d.settled && len(live.GetOwnerReferences()) == 0
	if _, isCRD := object.Defines(o.Body); !isCRD {
		return nil
	}
	verdict, obstacle := d.upgrade.Decide(o.Body, live)
	switch verdict {
	case object.CRDCurrent:
		// One that another release has only just created may not be served yet.
		if !object.IsEstablished(live) {
			d.await(object.ServedKinds(live))
		}
		return d.noteVersion(ctx, o, snapshot, live, d.upgrade.Chart)
	case object.CRDAhead:
		// It is ahead of this chart, and not behind. That has to be known once the release has gone back.
		return d.noteVersion(ctx, o, snapshot, live, d.upgrade.Deployed)
	case object.CRDToUpdate:
		_, err := r.Client.Update(ctx, o.Ref, object.UpdatedCRD(o.Body, live), kube.Store)
		if !refusal.Of(err).IsAboutContent() {
			d.await(object.ServedKinds(o.Body))
			return err
		}
		obstacle = err.Error()
		d.settled = false
	case object.CRDBlocked:
	}
	d.found.Outdated = append(d.found.Outdated, fmt.Sprintf("%s differs from the chart's: %s", o.Ref.Name, obstacle))
	return nil
}

// await notes kinds that may not be served yet.
func (d *crdApplier) await(kinds []schema.GroupVersionKind) {
	d.awaited = append(d.awaited, kinds...)
	d.settled = false
}

// takeBack takes the label off a retained CRD. It is in use again, and must not be cleared away with what is not.
func (d *crdApplier) takeBack(ctx context.Context, o inventory.Object, live *kube.Snapshot) (*kube.Snapshot, error) {
	if live.RetainedFrom == "" || o.Ref.GroupKind() != object.CRDs.GroupKind() {
		return live, nil
	}
	d.settled = false
	written, err := d.release.patchMetadata(ctx, o.Ref, live, notRetained())
	if apierrors.IsForbidden(err) {
		return live, nil
	}
	return written, err
}

// noteVersion marks a CRD with the chart that it is from, so that no older chart takes it back.
func (d *crdApplier) noteVersion(ctx context.Context, o inventory.Object, snapshot *kube.Snapshot, live *unstructured.Unstructured, from object.ChartVersion) error {
	note := object.CRDNote(live, from)
	if !d.upgrade.Update || note == nil {
		return nil
	}
	d.settled = false
	_, err := d.release.patchMetadata(ctx, o.Ref, snapshot, kube.Metadata{Annotations: kube.Set(note)})
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (r *Release) awaitServed(ctx context.Context, kinds []schema.GroupVersionKind) error {
	err := r.persist(ctx, func() (bool, error) {
		for _, kind := range kinds {
			if _, err := r.Cluster.Discovery.Resource(kind); err != nil {
				return true, err
			}
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the CRDs in crds/ to be served: %w", err)
	}
	return nil
}

// RemoveOwnerFromCRDs takes off the objects of crds/ the owner references that v0.1.0 and the stock operator put on them.
func (r *Release) RemoveOwnerFromCRDs(ctx context.Context, files []recipe.CRDFile) error {
	// A namespaced resource could own only what is in its namespace, which a CRD never is.
	if r.Owner.Resource.Namespace != "" {
		return nil
	}
	for _, file := range files {
		// What cannot be parsed was never installed.
		rendered, _ := file.Objects()
		objects, err := r.PlaceStored(rendered, release.Data{})
		if err != nil {
			return err
		}
		for _, o := range objects {
			if err := r.RemoveOwnerByName(ctx, o.Ref); err != nil {
				return err
			}
		}
	}
	return nil
}
