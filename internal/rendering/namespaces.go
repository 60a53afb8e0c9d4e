package rendering

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// This file keeps a resource's values from naming another namespace. It finds out the facts
// that [baseline.Namespaces] goes by, and only as far as a render makes that necessary.

// renderAt is [Renderer.renderOnce], and refuses an object or a lookup in a namespace that the release may not use.
func (r *Renderer) renderAt(ctx context.Context, how Options, later bool) (rendered, error) {
	result, err := r.renderOnce(ctx, how, later)
	if r.Namespaces == nil {
		return result, err
	}
	if errors.Is(err, baseline.ErrNamespace) && !r.Namespaces.IsBaselineKnown {
		// The baseline could not be rendered while this render was waiting for its answer.
		if err := r.learnBaseline(ctx, how); err != nil {
			return result, err
		}
		result, err = r.renderOnce(ctx, how, later)
	}
	if err != nil {
		return result, err
	}
	return result, r.checkObjects(ctx, how, r.Manifests.ObjectsIn(result.output))
}

// checkLookup is asked before each lookup.
func (r *Renderer) checkLookup(ctx context.Context, ref object.Ref, apis *kube.APIs) error {
	use, isElsewhere := r.useOfLookup(ref, apis)
	if r.Namespaces == nil || !isElsewhere || r.Namespaces.Allows(use, nil) {
		return nil
	}
	if err := r.learnWhatRunsIn(ctx, use.Namespace, nil); err != nil || r.Namespaces.Allows(use, nil) {
		return err
	}
	return &refusal.InvalidError{Err: baseline.Refusal(ref, use)}
}

func (r *Renderer) useOfLookup(ref object.Ref, apis *kube.APIs) (_ baseline.Use, isElsewhere bool) {
	isNamespaced := ref.Namespace != "" || slices.ContainsFunc(apis.Resources(ref.GroupVersion()), func(served object.Resource) bool {
		return served.Plural == ref.Plural && served.Namespaced
	})
	return baseline.UseOf(ref, true), isNamespaced && ref.Namespace != r.Name.Namespace
}

func (r *Renderer) checkObjects(ctx context.Context, how Options, objects []*unstructured.Unstructured) error {
	refs, err := r.elsewhere(objects)
	if err != nil {
		return err
	}
	created := baseline.NamespacesIn(objects)
	for _, ref := range refs {
		use := baseline.UseOf(ref, false)
		if !r.Namespaces.Allows(use, created) {
			err = r.learnWhatRunsIn(ctx, ref.Namespace, refs)
		}
		if err == nil && !r.Namespaces.Allows(use, created) {
			err = r.learnBaseline(ctx, how)
		}
		if err != nil {
			return err
		}
		if !r.Namespaces.Allows(use, created) {
			return &refusal.InvalidError{Err: baseline.Refusal(ref, use)}
		}
	}
	return nil
}

// elsewhere returns the addresses of those objects that are in another namespace than the release's.
func (r *Renderer) elsewhere(objects []*unstructured.Unstructured) ([]object.Ref, error) {
	var refs []object.Ref
	for _, o := range objects {
		if cmp.Or(o.GetNamespace(), r.Name.Namespace) == r.Name.Namespace {
			continue
		}
		resource, err := r.Release.Cluster.Discovery.AnyVersion(o.GroupVersionKind())
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("%s %s: %w", o.GetKind(), o.GetName(), err)
		}
		// Charts often give a cluster-scoped object a namespace, which the server drops.
		if resource.Namespaced || !resource.Served() && !object.DefinesClusterScoped(objects, resource.GroupKind()) {
			refs = append(refs, object.Ref{Resource: resource, Namespace: o.GetNamespace(), Name: o.GetName()})
		}
	}
	return refs, nil
}

// learnWhatRunsIn finds out what the release is running in a namespace, and whether that may be its own.
// With the records lost, the wanted objects are the only ones to look for.
func (r *Renderer) learnWhatRunsIn(ctx context.Context, namespace string, wanted []object.Ref) error {
	if namespace == baseline.AllNamespaces {
		return nil
	}
	unverified := slices.Clone(wanted)
	for _, record := range r.Records.Current() {
		refs, err := r.elsewhere(r.Manifests.ObjectsIn(record.Output))
		if err != nil {
			return err
		}
		if !record.Revision.Sealed {
			unverified = append(unverified, refs...)
			continue
		}
		for _, ref := range refs {
			r.noteRunning(ref)
		}
	}
	for _, ref := range unverified {
		if ref.Namespace != namespace || ref.Name == "" || slices.Contains(r.Namespaces.Running, baseline.UseOf(ref, false)) {
			continue
		}
		found, err := r.whoseIs(ctx, ref)
		if err != nil {
			return err
		}
		if found == made {
			r.noteRunning(ref)
		}
	}
	found, err := r.whoseIs(ctx, object.Ref{Resource: object.Namespaces, Name: namespace})
	if found != anothers && !slices.Contains(r.Namespaces.Creatable, namespace) {
		r.Namespaces.Creatable = append(r.Namespaces.Creatable, namespace)
	}
	return err
}

func (r *Renderer) noteRunning(ref object.Ref) {
	if use := baseline.UseOf(ref, false); !slices.Contains(r.Namespaces.Running, use) {
		r.Namespaces.Running = append(r.Namespaces.Running, use)
	}
}

// presence is how a live object stands to the release.
type presence int

const (
	// anothers is also for an object that the release has only adopted, or may not read.
	anothers presence = iota
	absent
	made
)

func (r *Renderer) whoseIs(ctx context.Context, ref object.Ref) (presence, error) {
	live, err := r.Release.Fetch(ctx, ref)
	switch {
	case apierrors.IsForbidden(err):
		return anothers, nil
	case err != nil:
		return anothers, fmt.Errorf("reading %s: %w", ref, err)
	case live == nil:
		return absent, nil
	}
	marks, err := live.Marks()
	if err != nil || r.Release.Owner.Judge(marks).Standing != object.Own || object.IsAdopted(marks) {
		return anothers, err
	}
	return made, nil
}

// learnBaseline finds out what the chart does in other namespaces by itself, and what the running revision looks up there.
func (r *Renderer) learnBaseline(ctx context.Context, how Options) error {
	if r.Namespaces.IsBaselineKnown {
		return nil
	}
	given, err := r.baseline(ctx, how)
	if err != nil {
		return err
	}
	apis, err := r.APIs(ctx)
	if err != nil {
		return err
	}
	refs, err := r.elsewhere(r.Manifests.ObjectsIn(given.output))
	if err != nil {
		return err
	}
	r.Namespaces.Baseline = r.lookupsElsewhere(given.inputs, apis)
	for _, ref := range refs {
		r.Namespaces.Baseline = append(r.Namespaces.Baseline, baseline.UseOf(ref, false))
	}
	if err := r.learnRunningLookups(ctx, how, apis); err != nil {
		return err
	}
	r.Namespaces.IsBaselineKnown = true
	return nil
}

// learnRunningLookups lets a release go on with the lookups that it was deployed with. The seal does not cover
// the record's list of those, so they are found by a render with the record's values, which it does cover.
func (r *Renderer) learnRunningLookups(ctx context.Context, how Options, apis *kube.APIs) error {
	deployed := r.Records.Deployed
	if deployed == nil || !deployed.Revision.Sealed {
		return nil
	}
	isOpen := func(use baseline.Use) bool { return !r.Namespaces.Allows(use, nil) }
	if noted := deployed.Revision.Inputs; noted != nil && !slices.ContainsFunc(r.lookupsElsewhere(noted, apis), isOpen) {
		return nil
	}
	how.Revision = deployed.Revision.Number
	how.Install = how.Revision == 1
	again, err := r.renderAside(ctx, how, deployed.Values)
	if mustWait(err) {
		return err
	}
	r.Namespaces.Running = append(r.Namespaces.Running, r.lookupsElsewhere(again.inputs, apis)...)
	return nil
}

// lookupsElsewhere returns a render's lookups in other namespaces. Its inputs may be nil.
func (r *Renderer) lookupsElsewhere(inputs *release.Inputs, apis *kube.APIs) []baseline.Use {
	if inputs == nil {
		return nil
	}
	var uses []baseline.Use
	for _, lookup := range inputs.Lookups {
		ref, _ := object.ParsePath(lookup.Path)
		if use, isElsewhere := r.useOfLookup(ref, apis); isElsewhere {
			uses = append(uses, use)
		}
	}
	return uses
}
