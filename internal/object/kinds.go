package object

import (
	"slices"
	"strings"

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

// IsCustom reports whether a kind is not one of Kubernetes' own, so that its controller may run in a chart's workload.
func IsCustom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !slices.Contains(builtInGroups, kind.Group)
}

// builtInGroups are those with a dot in their names. A suffix would not tell: gateway.networking.k8s.io is defined by CRDs.
var builtInGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "certificates.k8s.io", "coordination.k8s.io",
	"discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
}

// IsWorkload reports whether a kind keeps pods running.
func IsWorkload(kind schema.GroupKind) bool {
	return kind.Group == "apps" || kind.String() == "Pod" || kind.String() == "ReplicationController"
}
