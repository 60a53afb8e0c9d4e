package drift

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/cluster"
)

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
