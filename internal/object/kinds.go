package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// holdsData gives, for each kind whose deletion cannot be undone, the reason.
var holdsData = map[string]string{
	"PersistentVolumeClaim": "deleting a claim deletes its data",
	"PersistentVolume":      "deleting a volume may delete its data",
	"Namespace":             "deleting a namespace deletes all that is in it",
	"CustomResourceDefinition.apiextensions.k8s.io": "deleting a definition deletes all objects of its kind",
}

// HoldsData reports whether a kind is a claim, a volume, a namespace or a definition.
// Such an object is deleted last, and never when in doubt.
func HoldsData(kind schema.GroupKind) bool {
	return holdsData[kind.String()] != ""
}

// Irreplaceable says why an object must not be deleted to make room for another, or returns "".
func Irreplaceable(kind schema.GroupKind, object map[string]any) string {
	policy, _, _ := unstructured.NestedString(object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if kind.String() == "StatefulSet.apps" && policy == "Delete" {
		return "its retention policy would delete its claims"
	}
	return holdsData[kind.String()]
}

// IsJob reports whether a kind is Kubernetes' Job.
func IsJob(kind schema.GroupKind) bool {
	return kind.String() == "Job.batch"
}

// IsCompletedAtCreation reports whether the server adds to a kind's objects what no dry run foretells:
// the address of a Service, or the selector of a Job.
func IsCompletedAtCreation(kind schema.GroupKind) bool {
	return IsJob(kind) || kind.String() == "Service"
}

// Runs reports whether an object of a kind does its work once and then ends, so that a hook is waited for.
func Runs(kind schema.GroupKind) bool {
	return IsJob(kind) || kind.String() == "Pod"
}

// Expires reports whether an object is deleted once it has finished, and must not then run again.
func Expires(kind schema.GroupKind, object map[string]any) bool {
	lifetime, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "ttlSecondsAfterFinished")
	return IsJob(kind) && lifetime != nil
}

// IsAdmissionRule reports whether a kind configures admission: a webhook, a policy or its binding.
func IsAdmissionRule(kind schema.GroupKind) bool {
	return kind.Group == "admissionregistration.k8s.io"
}

// IsWebhook reports whether a kind configures admission webhooks.
func IsWebhook(kind schema.GroupKind) bool {
	return slices.Contains(webhookKinds, kind.String())
}

// GrantsOrLimits reports whether a kind decides what the server forbids: a role, a binding or a limit range.
func GrantsOrLimits(kind schema.GroupKind) bool {
	return kind.Group == "rbac.authorization.k8s.io" || kind.String() == "LimitRange"
}

// Rolls reports whether a change to an object has its pods replaced.
func Rolls(kind schema.GroupKind, before, after map[string]any) bool {
	template := jsonvalue.Map(after, "spec", "template")
	return !IsJob(kind) && jsonvalue.Map(template, "spec")["containers"] != nil && !jsonvalue.Equal(jsonvalue.Map(before, "spec", "template"), template)
}
