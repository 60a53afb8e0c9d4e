package kube

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

// Scaling says who sets an object's replicas.
type Scaling int

// The answers.
const (
	ScaledByHand Scaling = iota
	Autoscaled
	// EventScaled is Autoscaled, by an autoscaler that KEDA has made.
	EventScaled
	// ScalingUnknown means that autoscalers cannot be listed.
	ScalingUnknown
)

// IsAutomatic reports whether an autoscaler is known to target the object.
func (s Scaling) IsAutomatic() bool {
	return s == Autoscaled || s == EventScaled
}

var autoscalerResource = object.Resource{
	GroupVersionKind: schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	Plural:           "horizontalpodautoscalers", Namespaced: true,
}

// autoscalerView keeps of an autoscaler only the digest of its aim.
var autoscalerView = &View{
	Group: func(namespace, _ string) string { return namespace },
	Summarize: func(text []byte) uint64 {
		var a autoscaler
		// One that cannot be read targets nothing.
		_ = json.Unmarshal(text, &a)
		return a.aim().digest()
	},
}

type autoscaler struct {
	Metadata struct {
		Name   string                  `json:"name"`
		Labels map[string]string       `json:"labels"`
		Owners []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		Target scaleTarget `json:"scaleTargetRef"`
	} `json:"spec"`
}

type scaleTarget struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// aim is all that matters of an autoscaler.
type aim struct {
	target  scaleTarget
	scaling Scaling
}

func (a autoscaler) aim() aim {
	// A ScaledObject can give its autoscaler any name and any labels.
	isOwned := slices.ContainsFunc(a.Metadata.Owners, func(owner metav1.OwnerReference) bool { return owner.Kind == scaledObjects.Kind })
	if isOwned || strings.HasPrefix(a.Metadata.Name, "keda-hpa-") || a.Metadata.Labels["app.kubernetes.io/managed-by"] == "keda-operator" {
		return aim{a.Spec.Target, EventScaled}
	}
	return aim{a.Spec.Target, Autoscaled}
}

func (a aim) digest() uint64 {
	return maphash.Comparable(digestSeed, a)
}

// scalingOf tries each aim that an autoscaler of an object can have.
func scalingOf(ref object.Ref, exists func(aim) bool) Scaling {
	for _, scaling := range []Scaling{EventScaled, Autoscaled} {
		if exists(aim{scaleTarget{ref.Kind, ref.Name}, scaling}) {
			return scaling
		}
	}
	return ScaledByHand
}

// Autoscalers returns the selection of the autoscalers of a namespace.
func (o *Objects) Autoscalers(namespace string) Selection {
	return (&Scope{Ref: o.cache.Collection(autoscalerResource, namespace), View: autoscalerView}).In(namespace, "")
}

// Scaling answers from the watch of autoscalers.
func (o *Objects) Scaling(ctx context.Context, ref object.Ref) Scaling {
	cached, watched := o.cache.Cached(ctx, o.Autoscalers(ref.Namespace))
	if !watched {
		return ScalingUnknown
	}
	return scalingOf(ref, func(wanted aim) bool {
		return slices.ContainsFunc(cached, func(s *Snapshot) bool { return s.Digest == wanted.digest() })
	})
}

// Subscribed reports whether anybody has subscribed to a selection, even if it cannot be watched.
func (o *Objects) Subscribed(selection Selection) bool {
	return o.cache.running(selection.Scope) != nil
}

// Scaling asks the server, for the moments when the watch is missing or may lag.
func (c *Client) Scaling(ctx context.Context, ref object.Ref) Scaling {
	var list struct {
		Items []autoscaler `json:"items"`
	}
	text, err := c.Read(ctx, object.Ref{Resource: autoscalerResource, Namespace: ref.Namespace})
	if err != nil || json.Unmarshal(text, &list) != nil {
		return ScalingUnknown
	}
	return scalingOf(ref, func(wanted aim) bool {
		return slices.ContainsFunc(list.Items, func(a autoscaler) bool { return a.aim() == wanted })
	})
}

var scaledObjects = schema.GroupVersionKind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}

// MayHaveScaledObject asks the server whether KEDA is meant to scale an object. It reports true if it cannot tell.
func (d *Discovery) MayHaveScaledObject(ctx context.Context, ref object.Ref) bool {
	resource, err := d.AnyVersion(scaledObjects)
	if err != nil {
		return !meta.IsNoMatchError(err)
	}
	var list struct {
		Items []autoscaler `json:"items"`
	}
	text, err := d.client.Read(ctx, object.Ref{Resource: resource, Namespace: ref.Namespace})
	if err != nil || json.Unmarshal(text, &list) != nil {
		return true
	}
	return slices.ContainsFunc(list.Items, func(a autoscaler) bool {
		return a.Spec.Target.Name == ref.Name && cmp.Or(a.Spec.Target.Kind, "Deployment") == ref.Kind
	})
}
