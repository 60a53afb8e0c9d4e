package kube

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

// Scaling says who sets an object's replicas.
type Scaling int

// The answers.
const (
	ScaledByHand Scaling = iota
	Autoscaled
	// ScalingUnknown means that autoscalers cannot be listed.
	ScalingUnknown
)

var autoscalerResource = object.Resource{
	GroupVersionKind: schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	Plural:           "horizontalpodautoscalers", Namespaced: true,
}

// autoscalerView keeps of an autoscaler only the digest of its target.
var autoscalerView = &View{
	Group: func(namespace, _ string) string { return namespace },
	Summarize: func(text []byte) uint64 {
		var a autoscaler
		// One that cannot be read targets nothing.
		_ = json.Unmarshal(text, &a)
		return maphash.Comparable(digestSeed, a.Spec.Target)
	},
}

type autoscaler struct {
	Spec struct {
		Target scaleTarget `json:"scaleTargetRef"`
	} `json:"spec"`
}

type scaleTarget struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Autoscalers returns the interest in the autoscalers of a namespace.
func (o *Objects) Autoscalers(namespace string) Interest {
	return (&Scope{Ref: o.cache.Collection(autoscalerResource, namespace), View: autoscalerView}).In(namespace, "")
}

// Scaling answers from the watch of autoscalers.
func (o *Objects) Scaling(ctx context.Context, ref object.Ref) Scaling {
	cached, watched := o.cache.Cached(ctx, o.Autoscalers(ref.Namespace))
	target := maphash.Comparable(digestSeed, scaleTarget{ref.Kind, ref.Name})
	switch {
	case !watched:
		return ScalingUnknown
	case slices.ContainsFunc(cached, func(s *Snapshot) bool { return s.Digest == target }):
		return Autoscaled
	}
	return ScaledByHand
}

// Subscribed reports whether anybody has asked for an interest, even if it cannot be watched.
func (o *Objects) Subscribed(interest Interest) bool {
	return o.cache.running(interest.Scope) != nil
}

// Scaling asks the server, for the moments when the watch is missing or may lag.
func (c *Client) Scaling(ctx context.Context, ref object.Ref) Scaling {
	var list struct {
		Items []autoscaler `json:"items"`
	}
	text, err := c.Read(ctx, object.Ref{Resource: autoscalerResource, Namespace: ref.Namespace})
	switch {
	case err != nil || json.Unmarshal(text, &list) != nil:
		return ScalingUnknown
	case slices.ContainsFunc(list.Items, func(a autoscaler) bool { return a.Spec.Target == scaleTarget{ref.Kind, ref.Name} }):
		return Autoscaled
	}
	return ScaledByHand
}
