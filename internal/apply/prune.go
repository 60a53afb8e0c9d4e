package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/apply/occupant"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// Unwanted is an object that the release no longer wants.
type Unwanted struct {
	Object inventory.Object
	// Origin is who made it, as far as the records tell.
	Origin fate.Origin
	// NamedOnly leaves alone an object that does not name the resource itself. It is for objects
	// that no record lists, and that could be another's release of the same name.
	NamedOnly bool

	relation inventory.Relation
}

// UnwantedHook is for an object that a hook may have left. One that no operator has marked is left alone, unless it is data.
func UnwantedHook(hook inventory.Object) Unwanted {
	return Unwanted{Object: hook, Origin: fate.EarlierHook, NamedOnly: !object.IsData(hook.Ref.GroupKind()), relation: inventory.FirstHook}
}

// Outcome is what has become of an object that was not wanted.
type Outcome struct {
	Object inventory.Object
	Fate   fate.Fate
	// Repeated is set if the object was retained already, or being deleted already.
	Repeated bool
	// Unlabelled is why the server has refused to label a retained object, if it has.
	Unlabelled error

	live *kube.Snapshot
}

// Pruner deletes, retains or leaves the objects that a release no longer wants. It reads each one, asks
// [fate.Decide], and acts on that very version of it. One goroutine owns it.
type Pruner struct {
	Release *Release
	Cause   fate.Cause
	// ReleaseFacts has its ClaimStays set by the pruner, as it comes upon claims.
	ReleaseFacts fate.Release
	// Wanted are the objects and hooks that the release still has, and Inputs what their render went by.
	Wanted []inventory.Object
	Inputs *release.Inputs
	// InCRDsDirectory reports whether the chart has a CRD of some name in crds/. It may be nil.
	InCRDsDirectory func(name string) bool
	// ChartVersion, if set, is noted on the claims that are retained.
	ChartVersion string
	// Propagation is empty for deletions in the background.
	Propagation metav1.DeletionPropagation
	// Effect is [kube.DryRun] for a pruner that only reports what it would do.
	Effect kube.Effect
	// Report is called for each object that exists.
	Report func(Outcome)
	// Tolerate, if set, says whether an object that fails may simply stay.
	Tolerate func(Unwanted, error) bool

	// Limits bound the wait for the finalizers of custom resources.
	Limits waiting.Limits

	// Postponed is set once a deletion has been put off until the release is settled.
	Postponed bool
	// Stuck are the objects whose failures were tolerated.
	Stuck []object.Key
	// staying are the objects that have not been deleted.
	staying []object.Ref
}

const customStage = -1

// stage orders objects so that each fate is decided after those that it depends on.
// Custom resources go first, while their controllers still run. Credentials stay with claims,
// and a namespace or a CRD stays with what is in it.
func stage(u Unwanted) int {
	switch kind := u.Object.Ref.GroupKind(); {
	case object.IsStorage(kind):
		return 1
	case u.Object.Credentials:
		return 2
	case object.IsData(kind):
		return 3
	case object.IsCustom(kind):
		return customStage
	}
	return 0
}

// inPruningOrder sorts objects by their stage, and keeps their order within each.
func inPruningOrder(unwanted []Unwanted) []Unwanted {
	return slices.SortedStableFunc(slices.Values(unwanted), func(a, b Unwanted) int { return stage(a) - stage(b) })
}

// Prune deals with some objects, in the order given as far as their fates allow. An object that fails does not
// keep the others from being tried, unless their fates may depend on its own.
func (p *Pruner) Prune(ctx context.Context, unwanted []Unwanted) error {
	var failures []error
	// deleted are the custom resources whose finalizers have not been waited for yet.
	var deleted []object.Ref
	takesWorkload := slices.ContainsFunc(unwanted, func(u Unwanted) bool { return object.IsWorkload(u.Object.Ref.GroupKind()) })
	ordered := inPruningOrder(unwanted)
	for i, u := range ordered {
		if i > 0 && stage(u) > stage(ordered[i-1]) {
			if len(failures) > 0 {
				break
			}
			if err := p.awaitFinalizers(ctx, deleted); err != nil {
				return err
			}
			deleted = nil
		}
		outcome, err := p.prune(ctx, u)
		switch {
		case err == nil:
		case p.Tolerate != nil && p.Tolerate(u, err):
			p.noteStaying(u.Object)
			p.Stuck = append(p.Stuck, u.Object.Ref.Key())
		default:
			failures = append(failures, err)
		}
		if takesWorkload && stage(u) == customStage && outcome.Fate.Verdict == fate.Delete && p.Effect == kube.Store {
			deleted = append(deleted, u.Object.Ref)
		}
	}
	return errors.Join(failures...)
}

// awaitFinalizers waits until some deleted objects are gone, but for no longer than the hook time-out since their deletion.
func (p *Pruner) awaitFinalizers(ctx context.Context, deleted []object.Ref) error {
	for _, ref := range deleted {
		live, err := p.Release.Fetch(ctx, ref)
		if live != nil && live.Terminating {
			err = p.awaitFinalizersOf(ctx, ref, live)
		}
		if err != nil && !errors.Is(err, kube.ErrTimedOut) {
			return fmt.Errorf("waiting for the finalizers of %s: %w", ref, err)
		}
	}
	return nil
}

func (p *Pruner) awaitFinalizersOf(ctx context.Context, ref object.Ref, live *kube.Snapshot) error {
	content, err := live.Unstructured()
	if err != nil {
		return err
	}
	return p.Limits.Await(ctx, p.Release.Client, ref, live, content.GetDeletionTimestamp().Time, waiting.IsGone)
}

// prune deals with one object. The outcome is the zero value if there is none.
func (p *Pruner) prune(ctx context.Context, u Unwanted) (outcome Outcome, err error) {
	err = p.Release.WithLive(ctx, u.Object.Ref, func(live *kube.Snapshot) (err error) {
		outcome, err = p.pruneVersion(ctx, u, live)
		return err
	})
	if err == nil && (outcome.live == nil || outcome.live.Terminating) {
		err = p.retainLeftClaims(ctx, u)
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("deleting %s: %w", u.Object.Ref, err)
	}
	if outcome.live != nil {
		p.note(outcome)
	}
	return outcome, nil
}

func (p *Pruner) note(outcome Outcome) {
	switch outcome.Fate.Verdict {
	case fate.Postpone:
		p.Postponed = true
	case fate.Leave, fate.Retain:
		p.noteStaying(outcome.Object)
	case fate.Delete:
	}
	p.Report(outcome)
}

func (p *Pruner) noteStaying(o inventory.Object) {
	p.staying = append(p.staying, o.Ref)
	p.ReleaseFacts.ClaimStays = p.ReleaseFacts.ClaimStays || object.HasClaims(o.Body) || isNameOfSet(o)
}

// isNameOfSet reports whether an object is a StatefulSet of which only the name is known. It may have any claims.
func isNameOfSet(o inventory.Object) bool {
	return o.Ref.GroupKind() == object.StatefulSets.GroupKind() && o.Body.Object["spec"] == nil
}

// pruneVersion deals with one version of a live object.
func (p *Pruner) pruneVersion(ctx context.Context, u Unwanted, live *kube.Snapshot) (Outcome, error) {
	outcome := Outcome{Object: u.Object, live: live}
	facts, err := p.facts(ctx, u, live)
	if err != nil {
		return outcome, err
	}
	if facts.Own && live.Terminating {
		outcome.Fate = fate.Fate{Verdict: fate.Delete}
		outcome.Repeated = true
		return outcome, nil
	}
	if p.wouldDeleteStatefulSet(facts) {
		facts.DeletesClaims, err = p.prepareClaims(ctx, u.Object.Ref, live, facts)
		if err != nil {
			return outcome, err
		}
	}
	outcome.Fate, err = p.decide(ctx, u.Object.Ref, live, facts)
	outcome.Repeated = outcome.Fate.Verdict == fate.Retain && live.RetainedFrom == p.Release.Owner.Key().String()
	if err == nil && p.Effect == kube.Store {
		err = p.carryOut(ctx, &outcome)
	}
	return outcome, err
}

// decide returns an object's fate. It looks at what would go with the object only if that would otherwise be deleted.
func (p *Pruner) decide(ctx context.Context, ref object.Ref, live *kube.Snapshot, facts fate.Object) (_ fate.Fate, err error) {
	if fate.Decide(p.Cause, facts, p.ReleaseFacts).Verdict == fate.Delete {
		facts.Needed, err = p.occupantFinder().Find(ctx, ref, live)
	}
	return fate.Decide(p.Cause, facts, p.ReleaseFacts), err
}

func (p *Pruner) occupantFinder() occupant.Finder {
	staying := slices.Clone(p.staying)
	for _, wanted := range p.Wanted {
		staying = append(staying, wanted.Ref)
	}
	r := p.Release
	return occupant.Finder{Client: r.Client, Discovery: r.Cluster.Discovery, Owner: r.Owner, Staying: staying}
}

// facts returns all that an object's fate depends on, but for what would go with it.
func (p *Pruner) facts(ctx context.Context, u Unwanted, live *kube.Snapshot) (fate.Object, error) {
	r := p.Release
	ref := u.Object.Ref
	held, err := r.Own(ctx, ref, live, u.relation)
	if IsNotOwn(err) {
		return fate.Object{Kind: ref.GroupKind()}, nil
	}
	if err != nil {
		return fate.Object{}, err
	}
	facts, err := held.facts(u.Object)
	isNamed := r.Owner.IsNamedBy(held.marks)
	facts.Own = isNamed || !u.NamedOnly
	facts.Origin = originOf(u, held.marks, isNamed)
	if p.Inputs.LookedUp(ref) {
		// A chart may render an object only if it does not find it.
		facts.Needed = "the chart looks it up"
	}
	if facts.Kind == object.CRDs.GroupKind() {
		facts.InCRDsDirectory = p.InCRDsDirectory != nil && p.InCRDsDirectory(ref.Name)
		if _, group, _ := strings.Cut(ref.Name, "."); p.Inputs.AskedAbout(group) {
			facts.Needed = "the chart asks whether its API is served"
		}
	}
	return facts, err
}

// originOf corrects what the records say of data by what the live object does.
func originOf(u Unwanted, marks metav1.Object, isNamed bool) fate.Origin {
	switch {
	case !object.IsData(u.Object.Ref.GroupKind()), u.Origin == fate.ThisHook, u.relation == inventory.SetClaim:
		return u.Origin
	case object.IsHook(marks):
		return fate.EarlierHook
	case object.IsAdopted(marks), !isNamed:
		return fate.Adopted
	}
	return u.Origin
}

func (p *Pruner) carryOut(ctx context.Context, outcome *Outcome) error {
	r := p.Release
	ref := outcome.Object.Ref
	live := outcome.live
	switch outcome.Fate.Verdict {
	case fate.Delete:
		return r.deleteVersion(ctx, ref, live, p.Propagation)
	case fate.Retain:
		return p.retain(ctx, outcome)
	case fate.Leave, fate.Postpone:
	}
	_, err := r.RemoveOwnerReference(ctx, ref, live)
	return err
}

// deleteVersion deletes the very version that was judged, so an object that is handed over or marked meanwhile stays.
func (r *Release) deleteVersion(ctx context.Context, ref object.Ref, live *kube.Snapshot, propagation metav1.DeletionPropagation) error {
	if live.Terminating {
		return nil
	}
	return r.Client.Delete(ctx, ref, metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion}, propagation)
}

// retain labels an object. A label that the server refuses fails nothing, as long as the object is safe without it.
func (p *Pruner) retain(ctx context.Context, outcome *Outcome) error {
	r := p.Release
	marks, err := outcome.live.Marks()
	if err != nil {
		return err
	}
	change := kube.Metadata{
		Labels:      kube.Entries{object.RetainedLabel: new("true")},
		Annotations: kube.Entries{object.RetainedFromAnnotation: new(r.Owner.Key().String())},
	}
	if p.ChartVersion != "" && outcome.Object.Ref.GroupKind() == object.Claims.GroupKind() {
		change.Annotations[object.RetainedVersionAnnotation] = &p.ChartVersion
	}
	r.replaceReference(&change, marks)
	isSafe := change.OwnerReferences == nil
	if isSafe && outcome.Repeated && object.IsRetained(marks) {
		return nil
	}
	_, err = r.PatchMetadata(ctx, outcome.Object.Ref, outcome.live, change)
	if isSafe && refusal.Of(err).IsAboutContent() {
		outcome.Unlabelled = err
		return nil
	}
	return err
}

// NotRetained is the change that takes the marks of a retained object off.
func NotRetained() kube.Metadata {
	return kube.Metadata{
		Labels:      kube.Entries{object.RetainedLabel: nil},
		Annotations: kube.Entries{object.RetainedFromAnnotation: nil, object.RetainedVersionAnnotation: nil},
	}
}

// Unlisted returns the chart's objects of a kind in the release's namespace that name the resource, but for some known
// ones. They are what a lost record has listed. Those that are retained already are left out.
func (r *Release) Unlisted(ctx context.Context, kind object.Resource, known []Unwanted) ([]metav1.PartialObjectMetadata, error) {
	collection := object.Ref{Resource: kind, Namespace: r.Owner.Release.Namespace}
	listed, err := r.Client.ListMetadata(ctx, collection, object.ChartLabel+"="+r.Chart)
	return slices.DeleteFunc(listed, func(o metav1.PartialObjectMetadata) bool {
		key := object.Key{GroupKind: kind.GroupKind(), Namespace: o.Namespace, Name: o.Name}
		isKnown := slices.ContainsFunc(known, func(u Unwanted) bool { return u.Object.Ref.Key() == key })
		return isKnown || object.IsRetained(&o) || !r.Owner.IsNamedBy(&o)
	}), err
}
