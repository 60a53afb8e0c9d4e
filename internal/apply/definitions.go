package apply

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
)

// Definitions is what a look at a chart's crds/ has found.
type Definitions struct {
	// Names are those of the CustomResourceDefinitions, and Stamps their watch's stamps from before the look.
	Names, Stamps []string
	// Outdated describes each one that differs from the chart's, and why it stays so.
	Outdated []string
}

// definitionFile is what is known of one file in crds/. All releases of a chart share it, so that a
// file of a megabyte is neither parsed nor compared again until one of its definitions changes.
type definitionFile struct {
	mu    sync.Mutex
	found Definitions
	// settled is set if a look with the same stamps would do nothing, and find the same.
	settled bool
}

type definitionFileKey struct {
	digest, path, deployedVersion string
	update                        bool
}

// Define creates the missing objects of a chart's crds/ and, if update is set, brings its definitions
// up to date. They get no owner, and are never deleted. It returns once their kinds are served.
// A definition that does not say which chart it is from is taken to be from the deployed one.
func (r *Release) Define(ctx context.Context, from *recipe.Recipe, files []recipe.DefinitionFile, update bool, deployedVersion string) (Definitions, error) {
	var all Definitions
	if err := r.mayDefine(files); err != nil {
		return all, err
	}
	var awaited []schema.GroupVersionKind
	for _, file := range files {
		shared, _ := r.Cluster.definitionFiles.LoadOrStore(definitionFileKey{from.ChartDigest, file.Path, deployedVersion, update}, &definitionFile{})
		known, _ := shared.(*definitionFile)
		known.mu.Lock()
		found, settled := known.found, known.settled
		known.mu.Unlock()
		if stamps, watched := r.Cluster.DefinitionStamps(ctx, found.Names); !settled || !watched || !slices.Equal(stamps, found.Stamps) {
			d := r.newDefiner(from, update, deployedVersion)
			if err := d.defineFile(ctx, file); err != nil {
				return all, err
			}
			known.mu.Lock()
			known.found, known.settled = d.found, d.settled
			known.mu.Unlock()
			found, awaited = d.found, append(awaited, d.awaited...)
		}
		all.Names, all.Stamps, all.Outdated = append(all.Names, found.Names...), append(all.Stamps, found.Stamps...), append(all.Outdated, found.Outdated...)
	}
	return all, r.awaitServed(ctx, awaited)
}

func (r *Release) mayDefine(files []recipe.DefinitionFile) error {
	if r.Confine && len(files) > 0 {
		return &InvalidError{fmt.Errorf("the definitions in the chart's crds/ are %w", object.ErrConfined)}
	}
	return nil
}

// DefinitionStamps returns texts that change with some definitions, and whether those are watched at all.
func (c *Cluster) DefinitionStamps(ctx context.Context, names []string) ([]string, bool) {
	stamps, allWatched := make([]string, len(names)), true
	for i, name := range names {
		stamp, watched := c.Discovery.DefinitionStamp(ctx, name)
		stamps[i], allWatched = stamp, allWatched && watched
	}
	return stamps, allWatched
}

// definer is one look at one file.
type definer struct {
	release         *Release
	chart, deployed object.ChartVersion
	update          bool

	found   Definitions
	settled bool
	awaited []schema.GroupVersionKind
}

func (r *Release) newDefiner(from *recipe.Recipe, update bool, deployedVersion string) *definer {
	return &definer{
		release: r, update: update, settled: true,
		chart: object.ChartVersion{Name: from.Name, Version: from.Version}, deployed: object.ChartVersion{Name: from.Name, Version: deployedVersion},
	}
}

func (d *definer) objectsOf(file recipe.DefinitionFile) ([]Object, error) {
	rendered, err := file.Objects()
	if err != nil {
		return nil, &InvalidError{err}
	}
	objects := make([]Object, len(rendered))
	for i, one := range rendered {
		resource, err := d.release.Cluster.Discovery.Resource(one.GroupVersionKind())
		if err != nil {
			return nil, fmt.Errorf("%s %s in crds/: %w", one.GetKind(), one.GetName(), err)
		}
		objects[i] = d.release.place(one, resource, release.Data{}, object.Untied)
	}
	return objects, nil
}

func (d *definer) defineFile(ctx context.Context, file recipe.DefinitionFile) error {
	objects, err := d.objectsOf(file)
	for _, o := range objects {
		if err := d.define(ctx, o); err != nil {
			return fmt.Errorf("%s %s in crds/: %w", o.Ref.Kind, o.Ref.Name, err)
		}
	}
	return err
}

func (d *definer) define(ctx context.Context, o Object) error {
	r := d.release
	kinds := object.ServedKinds(o.Body)
	if _, isDefinition := object.Defines(o.Body); isDefinition {
		stamp, _ := r.Cluster.Discovery.DefinitionStamp(ctx, o.Ref.Name)
		d.found.Names, d.found.Stamps = append(d.found.Names, o.Ref.Name), append(d.found.Stamps, stamp)
		object.MarkDefinition(o.Body, d.chart)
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

func (d *definer) compare(ctx context.Context, o Object, snapshot *kube.Snapshot) error {
	r := d.release
	snapshot, err := r.Untie(ctx, o.Ref, snapshot)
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
	if _, isDefinition := object.Defines(o.Body); !isDefinition {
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
		if !RefusalOf(err).isAboutContent() {
			d.awaited, d.settled = append(d.awaited, object.ServedKinds(o.Body)...), false
			return err
		}
		obstacle, d.settled = err.Error(), false
	}
	d.found.Outdated = append(d.found.Outdated, fmt.Sprintf("%s differs from the chart's: %s", o.Ref.Name, obstacle))
	return nil
}

// takeBack takes the label off a retained CRD. It is in use again, and must not be cleared away with what is not.
func (d *definer) takeBack(ctx context.Context, o Object, live *kube.Snapshot) (*kube.Snapshot, error) {
	if live.RetainedFrom == "" || o.Ref.GroupKind() != object.Definitions.GroupKind() {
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
func (d *definer) differences(o Object, live *unstructured.Unstructured) (outdated bool, obstacle string) {
	outdated, obstacle = object.CompareDefinition(o.Body, live, d.chart)
	switch claim := d.release.Owner.Judge(live); {
	case !d.update:
		obstacle = "`upgrade: {crds: update}` in watches.yaml would update it"
	case claim.Standing == object.Elsewhere && !object.IsFromDefinitions(live, d.chart.Name):
		obstacle = "it belongs to " + claim.Holder
	}
	return outdated, obstacle
}

// noteVersion marks a definition with the chart that it is from, so that no older chart takes it back.
func (d *definer) noteVersion(ctx context.Context, o Object, snapshot *kube.Snapshot, live *unstructured.Unstructured, from object.ChartVersion) error {
	note := object.DefinitionNote(live, from)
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
	err := persist(ctx, func() (bool, error) {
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

// SpareDefinitions takes off the objects of crds/ the owner references that v0.1.0 and the stock operator put on them.
func (r *Release) SpareDefinitions(ctx context.Context, files []recipe.DefinitionFile) error {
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
			if err := r.Spare(ctx, o.Ref); err != nil {
				return err
			}
		}
	}
	return nil
}
