package engine

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// Options are the operator's settings, with every default filled in.
type Options struct {
	Namespaces []string
	// OperatorNamespace holds the hash key, the kept recipes and the policy. Empty means the one that it runs in.
	OperatorNamespace string
	// PolicyConfigMap is empty if the admin has no policy.
	PolicyConfigMap         string
	ReconcilePeriod         time.Duration
	MaxConcurrentReconciles int
	StrategyDirs            []string
	// StrategyImages are references by digest.
	StrategyImages         []string
	MaxMode                config.Mode
	SuppressOverrideValues bool
	Render                 render.Limits
	Helm                   helm.Extensions
	// OnForbiddenDryRun is for a read-only engine: see [kube.Client.ReadOnly].
	OnForbiddenDryRun func()
	// Translator may be nil.
	Translator values.Translator
	Kinds      map[schema.GroupVersionKind]Hybrid
}

// Hybrid is the Go code that a hybrid operator adds to a kind. The zero value is none. The public type skeg.Kind describes it.
type Hybrid struct {
	Translator   values.Translator
	PostRenderer rendering.PostRenderer
	// Program is the digest of the executable, if there is a post-renderer.
	Program         string
	Extensions      map[Stage][]Extension
	Watches         []source.Source
	PauseAnnotation string
	BriefStatus     bool
}

// Extension may change the status of its copy of a resource.
type Extension func(ctx context.Context, resource *unstructured.Unstructured) error

// Stage is when a hybrid operator's code runs. It is the reason of the condition that reports a failure.
type Stage string

// The stages.
const (
	Before          Stage = "Before"
	After           Stage = "After"
	BeforeUninstall Stage = "BeforeUninstall"
	AfterUninstall  Stage = "AfterUninstall"
	PostHook        Stage = "PostHook"
)

// PostRendererDigest covers all that a post-renderer sees of a resource. When it changes, the chart is rendered again.
// It is empty if there is no post-renderer.
func (h Hybrid) PostRendererDigest(resource *unstructured.Unstructured) string {
	if h.PostRenderer == nil {
		return ""
	}
	annotations := resource.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	content := maps.Clone(resource.Object)
	content["status"] = nil
	content["metadata"] = []map[string]string{resource.GetLabels(), annotations}
	// It has been JSON before.
	digest, _ := jsonvalue.Digest([]any{h.Program, content})
	return digest[:32]
}
