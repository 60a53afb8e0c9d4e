package release

import (
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release/charts"
)

// revision is what is kept in memory of one record. The chart and values are not.
type revision struct {
	number int
	record metav1.ObjectMeta
	// owned is false for a revision made with the Helm CLI, and settled for one that
	// Helm had marked superseded when it was interrupted.
	owned, settled bool
	sameChart      bool
	valuesDigest   string
	// inputs is nil for a revision that Skeg did not make.
	inputs                        *inputs
	chartVersion, notes, manifest string

	// shown is the report, as of a version of the masks.
	shown        *Deployed
	shownVersion int
	documents    []charts.Document
}

func (r *Release) newRevision(stored *helmrelease.Release, secret *corev1.Secret) *revision {
	v := &revision{
		number: stored.Version, record: identify(secret), inputs: parseInputs(secret.Annotations[inputsAnnotation]),
		settled: stored.Info.Status == helmrelease.StatusDeployed, valuesDigest: valuesDigest(stored.Config),
		chartVersion: stored.Chart.Metadata.Version, notes: stored.Info.Notes, manifest: stored.Manifest,
	}
	if v.inputs != nil {
		v.owned, v.sameChart = true, v.inputs.Chart == r.chartDigest
	} else {
		v.owned, v.sameChart = isOwner(metav1.GetControllerOfNoCopy(secret), r.owner), sameAsStored(r.watch.Chart, stored)
	}
	return v
}

// expect reads the deployed revision, and hands its objects to the keeper if they are new.
func (r *Release) expect(resource *unstructured.Unstructured, stored *helmrelease.Release, secret *corev1.Secret) (*revision, error) {
	if r.history != nil && r.history.deployed != nil && r.history.deployed.record.ResourceVersion == secret.ResourceVersion {
		return r.history.deployed, nil
	}
	v := r.newRevision(stored, secret)
	parser := r.parser
	if parser == nil {
		parser = charts.Parser{}
	}
	var err error
	if v.documents, err = parser.Documents(v.manifest); err != nil {
		return nil, err
	}
	rendered := charts.ObjectsOf(v.documents)
	objects, err := r.place(rendered, lenient)
	if err != nil {
		return nil, err
	}
	desired, names := make([]*unstructured.Unstructured, len(objects)), []string{r.name, r.namespace}
	for i, object := range objects {
		desired[i], names = r.claim(object.Unstructured), append(names, object.GetName())
		v.inputs.markOwn(object.ref)
	}
	r.masks.Spare(names)
	r.maskRendered("deployed", rendered, stored.Hooks)
	r.maskStoredValues(stored.Config, resource)
	r.keeper.Expect(desired)
	if r.history == nil || r.history.deployed != nil && r.history.deployed.record.UID == secret.UID {
		v.resume(resource, parser)
	}
	return v, nil
}

func (r *Release) maskRendered(origin string, objects []*unstructured.Unstructured, hooks []*helmrelease.Hook) {
	for _, hook := range hooks {
		if hook.Kind == cluster.Secrets.Kind {
			parsed, _ := charts.Objects(hook.Manifest)
			objects = append(slices.Clip(objects), parsed...)
		}
	}
	var values []string
	for _, object := range objects {
		if charts.IsSecret(object.Object) {
			values = append(values, mask.SecretValues(object.Object)...)
		}
	}
	r.masks.Put(origin, values)
}

// report returns the revision as users see it. New masks go on top of what was shown
// before, so that a value stays masked after its Secret has changed.
func (v *revision) report(masks *mask.Set) *Deployed {
	if v == nil {
		return nil
	}
	if v.shown == nil {
		v.shown = &Deployed{Revision: v.number, ChartVersion: v.chartVersion, Notes: v.notes}
	} else if v.documents == nil && v.shownVersion == masks.Version() {
		return v.shown
	}
	if v.documents == nil {
		// This is the masks' own output.
		v.documents, _ = charts.Documents(v.shown.Manifest)
	}
	v.shownVersion = masks.Version()
	v.shown.Notes, v.shown.Manifest = masks.Text(v.shown.Notes), masks.Manifest(charts.Abridge(v.documents, maxReportedManifest))
	v.documents = nil
	return v.shown
}

// resume takes up what the status shows of the revision. That was masked with secret
// values that may be gone from the cluster by now.
func (v *revision) resume(resource *unstructured.Unstructured, parser charts.Parser) {
	number, _, _ := unstructured.NestedInt64(resource.Object, "status", "deployedRelease", "revision")
	documents, err := parser.Documents(reportedManifest(resource))
	if err != nil || number != int64(v.number) || !slices.EqualFunc(charts.ObjectsOf(v.documents), charts.ObjectsOf(documents),
		func(a, b *unstructured.Unstructured) bool { return charts.Is(a)(b) }) {
		return
	}
	v.documents, v.shown = documents, &Deployed{Revision: v.number, ChartVersion: v.chartVersion, Notes: v.notes}
	conditions, _, _ := unstructured.NestedSlice(resource.Object, "status", "conditions")
	for _, condition := range conditions {
		if fields := objectOf(condition); fields["type"] == "Deployed" && fields["status"] == "True" {
			v.shown.Notes, _ = fields["message"].(string)
		}
	}
}

// maxReportedManifest keeps a custom resource well inside what etcd stores.
const maxReportedManifest = 512 << 10

// reportedManifest is the last manifest in a resource's status. With the records
// lost, it is the only list of the release's objects.
func reportedManifest(resource *unstructured.Unstructured) string {
	manifest, _, _ := unstructured.NestedString(resource.Object, "status", "deployedRelease", "manifest")
	return manifest
}
