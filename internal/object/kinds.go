package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// IsJob reports whether a kind is Kubernetes' Job.
func IsJob(kind schema.GroupKind) bool {
	return kind.String() == "Job.batch"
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
