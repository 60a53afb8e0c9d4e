package drift

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/pointer"
)

// CoOwner is a field that others legitimately set, so that it is never drift.
type CoOwner struct {
	// Kinds are written Kind.group. None means any kind.
	Kinds []string
	// Path is an `ignore` path.
	Path string
	// When is the condition under which the row applies.
	When   Condition
	Reason string
	// outlivesChart keeps the live value through an upgrade that stops rendering the field.
	outlivesChart bool
	pattern       pointer.Pattern
}

// Condition limits a [CoOwner].
type Condition struct {
	Text  string
	holds func(facts) bool
}

// facts are what a [Condition] can go by.
type facts struct {
	desired map[string]any
	// declared is the chart's value for the field in question.
	declared   any
	autoscaled bool
}

var (
	leftOut   = Condition{"the chart leaves it out", func(f facts) bool { return f.declared == nil }}
	leftEmpty = Condition{"the chart leaves it out or empty", func(f facts) bool {
		// Older charts write a line break in base64, since an empty bundle was once invalid.
		return fields.IsEmpty(f.declared) || f.declared == "Cg=="
	}}
	autoscaled = Condition{"a HorizontalPodAutoscaler targets the object", func(f facts) bool { return f.autoscaled }}
	aggregated = Condition{"it has an `aggregationRule`", func(f facts) bool { return f.desired["aggregationRule"] != nil }}
	tokenType  = Condition{"it is a service account token, and the chart leaves the key out or empty", func(f facts) bool {
		return f.desired["type"] == "kubernetes.io/service-account-token" && fields.IsEmpty(f.declared)
	}}
)

func marked(field, key string) Condition {
	return Condition{"it is marked `" + key + "`, and the chart leaves the key out or empty", func(f facts) bool {
		mark, _, _ := unstructured.NestedString(f.desired, "metadata", field, key)
		return mark == "true" && fields.IsEmpty(f.declared)
	}}
}

// CoOwners is the table of co-owned fields. It names fields and not managers, since
// one manager does several things: kubectl-rollout restarts, but also pauses.
var CoOwners = parsed([]CoOwner{
	{Path: "/spec/replicas", When: autoscaled, outlivesChart: true,
		Reason: "The autoscaler sets the count."},
	{Path: "/spec/replicas", When: leftOut, outlivesChart: true,
		Reason: "Leaving it out is how a chart lets others scale."},
	{Path: "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt", When: leftOut,
		Reason: "`kubectl rollout restart` sets it; removing it would restart the pods again."},
	{Kinds: []string{"PersistentVolumeClaim"}, Path: "/spec/volumeName", When: leftEmpty,
		Reason: "The volume controller binds the claim."},
	{Kinds: []string{"PersistentVolumeClaim"}, Path: "/spec/storageClassName", When: leftOut,
		Reason: "The default class is filled in, also later."},
	{Kinds: []string{"PersistentVolume"}, Path: "/spec/claimRef/*", When: leftEmpty,
		Reason: "The volume controller binds the volume."},
	{Kinds: []string{"ClusterRole.rbac.authorization.k8s.io"}, Path: "/rules", When: aggregated,
		Reason: "The aggregation controller writes the rules."},
	{Kinds: []string{"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io"},
		Path: "/webhooks/*/clientConfig/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in; without it the webhook is unreachable."},
	{Kinds: []string{"CustomResourceDefinition.apiextensions.k8s.io"}, Path: "/spec/conversion/webhook/clientConfig/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in."},
	{Kinds: []string{"APIService.apiregistration.k8s.io"}, Path: "/spec/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in."},
	{Kinds: []string{"ConfigMap"}, Path: "/data/service-ca.crt", When: marked("annotations", "service.beta.openshift.io/inject-cabundle"),
		Reason: "OpenShift injects its service CA."},
	{Kinds: []string{"ConfigMap"}, Path: "/data/ca-bundle.crt", When: marked("labels", "config.openshift.io/inject-trusted-cabundle"),
		Reason: "OpenShift injects the cluster's trusted CAs."},
	{Kinds: []string{"Secret"}, Path: "/data/*", When: tokenType,
		Reason: "The token controller fills it in."},
	{Kinds: []string{"ServiceAccount"}, Path: "/secrets/*", When: leftOut,
		Reason: "The platform appends tokens."},
	{Kinds: []string{"ServiceAccount"}, Path: "/imagePullSecrets/*", When: leftOut,
		Reason: "The platform appends pull secrets."},
})

func parsed(rows []CoOwner) []CoOwner {
	for i := range rows {
		rows[i].pattern = pointer.MustParse(rows[i].Path)
	}
	return rows
}

func (c *CoOwner) covers(kind schema.GroupKind) bool {
	return len(c.Kinds) == 0 || slices.Contains(c.Kinds, kind.String())
}

// kindRule is a fact about objects of a kind, or those of them with a given field.
type kindRule struct {
	kind  string
	field []string
	// value is what the field must be; nil is any.
	value  any
	reason string
}

// transient objects are not drifted when they are gone.
var transient = []kindRule{
	{kind: "Job.batch", field: []string{"spec", "ttlSecondsAfterFinished"}, reason: "it is deleted once it has finished, and must not run again"},
}

// holdsData objects are never recreated.
var holdsData = []kindRule{
	{kind: "PersistentVolumeClaim", reason: "deleting a claim deletes its data"},
	{kind: "PersistentVolume", reason: "deleting a volume may delete its data"},
	{kind: "Namespace", reason: "deleting a namespace deletes all that is in it"},
	{kind: "CustomResourceDefinition.apiextensions.k8s.io", reason: "deleting a definition deletes all objects of its kind"},
	{kind: "StatefulSet.apps", field: []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}, value: "Delete",
		reason: "its retention policy would delete its claims"},
}

// ruleFor returns the reason of the first rule that an object matches, or "".
func ruleFor(rules []kindRule, kind schema.GroupKind, object map[string]any) string {
	for _, rule := range rules {
		value, _, _ := unstructured.NestedFieldNoCopy(object, rule.field...)
		if rule.kind == kind.String() && value != nil && (rule.value == nil || rule.value == value) {
			return rule.reason
		}
	}
	return ""
}
