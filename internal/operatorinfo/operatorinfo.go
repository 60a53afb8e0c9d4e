// Package operatorinfo is how an operator describes itself in its namespace, for commands that have nothing but the cluster.
//
// There is one ConfigMap for each watched kind, all with the same content. A resource's status names that of its kind.
// What may hold secret values is not in it, but in the kept recipes.
package operatorinfo

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/status"
)

const (
	label = "skeg.dev/operator"
	// changedAnnotation is when the content last changed, by which the newest description is told.
	changedAnnotation = "skeg.dev/changed"
	watchesKey        = "watches.yaml"
	settingsKey       = "operator.json"
)

// Info is what an operator runs with.
type Info struct {
	// Namespace is the operator's own.
	Namespace string `json:"-"`
	// Watches is its watches file, less the keys that belong to recipes.
	Watches string `json:"-"`
	// Recipes holds the IDs of each kind's shipped recipes, the latest first, by its group, version and name.
	Recipes map[string][]string `json:"recipes"`
	// PolicyConfigMap and MaxDriftMode are the flags of those names.
	PolicyConfigMap string `json:"policyConfigMap,omitempty"`
	MaxDriftMode    string `json:"maxDriftMode"`
	// Strategies are the names of those that the operator has.
	Strategies []string `json:"strategies"`
	// HasCode is set for a hybrid operator whose Go code has a say in values or objects.
	HasCode bool `json:"hasCode,omitzero"`
}

// Of describes the operator that an engine is part of.
func Of(e *engine.Engine, watches []config.Watch, book recipe.Book) Info {
	options := &e.Options
	info := Info{
		Namespace:       e.Namespace(),
		Recipes:         map[string][]string{},
		PolicyConfigMap: options.PolicyConfigMap,
		MaxDriftMode:    options.MaxMode.String(),
		HasCode:         options.Translator != nil,
	}
	for _, program := range e.Strategies.Host.List() {
		info.Strategies = append(info.Strategies, program.Name)
	}
	for _, watch := range watches {
		hybrid := options.Kinds[watch.GVK]
		info.Watches += watch.WithoutRecipe
		info.Recipes[nameOf(watch.GVK)] = strings.Fields(book[watch.GVK].ShippedID())
		info.HasCode = info.HasCode || hybrid.Translator != nil || hybrid.PostRenderer != nil
	}
	return info
}

func nameOf(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}

// Address returns where an engine's operator describes itself for a watch.
func Address(e *engine.Engine, watch *config.Watch) status.Operator {
	return status.Operator{Namespace: e.Namespace(), ConfigMap: "skeg-operator-" + e.OperatorID(watch)}
}

func refOf(address status.Operator) object.Ref {
	return object.Ref{Resource: object.ConfigMaps, Namespace: address.Namespace, Name: address.ConfigMap}
}

// Publish stores the description. It writes nothing if that is there already.
func (i Info) Publish(ctx context.Context, client *kube.Client, address status.Operator) error {
	settings, err := json.Marshal(i)
	if err != nil {
		return err
	}
	wanted := &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: object.ConfigMaps.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Name:        address.ConfigMap,
			Labels:      map[string]string{label: "true"},
			Annotations: map[string]string{changedAnnotation: time.Now().UTC().Format(time.RFC3339)},
		},
		Data: map[string]string{watchesKey: i.Watches, settingsKey: string(settings)},
	}
	stored, err := read(ctx, client, address)
	switch {
	case err != nil:
	case stored == nil:
		_, err = client.Create(ctx, refOf(address), wanted, kube.Store)
	case !maps.Equal(stored.Data, wanted.Data):
		_, err = client.Update(ctx, refOf(address), wanted, kube.Store)
	}
	return err
}

// read returns nil if there is no such ConfigMap.
func read(ctx context.Context, client *kube.Client, address status.Operator) (*corev1.ConfigMap, error) {
	text, err := client.Read(ctx, refOf(address))
	if text == nil {
		return nil, err
	}
	var stored corev1.ConfigMap
	return &stored, jsonvalue.DecodeInto(text, &stored)
}
