package drift

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/pointer"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Engine is what the monitors of all releases share.
type Engine struct {
	Cluster *cluster.Cluster
	Host    *host.Host
	// Key is the operator's hash key.
	Key []byte
	// Label, with one of Values, is on every object of a release. Watches see no others.
	Label  string
	Values []string
	// Managed reports whether a release may be this operator's. The objects of
	// others, which several operators that share a kind will see, are not cached.
	Managed func(release types.NamespacedName) bool

	scopes sync.Map
	view   *cluster.View
	once   sync.Once
	// overdue counts, by strategy, the calls that have gone unanswered for too long.
	overdue sync.Map
}

func (e *Engine) scope(resource cluster.Resource, namespace string) *cluster.Scope {
	e.once.Do(func() {
		e.view = &cluster.View{Health: true, Keep: func(s *cluster.Snapshot) bool { return e.Managed(s.Release) }}
	})
	ref := cluster.Ref{Resource: resource, Namespace: e.Cluster.WatchNamespace(namespace)}
	shared, ok := e.scopes.Load(ref)
	if !ok {
		labels := fmt.Sprintf("%s in (%s)", e.Label, strings.Join(e.Values, ","))
		shared, _ = e.scopes.LoadOrStore(ref, &cluster.Scope{Ref: ref, Labels: labels, View: e.view})
	}
	scope, _ := shared.(*cluster.Scope)
	return scope
}

func (e *Engine) overdueCalls(name string) *atomic.Int32 {
	shared, _ := e.overdue.LoadOrStore(name, new(atomic.Int32))
	count, _ := shared.(*atomic.Int32)
	return count
}

// HasCalled reports whether a strategy exists, as far as is known. A chart can name any.
func (e *Engine) HasCalled(strategy string) bool {
	_, called := e.overdue.Load(strategy)
	return called
}

// strategyKey keeps one strategy from forging the records of another.
func (e *Engine) strategyKey(name string) []byte {
	mac := hmac.New(sha256.New, e.Key)
	mac.Write([]byte("strategy/" + name))
	return mac.Sum(nil)
}

// description is a [strategy.Description] that has been checked.
type description struct {
	strategy.Description
	leaves []pointer.Pattern
}

// Validate checks that a strategy exists, accepts its options, and describes itself properly.
func (e *Engine) Validate(ctx context.Context, name string, options strategy.Options) error {
	e.overdueCalls(name)
	_, err := e.describe(ctx, watches.Policy{Strategy: name, Options: options})
	return err
}

func (e *Engine) describe(ctx context.Context, policy watches.Policy) (description, error) {
	described, err := e.Host.Describe(ctx, policy.Strategy, policy.Options)
	result := description{Description: described}
	if errors.Is(err, host.ErrNotFound) {
		e.overdue.Delete(policy.Strategy)
	}
	if err != nil {
		return result, err
	}
	for _, path := range described.Leaves {
		pattern, err := pointer.Parse(path)
		if err != nil {
			return result, fmt.Errorf("the strategy %s leaves a bad path: %w", policy.Strategy, err)
		}
		result.leaves = append(result.leaves, pattern)
	}
	if name := described.RecordAnnotation; name != "" && len(validation.IsQualifiedName(name)) > 0 {
		return result, fmt.Errorf("the strategy %s keeps its record in %q, which is not an annotation's name", policy.Strategy, name)
	}
	return result, nil
}

// scaling says who sets an object's replicas.
type scaling int

const (
	scalingManual scaling = iota
	scalingAutomatic
	// scalingUnknown means that autoscalers cannot be listed.
	scalingUnknown
)

var autoscalerResource = cluster.Resource{
	GroupVersionKind: schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	Plural:           "horizontalpodautoscalers", Namespaced: true,
}

// autoscalerView keeps of an autoscaler only the digest of its target.
var autoscalerView = &cluster.View{
	Group:     func(namespace, _ string) string { return namespace },
	Summarize: func(text []byte) uint64 { return decodeAutoscaler(text).target() },
}

type autoscaler struct {
	Spec struct {
		Target struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Name       string `json:"name"`
		} `json:"scaleTargetRef"`
	} `json:"spec"`
}

func decodeAutoscaler(text []byte) (a autoscaler) {
	// One that cannot be read targets nothing.
	_ = json.Unmarshal(text, &a)
	return a
}

var targetSeed = maphash.MakeSeed()

func (a autoscaler) target() uint64 {
	return targetDigest(a.Spec.Target.Kind, a.Spec.Target.Name)
}

func targetDigest(kind, name string) uint64 {
	return maphash.Comparable(targetSeed, [2]string{kind, name})
}

func (e *Engine) autoscalers(namespace string) cluster.Interest {
	ref := cluster.Ref{Resource: autoscalerResource, Namespace: e.Cluster.WatchNamespace(namespace)}
	return (&cluster.Scope{Ref: ref, View: autoscalerView}).In(namespace, "")
}

// cachedScaling answers from the watch of autoscalers.
func (e *Engine) cachedScaling(ctx context.Context, ref cluster.Ref) scaling {
	cached, watched := e.Cluster.Cached(ctx, e.autoscalers(ref.Namespace))
	target := targetDigest(ref.Kind, ref.Name)
	switch {
	case !watched:
		return scalingUnknown
	case slices.ContainsFunc(cached, func(s *cluster.Snapshot) bool { return s.Digest == target }):
		return scalingAutomatic
	}
	return scalingManual
}

// listedScaling asks the server, for the moments when the watch is missing or may lag.
func (e *Engine) listedScaling(ctx context.Context, ref cluster.Ref) scaling {
	var list struct {
		Items []autoscaler `json:"items"`
	}
	text, err := e.Cluster.Read(ctx, cluster.Ref{Resource: autoscalerResource, Namespace: ref.Namespace})
	switch {
	case err != nil || json.Unmarshal(text, &list) != nil:
		return scalingUnknown
	case slices.ContainsFunc(list.Items, func(a autoscaler) bool { return a.target() == targetDigest(ref.Kind, ref.Name) }):
		return scalingAutomatic
	}
	return scalingManual
}
