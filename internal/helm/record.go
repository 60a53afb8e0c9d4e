package helm

import (
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/hook"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// inputsAnnotation, on a record, holds the revision's [release.Inputs].
const inputsAnnotation = "skeg.dev/inputs"

// Record is one revision's Secret. Unless it is sealed, nothing in it can be trusted.
type Record struct {
	Revision release.Revision
	// Content changes with all that a seal covers, whether or not there is one.
	Content      string
	Output       render.Output
	Values       map[string]any
	ChartVersion string
	// Progress is that of the work on the record. The action that does the work changes it, and calls [Store.SaveProgress].
	Progress release.Progress

	secret *corev1.Secret
	// stored is nil if the Secret cannot be read.
	stored *helmrelease.Release
	// size is the length of its JSON, if it has been read.
	size int64
}

// IsUnretired reports whether a record before the deployed one may list objects that are still to be pruned.
// Such a record still says that it is deployed, or else it has failed the health gate and a new upgrade began before its rollback.
func (r *Record) IsUnretired() bool {
	return r.stored.Info.Status == helmrelease.StatusDeployed || r.IsAbandoned()
}

// IsAbandoned reports whether a revision has been marked as failed at the health gate.
func (r *Record) IsAbandoned() bool {
	return r.stored.Info.Status == helmrelease.StatusFailed && !r.Revision.AtGateSince.IsZero()
}

// Removing reports whether an uninstall has got past its pre-delete hooks.
func (r *Record) Removing() bool {
	return r.stored.Info.Status == helmrelease.StatusUninstalling || r.Removed()
}

// Removed reports whether the record is all that `helm uninstall --keep-history` has left.
func (r *Record) Removed() bool {
	return r.stored.Info.Status == helmrelease.StatusUninstalled
}

// Data returns what is known of the revision's data. Rendered are the objects of its manifest.
func (r *Record) Data(rendered []*unstructured.Unstructured) release.Data {
	if r.Revision.Inputs.IsComplete() {
		return *r.Revision.Inputs.Data
	}
	data := release.UnknownData(rendered)
	data.Claims = data.Claims || slices.ContainsFunc(r.Output.Hooks, func(hook render.Hook) bool { return hook.Kind == object.Claims.Kind })
	return data
}

// unopened returns a record with only what its metadata says.
func (s *Store) unopened(secret *corev1.Secret) *Record {
	record := &Record{secret: secret}
	_, misowned := s.Owner.References(secret, true)
	record.Revision.Named = s.Owner.IsReferencedBy(secret)
	record.Revision.Owned = record.Revision.Named && !misowned
	return record
}

func (s *Store) open(secret *corev1.Secret) *Record {
	record := s.unopened(secret)
	stored, size, err := decode(secret.Data[recordKey])
	if err != nil || secret.Name != recordName(s.Owner.Release.Name, stored.Version) {
		return record
	}
	// A copy from another namespace still names the original's.
	stored.Name = s.Owner.Release.Name
	stored.Namespace = secret.Namespace
	record.stored = stored
	record.size = size
	record.Values = stored.Config
	record.ChartVersion = stored.Chart.Metadata.Version
	record.Output = render.Output{Manifest: stored.Manifest, Notes: stored.Info.Notes, Hooks: render.HooksOf(stored.Hooks)}

	revision := &record.Revision
	status := stored.Info.Status
	revision.Number = stored.Version
	revision.Values = values.Digest(stored.Config)
	revision.Pending = status.IsPending() || status == helmrelease.StatusUninstalling
	revision.Begun = stored.Info.LastDeployed.Time
	revision.Superseded = status == helmrelease.StatusSuperseded
	revision.Inputs = s.inputsIn(stored, secret.Annotations[inputsAnnotation])
	revision.Recipe = secret.Labels[recipeLabel]
	record.Content = s.seal(stored, revision.Recipe)
	revision.Sealed = secret.Labels[sealLabel] == record.Content || s.AcceptsAnySeal && secret.Labels[sealLabel] != ""
	if !revision.Sealed && isTooDense(record.Output) {
		// It then lists no object, so an upgrade replaces it.
		record.Output = render.Output{}
	}
	record.Progress = s.progressOf(record)
	revision.Untouched = revision.Sealed && record.Progress.Untouched
	revision.RollingBack = revision.Sealed && record.Progress.RollingBack
	revision.AtGateSince = s.atGateSince(record)
	revision.Tests = release.Tests{
		Exist:        len(hook.At(render.Test, record.Output.Hooks)) > 0,
		Passed:       record.Progress.IsDone(render.Test),
		Failure:      record.Progress.TestFailure,
		ReconcileNow: record.Progress.ReconcileNow,
	}
	revision.ValuesUnderRecipe = revision.Values
	if revision.Recipe != s.Recipe.ID {
		revision.ValuesUnderRecipe = values.DigestUnder(s.Recipe, stored.Config)
	}
	revision.SameChart = record.hasChartOf(s.Recipe)
	revision.OtherPatches = revision.Sealed && !revision.SameChart && record.hasFilesOf(s.Recipe)
	return record
}

// maxUnsealedValues is several times what the largest published charts render. It bounds the memory that an edited record can take.
const maxUnsealedValues = 400_000

func isTooDense(output render.Output) bool {
	values := object.MostValues(output.Manifest)
	for _, hook := range output.Hooks {
		values += object.MostValues(hook.Manifest)
	}
	return values > maxUnsealedValues
}

func (r *Record) hasChartOf(of *recipe.Recipe) bool {
	switch {
	case r.Revision.Sealed:
		return of.RendersAs(r.Revision.Recipe)
	case r.Revision.Inputs != nil:
		return r.Revision.Inputs.Chart == of.Digest
	case r.Revision.Named && of.Helm() == helmversion.Four:
		// helm-operator has written it, with Helm 3.
		return false
	}
	return of.SameAsStored(r.stored.Chart, r.stored.Config)
}

// hasFilesOf reports whether the record was made from a recipe's chart, with any patches.
func (r *Record) hasFilesOf(of *recipe.Recipe) bool {
	inputs := r.Revision.Inputs
	// The inputs of a record with no patches have always said so.
	return inputs != nil && (inputs.ChartFiles == of.ChartDigest || inputs.Chart == of.ChartDigest)
}

// RecipeID returns the ID of the recipe that the record was made from, or "" if that is not known.
// One with no seal is taken to be from the latest recipe if it could be.
func (r *Record) RecipeID(latest *recipe.Recipe) string {
	if !r.Revision.Sealed && r.hasChartOf(latest) && values.Follows(latest, r.Values) {
		return latest.ID
	}
	return r.Revision.Recipe
}

// ForgottenBy returns the paths of those values that the record's chart knew, and a recipe's does not.
func (r *Record) ForgottenBy(next *recipe.Recipe, values map[string]any) []string {
	if r.Revision.SameChart {
		return nil
	}
	return next.Forgotten(r.stored.Chart, values)
}
