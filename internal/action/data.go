package action

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// newPruner returns a pruner that goes by the watch's settings, and reports what becomes of data.
// Inputs are those of the revision that the release is to have, and may be nil.
func (a *action) newPruner(cause fate.Cause, inputs *release.Inputs) *apply.Pruner {
	standing := fate.Release{DeletesData: a.in.Data.DeleteWhenDropped, ClaimStays: a.hasRetainedClaims()}
	if cause == fate.Uninstalled {
		standing.DeletesData = a.in.Data.DeleteWhenDeleted
		// Under `delete`, the pruner is given the retained claims, and sees for itself whether they stay.
		standing.ClaimStays = standing.ClaimStays && !standing.DeletesData
	}
	return &apply.Pruner{
		Release:         a.tools.Release,
		Cause:           cause,
		Standing:        standing,
		Inputs:          inputs,
		InCRDsDirectory: a.isInCRDsDirectory,
		Report:          a.reportData,
	}
}

func (a *action) hasRetainedClaims() bool {
	return slices.ContainsFunc(a.in.Retained, func(ref object.Ref) bool { return object.IsStorage(ref.GroupKind()) })
}

func (a *action) isInCRDsDirectory(name string) bool {
	return slices.ContainsFunc(a.tools.Recipe.AllCRDs(), func(file recipe.CRDFile) bool {
		// What cannot be parsed defines nothing.
		objects, _ := file.Objects()
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetName() == name })
	})
}

// reportData gives an event for data that has just been retained or deleted.
func (a *action) reportData(outcome apply.Outcome) {
	ref, verdict, reason := outcome.Object.Ref, outcome.Fate.Verdict, outcome.Fate.Reason
	if verdict == fate.Retain {
		a.result.Retained = append(a.result.Retained, ref)
	}
	switch {
	case outcome.Repeated:
	case verdict == fate.Retain && outcome.Unlabelled != nil:
		a.tools.Observer.Warn("DataRetained", fmt.Sprintf("%s is retained, because %s. It cannot be labelled: %s", ref, reason, outcome.Unlabelled))
	case verdict == fate.Retain:
		a.tools.Observer.Warn("DataRetained", fmt.Sprintf("%s is retained, because %s. Delete it once you no longer need it.", ref, reason))
	case verdict == fate.Delete && reason != "":
		a.tools.Observer.Note("DataDeleted", "Deleted "+ref.String())
	}
}

// dataOf returns what is known of the data of a record.
func (a *action) dataOf(record *helm.Record) release.Data {
	if record.Revision.Inputs.IsComplete() {
		return record.Data(nil)
	}
	// A manifest that cannot be parsed has no objects.
	documents, _ := a.result.Parser.Documents(record.Output.Manifest)
	return record.Data(object.ObjectsOf(documents))
}

// dataIn returns what a render shows about the release's data.
func (a *action) dataIn(r rendered) *release.Data {
	objects := a.objectsIn(r.output)
	secrets := a.secretsAmong(objects)
	credentials := r.draws.Holders(secrets)
	for _, secret := range secrets {
		if r.inputs.MayHaveRead(secretRef(secret.ID)) && !slices.Contains(credentials, secret.ID) {
			credentials = append(credentials, secret.ID)
		}
	}
	hadClaims := slices.ContainsFunc(a.records.Current(), func(record *helm.Record) bool { return a.dataOf(record).Claims })
	return &release.Data{
		Credentials: credentials,
		Claims:      hadClaims || a.hasRetainedClaims() || slices.ContainsFunc(objects, object.HasClaims),
	}
}

// objectsIn returns the objects of a manifest and of its hooks. What cannot be parsed is reported when it is needed.
func (a *action) objectsIn(output render.Output) []*unstructured.Unstructured {
	documents, _ := a.result.Parser.Documents(output.Manifest)
	objects := object.ObjectsOf(documents)
	for _, hook := range output.Hooks {
		if !hook.IsTest() {
			documents, _ = a.result.Parser.Documents(hook.Manifest)
			objects = append(objects, object.ObjectsOf(documents)...)
		}
	}
	return objects
}
