package job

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
func (j *job) newPruner(cause fate.Cause, inputs *release.Inputs) *apply.Pruner {
	standing := fate.Release{DeletesData: j.in.Data.DeleteWhenDropped, ClaimStays: j.hasRetainedClaims()}
	if cause == fate.Uninstalled {
		standing.DeletesData = j.in.Data.DeleteWhenDeleted
		// Under `delete`, the pruner is given the retained claims, and sees for itself whether they stay.
		standing.ClaimStays = standing.ClaimStays && !standing.DeletesData
	}
	return &apply.Pruner{
		Release:         j.tools.Release,
		Cause:           cause,
		Standing:        standing,
		Inputs:          inputs,
		InCRDsDirectory: j.isInCRDsDirectory,
		Report:          j.reportData,
	}
}

func (j *job) hasRetainedClaims() bool {
	return slices.ContainsFunc(j.in.Retained, func(ref object.Ref) bool { return object.IsStorage(ref.GroupKind()) })
}

func (j *job) isInCRDsDirectory(name string) bool {
	return slices.ContainsFunc(j.tools.Recipe.AllDefinitions(), func(file recipe.DefinitionFile) bool {
		// What cannot be parsed defines nothing.
		objects, _ := file.Objects()
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetName() == name })
	})
}

// reportData gives an event for data that has just been retained or deleted.
func (j *job) reportData(outcome apply.Outcome) {
	ref, verdict, reason := outcome.Object.Ref, outcome.Fate.Verdict, outcome.Fate.Reason
	if verdict == fate.Retain {
		j.result.Retained = append(j.result.Retained, ref)
	}
	switch {
	case outcome.Repeated:
	case verdict == fate.Retain && outcome.Unlabelled != nil:
		j.tools.Observer.Warn("DataRetained", fmt.Sprintf("%s is retained, because %s. It cannot be labelled: %s", ref, reason, outcome.Unlabelled))
	case verdict == fate.Retain:
		j.tools.Observer.Warn("DataRetained", fmt.Sprintf("%s is retained, because %s. Delete it once you no longer need it.", ref, reason))
	case verdict == fate.Delete && reason != "":
		j.tools.Observer.Note("DataDeleted", "Deleted "+ref.String())
	}
}

// dataOf returns what is known of the data of a record.
func (j *job) dataOf(record *helm.Record) release.Data {
	if record.Revision.Inputs.IsComplete() {
		return record.Data(nil)
	}
	// A manifest that cannot be parsed has no objects.
	documents, _ := j.result.Parser.Documents(record.Output.Manifest)
	return record.Data(object.ObjectsOf(documents))
}

// dataIn returns what a render shows about the release's data.
func (j *job) dataIn(r rendered) *release.Data {
	objects := j.objectsIn(r.output)
	secrets := j.secretsAmong(objects)
	credentials := r.draws.Holders(secrets)
	for _, secret := range secrets {
		if r.inputs.MayHaveRead(secretRef(secret.ID)) && !slices.Contains(credentials, secret.ID) {
			credentials = append(credentials, secret.ID)
		}
	}
	hadClaims := slices.ContainsFunc(j.records.Current(), func(record *helm.Record) bool { return j.dataOf(record).Claims })
	return &release.Data{
		Credentials: credentials,
		Claims:      hadClaims || j.hasRetainedClaims() || slices.ContainsFunc(objects, object.HasClaims),
	}
}

// objectsIn returns the objects of a manifest and of its hooks. What cannot be parsed is reported when it is needed.
func (j *job) objectsIn(output render.Output) []*unstructured.Unstructured {
	documents, _ := j.result.Parser.Documents(output.Manifest)
	objects := object.ObjectsOf(documents)
	for _, hook := range output.Hooks {
		if !hook.IsTest() {
			documents, _ = j.result.Parser.Documents(hook.Manifest)
			objects = append(objects, object.ObjectsOf(documents)...)
		}
	}
	return objects
}
