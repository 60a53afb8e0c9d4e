// Package crds applies a chart's crds/ directory. Its objects are not the release's own: they get no owner, and are never deleted.
package crds

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// Found is what applying a chart's crds/ has found.
type Found struct {
	// Names are those of the CustomResourceDefinitions.
	Names []string
	// ResourceVersions are what their watch showed before they were read.
	ResourceVersions []string
	// Outdated describes each one that differs from the chart's, and why it stays so.
	Outdated []string
}

// Directory is the files of a chart's crds/ that one release is to have.
type Directory struct {
	Release *apply.Release
	Recipe  *recipe.Recipe
	Files   []recipe.CRDFile
	// Update is `crds: update`.
	Update bool
	// DeployedVersion is the chart version that the release has now. A CRD that does not say which chart it is from is taken to be from that.
	DeployedVersion string
}

// Apply creates the missing objects and, if that is asked for, brings the CRDs up to date. It returns once their kinds are served.
func (dir Directory) Apply(ctx context.Context, cache *Cache) (Found, error) {
	var all Found
	if err := dir.checkAllowed(); err != nil {
		return all, err
	}
	var awaited []schema.GroupVersionKind
	for _, file := range dir.Files {
		state := cache.of(fileKey{dir.Recipe.ChartDigest, file.Path, dir.DeployedVersion, dir.Update})
		found, settled := state.get()
		versions, watched := Versions(ctx, dir.Release.Cluster.Discovery, found.Names)
		if !settled || !watched || !slices.Equal(versions, found.ResourceVersions) {
			d := dir.newApplier()
			if err := d.applyFile(ctx, file); err != nil {
				return all, err
			}
			state.set(d.found, d.settled)
			found = d.found
			awaited = append(awaited, d.awaited...)
		}
		all.Names = append(all.Names, found.Names...)
		all.ResourceVersions = append(all.ResourceVersions, found.ResourceVersions...)
		all.Outdated = append(all.Outdated, found.Outdated...)
	}
	return all, awaitServed(ctx, dir.Release, awaited)
}

func (dir Directory) checkAllowed() error {
	if dir.Release.Confine && len(dir.Files) > 0 {
		return &refusal.InvalidError{Err: fmt.Errorf("the CRDs in the chart's crds/ are %w", object.ErrConfined)}
	}
	return nil
}

// Versions returns texts that change with some CRDs, and whether those are watched at all.
func Versions(ctx context.Context, discovery *kube.Discovery, names []string) ([]string, bool) {
	versions := make([]string, len(names))
	allWatched := true
	for i, name := range names {
		version, watched := discovery.CRDVersion(ctx, name)
		versions[i] = version
		allWatched = allWatched && watched
	}
	return versions, allWatched
}

// applier applies one file of crds/, and notes what it finds.
type applier struct {
	release *apply.Release
	upgrade object.CRDUpgrade

	found   Found
	settled bool
	awaited []schema.GroupVersionKind
}

func (dir Directory) newApplier() *applier {
	upgrade := object.CRDUpgrade{
		Owner:    dir.Release.Owner,
		Chart:    object.ChartVersion{Name: dir.Recipe.Name, Version: dir.Recipe.Version},
		Deployed: object.ChartVersion{Name: dir.Recipe.Name, Version: dir.DeployedVersion},
		Update:   dir.Update,
	}
	return &applier{release: dir.Release, upgrade: upgrade, settled: true}
}

func (d *applier) objectsOf(file recipe.CRDFile) ([]inventory.Object, error) {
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
		objects[i] = d.release.Placer().PlaceAs(one, resource, release.Data{}, object.NoOwner)
	}
	return objects, nil
}

func (d *applier) applyFile(ctx context.Context, file recipe.CRDFile) error {
	objects, err := d.objectsOf(file)
	for _, o := range objects {
		if err := d.apply(ctx, o); err != nil {
			return fmt.Errorf("%s %s in crds/: %w", o.Ref.Kind, o.Ref.Name, err)
		}
	}
	return err
}

func (d *applier) apply(ctx context.Context, o inventory.Object) error {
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
	err := r.WithLive(ctx, o.Ref, func(live *kube.Snapshot) error {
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

func (d *applier) compare(ctx context.Context, o inventory.Object, snapshot *kube.Snapshot) error {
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
func (d *applier) await(kinds []schema.GroupVersionKind) {
	d.awaited = append(d.awaited, kinds...)
	d.settled = false
}

// takeBack takes the label off a retained CRD. It is in use again, and must not be cleared away with what is not.
func (d *applier) takeBack(ctx context.Context, o inventory.Object, live *kube.Snapshot) (*kube.Snapshot, error) {
	if live.RetainedFrom == "" || o.Ref.GroupKind() != object.CRDs.GroupKind() {
		return live, nil
	}
	d.settled = false
	written, err := d.release.PatchMetadata(ctx, o.Ref, live, apply.NotRetained())
	if apierrors.IsForbidden(err) {
		return live, nil
	}
	return written, err
}

// noteVersion marks a CRD with the chart that it is from, so that no older chart takes it back.
func (d *applier) noteVersion(ctx context.Context, o inventory.Object, snapshot *kube.Snapshot, live *unstructured.Unstructured, from object.ChartVersion) error {
	note := object.CRDNote(live, from)
	if !d.upgrade.Update || note == nil {
		return nil
	}
	d.settled = false
	_, err := d.release.PatchMetadata(ctx, o.Ref, snapshot, kube.Metadata{Annotations: kube.Set(note)})
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func awaitServed(ctx context.Context, r *apply.Release, kinds []schema.GroupVersionKind) error {
	err := r.Persist(ctx, func() (bool, error) {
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

// RemoveOwner takes off the objects of crds/ the owner references that v0.1.0 and the stock operator put on them.
func RemoveOwner(ctx context.Context, r *apply.Release, files []recipe.CRDFile) error {
	// A namespaced resource could own only what is in its namespace, which a CRD never is.
	if r.Owner.Resource.Namespace != "" {
		return nil
	}
	for _, file := range files {
		// What cannot be parsed was never installed.
		rendered, _ := file.Objects()
		objects, err := r.Placer().PlaceStored(rendered, release.Data{})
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
