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
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// CRDs is what a look at a chart's crds/ has found.
type CRDs struct {
	// Names are those of the CustomResourceDefinitions, and Stamps their watch's stamps from before the look.
	Names, ResourceVersions []string
	// Outdated describes each one that differs from the chart's, and why it stays so.
	Outdated []string
}

// crdFile is what is known of one file in crds/. All releases of a chart share it, so that a
// file of a megabyte is neither parsed nor compared again until one of its definitions changes.
type crdFile struct {
	mu    sync.Mutex
	found CRDs
	// settled is set if a look with the same stamps would do nothing, and find the same.
	settled bool
}

type crdFileKey struct {
	digest, path, deployedVersion string
	update                        bool
}

// ApplyCRDs creates the missing objects of a chart's crds/ and, if update is set, brings its definitions
// up to date. They get no owner, and are never deleted. It returns once their kinds are served.
// A definition that does not say which chart it is from is taken to be from the deployed one.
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
			found, awaited = d.found, append(awaited, d.awaited...)
		}
		all.Names, all.ResourceVersions, all.Outdated = append(all.Names, found.Names...), append(all.ResourceVersions, found.ResourceVersions...), append(all.Outdated, found.Outdated...)
	}
	return all, r.awaitServed(ctx, awaited)
}

func (r *Release) mayApplyCRDs(files []recipe.CRDFile) error {
	if r.Confine && len(files) > 0 {
		return &refusal.InvalidError{Err: fmt.Errorf("the definitions in the chart's crds/ are %w", object.ErrConfined)}
	}
	return nil
}

// CRDVersions returns texts that change with some definitions, and whether those are watched at all.
func (c *Cluster) CRDVersions(ctx context.Context, names []string) ([]string, bool) {
	versions, allWatched := make([]string, len(names)), true
	for i, name := range names {
		version, watched := c.Discovery.CRDVersion(ctx, name)
		versions[i], allWatched = version, allWatched && watched
	}
	return versions, allWatched
}

// crdApplier is one look at one file.
type crdApplier struct {
	release         *Release
	chart, deployed object.ChartVersion
	update          bool

	found   CRDs
	settled bool
	awaited []schema.GroupVersionKind
}

func (r *Release) newCRDApplier(from *recipe.Recipe, update bool, deployedVersion string) *crdApplier {
	return &crdApplier{
		release: r, update: update, settled: true,
		chart: object.ChartVersion{Name: from.Name, Version: from.Version}, deployed: object.ChartVersion{Name: from.Name, Version: deployedVersion},
	}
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
		d.found.Names, d.found.ResourceVersions = append(d.found.Names, o.Ref.Name), append(d.found.ResourceVersions, version)
		object.MarkCRD(o.Body, d.chart)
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
		// A tenant's account need not be able to read a definition that is there already.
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
	// Another resource's reference is for that resource's own look to take off.
	d.settled = d.settled && len(live.GetOwnerReferences()) == 0
	if _, isCRD := object.Defines(o.Body); !isCRD {
		return nil
	}
	outdated, obstacle := d.differences(o, live)
	switch {
	case !outdated:
		// One that another release has only just created may not be served yet.
		if !object.IsEstablished(live) {
			d.awaited, d.settled = append(d.awaited, object.ServedKinds(live)...), false
		}
		return d.noteVersion(ctx, o, snapshot, live, d.chart)
	case d.deployed.IsAfter(d.chart):
		// It is ahead of this chart, and not behind. That has to be known once the release has gone back.
		return d.noteVersion(ctx, o, snapshot, live, d.deployed)
	case obstacle == "":
		_, err := r.Client.Update(ctx, o.Ref, updated(o.Body, live), kube.Store)
		if !refusal.Of(err).IsAboutContent() {
			d.awaited, d.settled = append(d.awaited, object.ServedKinds(o.Body)...), false
			return err
		}
		obstacle, d.settled = err.Error(), false
	}
	d.found.Outdated = append(d.found.Outdated, fmt.Sprintf("%s differs from the chart's: %s", o.Ref.Name, obstacle))
	return nil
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

// differences reports whether a live definition differs from the chart's, and what keeps it from being updated.
func (d *crdApplier) differences(o inventory.Object, live *unstructured.Unstructured) (outdated bool, obstacle string) {
	outdated, obstacle = object.CompareCRD(o.Body, live, d.chart)
	switch claim := d.release.Owner.Judge(live); {
	case !d.update:
		obstacle = "`upgrade: {crds: update}` in watches.yaml would update it"
	case claim.Standing == object.Elsewhere && !object.IsFromCRDs(live, d.chart.Name):
		obstacle = "it belongs to " + claim.Holder
	}
	return outdated, obstacle
}

// noteVersion marks a definition with the chart that it is from, so that no older chart takes it back.
func (d *crdApplier) noteVersion(ctx context.Context, o inventory.Object, snapshot *kube.Snapshot, live *unstructured.Unstructured, from object.ChartVersion) error {
	note := object.CRDNote(live, from)
	if !d.update || note == nil {
		return nil
	}
	d.settled = false
	_, err := d.release.patchMetadata(ctx, o.Ref, snapshot, kube.Metadata{Annotations: kube.Set(note)})
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// updated returns a live definition with the chart's content. What others have added to its
// metadata stays, and so does a conversion webhook's injected certificate.
func updated(desired, live *unstructured.Unstructured) map[string]any {
	result := live.DeepCopy()
	result.Object["spec"] = jsonvalue.Clone(desired.Object["spec"])
	for _, field := range fields.EnforcedMetadata {
		for key := range jsonvalue.Map(desired.Object, "metadata", field) {
			fields.Copy(result.Object, []fields.Path{fields.Keys("metadata", field, key)}, desired.Object, nil)
		}
	}
	kept := fields.Keys("spec", "conversion", "webhook", "clientConfig", "caBundle")
	switch {
	case jsonvalue.Map(desired.Object, "spec", "conversion") == nil:
		fields.Copy(result.Object, []fields.Path{kept[:2]}, live.Object, nil)
	case jsonvalue.Map(desired.Object, "spec", "conversion", "webhook") != nil && fields.IsEmpty(fields.Get(desired.Object, kept, nil)):
		fields.Copy(result.Object, []fields.Path{kept}, live.Object, nil)
	}
	return result.Object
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
		return fmt.Errorf("waiting for the definitions in crds/ to be served: %w", err)
	}
	return nil
}

// RemoveOwnerFromCRDs takes off the objects of crds/ the owner references that v0.1.0 and the stock operator put on them.
func (r *Release) RemoveOwnerFromCRDs(ctx context.Context, files []recipe.CRDFile) error {
	// A namespaced resource could own only what is in its namespace, which a definition never is.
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
