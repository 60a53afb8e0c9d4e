package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

// situation is all that one pass goes by.
type situation struct {
	resource *unstructured.Unstructured
	outlook
	offer    *offer
	settings settings
	now      time.Time
	heading  heading
	target   release.Target
	// ailments is set only for a revision on trial.
	ailments []drift.Ailment
	// retained are the objects that are retained from the resource.
	retained []object.Ref
	// history is nil if it is unknown.
	history *release.History

	// starts is set if the step that is due has its turn. Only then are the values read.
	starts bool
	values map[string]any
	// confirmed is set once a write has shown that the server has this version of the resource.
	confirmed bool

	// Each of these says why something is missing.
	accountErr, extensionErr, valuesErr, recordsErr, lookupsErr error
	// recheck is when a change that has been put off is to be looked at.
	recheck time.Time
}

// unusable returns the faults in what users gave, which waiting does not mend.
func (s *situation) unusable() error {
	var foreign, input error
	if s.history != nil && s.history.Foreign != "" {
		foreign = errors.New(s.history.Foreign)
	}
	if values.IsUnusable(s.valuesErr) {
		input = s.valuesErr
	}
	return errors.Join(foreign, input, s.settings.err, s.heading.fault)
}

// isOutdated reports whether the deployed revision is not what its recipe and the values call for.
func (s *situation) isOutdated() bool {
	deployed := s.history.Deployed
	return !deployed.SameChart || deployed.Values != s.target.Values || !deployed.Taken() || deployed.Inputs.NeedsRegeneration(s.target.Regeneration)
}

func (in *instance) newSituation(resource *unstructured.Unstructured, now time.Time) *situation {
	s := &situation{resource: resource, outlook: in.kind.pacer.view(), now: now}
	s.offer = s.terms.offerFor(resource)
	s.settings = in.kind.operator.settingsOf(s.terms, s.offer.watch, resource, now)
	return s
}

// unreadable returns the failures to read something, as far as they bear on a step.
func (s *situation) unreadable(step release.Step) error {
	failures := s.recordsErr
	if !values.IsUnusable(s.valuesErr) {
		failures = errors.Join(failures, s.valuesErr)
	}
	// A new render may well not look up what the last one did.
	if step != release.Install && step != release.Upgrade && s.valuesErr == nil {
		failures = errors.Join(failures, s.lookupsErr)
	}
	return failures
}

// observe brings up to date what is known of the release's inputs and records. With nothing changed, it makes no request.
func (in *instance) observe(ctx context.Context, s *situation) {
	resource, now := s.resource, s.now
	s.target = release.Target{
		Paused:       s.settings.pause != nil,
		Retries:      s.offer.watch.Upgrade.Retries,
		Regeneration: release.RegenerationOf(resource.GetAnnotations()[config.RegenerateAnnotation]),
		Protected:    in.learnt.protected,
	}
	s.retained = in.observeRetained(ctx, resource)
	s.recordsErr = in.setCourse(ctx, s)
	if s.recordsErr != nil {
		return
	}
	s.target.Queued = s.heading.course.Queued || in.stored.origin == nil && in.mayBeHalted(s)
	s.target.Behind = s.heading.course.Reason == rollout.NotAdmitted
	if in.learnt.attempts == nil {
		in.learnt.attempts = status.Of(resource, in.masks, now).Attempts(in.stored.deployed.objects())
		in.learnt.recallTrial(in.stored.history, s.target.Values)
	}
	// With no policy to go by, the inputs are not those that the attempts were made with.
	if (s.target.Values != "" || s.target.Unusable) && s.terms.frozen == nil {
		in.learnt.keepAttempts(s.target.Inputs)
	}
	history := *in.stored.history
	history.Review = in.learnt.reviewOf(in.stored.stamp, s.target.Inputs)
	if history.Deployed == nil && len(history.Unfinished) == 0 && job.ReportedManifest(resource) != "" {
		// The records are lost, so nothing says which operator has written the objects.
		history.Unprotected = true
	}
	s.history = &history
	in.observeSurroundings(ctx, s)
	in.followObstacles()
	s.target.Unblocked, s.target.Undefined = in.isUnblocked(ctx), in.isUndefined(ctx, s.target.Values)
	in.observeHealth(ctx, s)
}

// mayBeHalted reports whether a rollout is under way of which some namespaces have not been listed yet.
func (in *instance) mayBeHalted(s *situation) bool {
	if s.terms.pace == nil || s.counted {
		return false
	}
	good := in.kind.keeper.shelf.LastGood()
	return good != "" && good != s.offer.latest.ID
}

// maxCourses is how often the recipe may turn out to be another within one pass.
const maxCourses = 3

// setCourse reads the values and the records, with the recipe that the release is to run. The
// records have a say in which that is, so they may have to be read again.
func (in *instance) setCourse(ctx context.Context, s *situation) error {
	next := cmp.Or(in.recipe(), s.offer.latest)
	var proven *offer
	if s.proven != nil && s.halted {
		proven = s.proven.offerFor(s.resource)
	}
	for range maxCourses {
		if err := in.equip(ctx, s.resource, s.offer.watch, next); err != nil {
			return err
		}
		in.heedReconcileNow(s.resource)
		in.followObstacles()
		digest, err := "", s.extensionErr
		if err == nil {
			digest, err = in.values.Digest(ctx, s.resource)
		}
		s.accountErr = in.checkAccount(ctx)
		in.setValues(s, digest, err)
		if err := in.readRecords(ctx, s, digest); err != nil {
			return err
		}
		keeper := in.kind.keeper
		s.heading, err = compass{
			shelf: keeper.shelf, terms: s.terms, offer: s.offer, halted: s.halted, pin: s.settings.pin,
			ticket: in.passage.stored, origin: in.stored.origin, present: next, proven: proven,
			// With no policy to go by, which recipe is the latest is not known.
			paced: s.terms.pace != nil || s.terms.frozen != nil,
		}.heading(ctx)
		if err != nil {
			return err
		}
		if s.heading.recipe.ID == next.ID {
			keeper.use(in.name, next, in.stored.recipes)
			return nil
		}
		next = s.heading.recipe
	}
	return errors.New("the release's records keep changing")
}

// setValues notes the digest of the values, or why there are none.
func (in *instance) setValues(s *situation, digest string, err error) {
	if s.accountErr != nil {
		digest, err = "", s.accountErr
		// Every repair would be refused too.
		s.settings.ceiling = min(s.settings.ceiling, config.Warn)
	}
	s.valuesErr, s.target.Values, s.target.Unusable = err, digest, values.IsUnusable(err)
	s.target.Inputs = in.inputsOf(s.resource, digest)
}

// heedReconcileNow forgets all that can be read again. The attempts go because the annotation is among the inputs.
func (in *instance) heedReconcileNow(resource *unstructured.Unstructured) {
	asked := resource.GetAnnotations()[config.ReconcileNowAnnotation]
	if asked == in.reconcileNow {
		return
	}
	in.reconcileNow, in.stored.history, in.stored.known, in.learnt.definitions = asked, nil, stamps{}, nil
	in.values.Forget()
	in.lookups.Forget()
	in.monitor.Forget()
}

func (in *instance) observeSurroundings(ctx context.Context, s *situation) {
	var deployed *release.Inputs
	if s.history.Deployed != nil {
		deployed = s.history.Deployed.Inputs
	}
	s.recheck, s.lookupsErr = in.lookups.Refresh(ctx, s.now, in.stored.deployed.objects(), deployed, in.learnt.failedRender)
	s.target.Resurrounded = in.lookups.Changed(in.learnt.failedRender)
	switch reshaped := deployed != nil && deployed.Shaping != in.kind.operator.shapingOf(s.resource); {
	case !in.lookups.Changed(deployed) && !reshaped:
		in.learnt.changedRenderOfContent = ""
	case in.learnt.changedRenderOfContent == in.stored.deployed.content:
		s.target.Surroundings = release.ChangedRender
	default:
		s.target.Surroundings = release.Changed
	}
}

// account returns the address of the release's service account. Its name is empty if there is none.
func (in *instance) account() object.Ref {
	return object.Ref{Resource: object.ServiceAccounts, Namespace: in.tools.store.Owner.Release.Namespace, Name: in.kind.own.watch.ServiceAccountName}
}

// followObstacles watches the objects whose coming or going lets the release go on.
func (in *instance) followObstacles() {
	var interests []kube.Interest
	if account := in.account(); account.Name != "" {
		interests = append(interests, kube.Versions(account))
	}
	for _, blocker := range in.learnt.blockers() {
		interests = append(interests, kube.Versions(blocker.Ref))
	}
	in.obstacles.Set(interests...)
}

// readObstacle returns an obstacle's metadata, or nil if it is gone.
func (in *instance) readObstacle(ctx context.Context, ref object.Ref) (*kube.Snapshot, error) {
	cached, watched := in.kind.operator.cache.Cached(ctx, kube.Versions(ref))
	switch {
	case !watched:
		return in.kind.operator.cluster.Operator.Get(ctx, ref)
	case len(cached) == 0:
		return nil, nil
	}
	return cached[0], nil
}

// checkAccount names a missing service account. The server lets the operator act as one that does not
// exist, and refuses each request with a message about permissions, which would mislead.
func (in *instance) checkAccount(ctx context.Context) error {
	account := in.account()
	if account.Name == "" {
		return nil
	}
	live, err := in.readObstacle(ctx, account)
	switch {
	case live != nil, apierrors.IsForbidden(err):
		return nil
	case err != nil:
		return fmt.Errorf("reading %s: %w", account, err)
	}
	return &values.UnusableError{Err: fmt.Errorf("%s, which serviceAccountName in watches.yaml names, does not exist", account)}
}

func (in *instance) isUnblocked(ctx context.Context) bool {
	return slices.ContainsFunc(in.learnt.blockers(), func(blocker release.Blocker) bool {
		if blocker.UID == "" {
			return false
		}
		live, err := in.readObstacle(ctx, blocker.Ref)
		return err == nil && (live == nil || live.UID != blocker.UID)
	})
}

// definitionInputs returns all that a look at crds/ goes by, besides the cluster.
func (in *instance) definitionInputs(valuesDigest string) string {
	return fmt.Sprint(in.recipe().ChartDigest, valuesDigest, in.tools.job.Watch.Upgrade.UpdateDefinitions)
}

func (in *instance) isUndefined(ctx context.Context, valuesDigest string) bool {
	found := in.learnt.definitions
	if found == nil || in.learnt.definedWith != in.definitionInputs(valuesDigest) {
		return in.recipe().HasDefinitions()
	}
	stamps, watched := in.kind.operator.cluster.DefinitionStamps(ctx, found.Names)
	return watched && !slices.Equal(stamps, found.Stamps)
}
