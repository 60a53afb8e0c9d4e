package reconcile

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

// observed is the state that one reconcile goes by. It is a value, and all its methods are pure.
type observed struct {
	now     time.Time
	config  policy.Effective
	rollout fleet.View
	// deleting is set if the resource is being deleted. Only the values and the retained objects are then observed.
	deleting bool
	// postRendererDigest is empty unless a hybrid operator has a post-renderer.
	postRendererDigest string

	// versions are as the status has them, and way is where the release is going from there.
	versions status.Versions
	way      fleet.Itinerary
	// closedUntil is when the next window opens, if none is open.
	closedUntil time.Time
	// target is the recipe that the release is to run for now, and tools are for that recipe. They are nil if they cannot be made.
	target   fleet.Target
	tools    *engine.Tools
	rollback rollbackState
	// mayBeHalted is set while a rollout is under way of which some namespaces have not been listed yet.
	mayBeHalted bool
	values      valuesState
	// records is nil if they cannot be read. RecordsLost is set if there are none, although the status shows a release.
	records     *records
	recordsLost bool
	lookups     lookupState
	// unblocked is set if an object that stood in the way of the last attempt has gone.
	unblocked bool
	// crdsPending is set until the CRDs in crds/ have been compared with the cluster's as they are now.
	crdsPending bool
	retained    []object.Ref
	past        past
	// readiness is set only for a revision at the health gate, and has only what counts there.
	readiness readiness.Report
	gate      gateState

	// These say why a hybrid operator's Before stage has failed, why the service account cannot be used, and why the records are nil.
	extensionErr, accountErr, recordsErr error
}

// valuesState is a release's values, without their content.
type valuesState struct {
	// digest is empty if there are no values that can be used. Err then says why.
	digest string
	err    error
	// inputs is the digest of all that an attempt goes by: the recipe, the values and the settings.
	inputs string
}

// isKnown reports whether the values have been read, or are known to have a fault.
func (v valuesState) isKnown() bool {
	return v.digest != "" || values.IsUnusable(v.err)
}

// lookupState is how the capabilities and the objects that the chart looks up stand to earlier renders.
type lookupState struct {
	// change is since the deployed revision's render.
	change release.LookupChange
	// changedSinceFailure is set if they differ from those of the last failed attempt.
	changedSinceFailure bool
	err                 error
	// recheck is when a change that has been put off is to be looked at.
	recheck time.Time
}

// planTarget returns what the release is meant to be, for [release.Plan].
func (o observed) planTarget() release.Target {
	t := release.Target{
		Deleting: o.deleting,
		Paused:   o.config.Pause != nil,
		Inputs:   o.values.inputs,
		Values:   o.values.digest,
		Unusable: values.IsUnusable(o.values.err),
		Retries:  o.config.Watch.Upgrade.Retries,
	}
	if o.records == nil {
		return t
	}
	t.Regeneration = o.config.Regeneration
	t.Queued = o.target.Queued || o.records.deployed == nil && o.mayBeHalted
	t.Behind = o.target.Reason != rollout.ToLatest && o.target.Reason != rollout.Pinned || o.way.IsOnItsWay()
	t.Lookups = o.lookups.change
	if t.Lookups == release.Changed && o.past.renderDiffers {
		t.Lookups = release.ChangedRender
	}
	t.LookupsChanged = o.lookups.changedSinceFailure
	t.Patches = o.past.patches
	t.Unblocked = o.unblocked
	t.CRDsPending = o.crdsPending
	t.Protected = o.past.protected
	t.Gate = o.gate.gate
	t.ReconcileNow = o.config.ReconcileNow
	t.Health = o.gate.health
	return t
}

// planHistory returns what the records say, for [release.Plan], or nil if they cannot be read.
func (o observed) planHistory() *release.History {
	if o.records == nil {
		return nil
	}
	history := o.records.history
	history.Review = o.past.review
	// Without records, nothing says which operator has written the objects.
	history.Unprotected = history.Unprotected || o.recordsLost
	return &history
}

// ceiling returns the highest drift mode of any object. Without the service account, every repair would be refused.
func (o observed) ceiling() config.Mode {
	if o.accountErr != nil {
		return min(o.config.Ceiling, config.Warn)
	}
	return o.config.Ceiling
}

// crdInputs returns all that a look at crds/ goes by, besides the cluster.
func (o observed) crdInputs() string {
	return fmt.Sprint(o.tools.Recipe.ChartDigest, o.values.digest, o.tools.Watch.Upgrade.UpdateCRDs)
}

// isOutdated reports whether the deployed revision, which must exist, is not what its recipe and the resource call for.
func (o observed) isOutdated() bool {
	deployed := o.records.history.Deployed
	sameRender := deployed.SameChart || o.past.patches == release.NoEffect
	sameInputs := sameRender && deployed.Values == o.values.digest
	return !sameInputs || !deployed.Taken() || deployed.Inputs.NeedsRegeneration(o.config.Regeneration)
}

// hasNextRecipe reports whether a revision is deployed that the next recipe on its way has made, or would have made just so.
func (o observed) hasNextRecipe() bool {
	if o.records.deployed == nil {
		return false
	}
	next := o.way.Next.ID
	return o.records.origin.Recipe == next || o.target.Recipe.ID == next && o.past.patches == release.NoEffect
}

// nextWindow returns when the window opens that the release is waiting for, or the zero time.
func (o observed) nextWindow() time.Time {
	if o.target.Reason != rollout.OutsideWindow {
		return time.Time{}
	}
	return o.closedUntil
}

// hasNewSpec reports whether the resource itself asks for something else than the deployed revision has, whatever the recipe does.
func (o observed) hasNewSpec() bool {
	deployed := o.records.history.Deployed
	return deployed.ValuesUnderRecipe != o.values.digest || deployed.Inputs.NeedsRegeneration(o.config.Regeneration)
}

// hasNothingToDo reports whether it is certain that no step is needed, so that earlier failures no longer count.
func (o observed) hasNothingToDo(d release.Decision) bool {
	isCertain := o.records != nil && o.values.digest != "" && o.config.Kind.Fault == nil
	return isCertain && d.Step == release.None && d.Gate != release.GateFailed
}

// ignoredAnnotations says of the annotations that have no effect why that is.
func (o observed) ignoredAnnotations() []string {
	if !o.config.Watch.Locked || o.records == nil || o.records.deployed == nil {
		return o.config.Ignored
	}
	if inputs := o.records.deployed.inputs; inputs == nil || len(inputs.AnnotationsFromValues) == 0 {
		return o.config.Ignored
	}
	const fromValues = "The skeg.dev/ annotations that the values put on objects have no effect, because the drift policy is locked"
	return append(slices.Clip(o.config.Ignored), fromValues)
}

// unusable returns the faults in what users gave, which waiting does not mend.
func (o observed) unusable() error {
	var foreign, input error
	if o.records != nil && o.records.history.Foreign != "" {
		foreign = errors.New(o.records.history.Foreign)
	}
	if values.IsUnusable(o.values.err) {
		input = o.values.err
	}
	return errors.Join(foreign, input, o.config.Err, o.way.Fault)
}

// unreadable returns the failures to read something, as far as they bear on a step.
func (o observed) unreadable(step release.Step) error {
	failures := o.recordsErr
	if !values.IsUnusable(o.values.err) {
		failures = errors.Join(failures, o.values.err)
	}
	// A new render may well not look up what the last one did.
	if !step.Traits().MakesRevision && o.values.err == nil {
		failures = errors.Join(failures, o.lookups.err)
	}
	return failures
}

// inputsOf returns the digest of all that an attempt goes by. It is stored in the status, so its
// form must not change. It is keyed, since the values may come from Secrets.
func inputsOf(e *engine.Engine, o observed, resource *unstructured.Unstructured, valuesDigest string) string {
	options := &e.Options
	annotations := attemptAnnotations(resource.GetAnnotations(), options.Helm.AnnotationNames())
	hash := hmac.New(sha256.New, e.Keys().Fleet)
	_, _ = fmt.Fprintf(hash, "%s %s %s %v %v %q", o.tools.Recipe.Digest, valuesDigest, o.tools.Watch.Digest, options.Helm.Timeout, options.Render, annotations)
	_, _ = fmt.Fprint(hash, o.postRendererDigest)
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// attemptAnnotations drops the annotations that have no bearing on an attempt. Hybrid are the names of a hybrid operator's own.
func attemptAnnotations(annotations map[string]string, hybrid []string) map[string]string {
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		setsHelm := strings.HasPrefix(name, helm.StockPrefix) && name != policy.PeriodAnnotation || slices.Contains(hybrid, name)
		return !setsHelm && name != config.ReconcileNowAnnotation && name != config.RegenerateAnnotation
	})
	return annotations
}
