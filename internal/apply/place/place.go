// Package place prepares a release's rendered objects for the cluster.
package place

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// Placer gives a release's rendered objects their addresses and their marks. It writes nothing.
type Placer struct {
	Discovery *kube.Discovery
	Owner     object.Owner
	// Chart is the chart's name.
	Chart string
	// Confine is the watch's setting of that name.
	Confine bool
}

// Place prepares a fresh render's objects. It refuses one that the release cannot have.
func (p Placer) Place(rendered []*unstructured.Unstructured, data release.Data) ([]inventory.Object, error) {
	objects := make([]inventory.Object, len(rendered))
	for i, one := range rendered {
		if one.GetName() == "" {
			return nil, &refusal.InvalidError{Err: fmt.Errorf("a %s has no name; only a hook can go by generateName", one.GetKind())}
		}
		resource, err := p.Discovery.Resource(one.GroupVersionKind())
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("%s %s: %w", one.GetKind(), one.GetName(), err)
		}
		objects[i] = p.PlaceAs(one, resource, data, object.ByReference)
		p.Owner.MarkForHelm(objects[i].Body)
		if err := p.confined(objects[i].Ref); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// PlaceStored is [Placer.Place] for a stored manifest, which must stay usable after a version or a
// kind has gone. What the release cannot have is left out, in case the record is forged.
func (p Placer) PlaceStored(rendered []*unstructured.Unstructured, data release.Data) ([]inventory.Object, error) {
	var objects []inventory.Object
	for _, one := range rendered {
		resource, err := p.Discovery.AnyVersion(one.GroupVersionKind())
		if err != nil && !meta.IsNoMatchError(err) && !errors.Is(err, kube.ErrUnreachable) {
			return nil, err
		}
		placed := p.PlaceAs(one, resource, data, object.ByReference)
		p.Owner.MarkForHelm(placed.Body)
		if one.GetName() != "" && p.confined(placed.Ref) == nil {
			objects = append(objects, placed)
		}
	}
	return objects, nil
}

// PlaceHook prepares the objects of a hook.
func (p Placer) PlaceHook(rendered []*unstructured.Unstructured, data release.Data, link object.OwnerLink) ([]inventory.Object, error) {
	objects := make([]inventory.Object, len(rendered))
	for i, one := range rendered {
		resource, err := p.Discovery.Resource(one.GroupVersionKind())
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("%s %s: %w", one.GetKind(), one.GetName(), err)
		}
		objects[i] = p.PlaceAs(one, resource, data, link)
		if err := p.confined(objects[i].Ref); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// PlaceAs prepares one object of a known resource, and refuses none.
func (p Placer) PlaceAs(rendered *unstructured.Unstructured, resource object.Resource, data release.Data, link object.OwnerLink) inventory.Object {
	return inventory.Placement{Owner: p.Owner, Chart: p.Chart, Data: data, Link: link}.Place(rendered, resource)
}

func (p Placer) confined(ref object.Ref) error {
	if p.Confine && ref.Namespace != p.Owner.Release.Namespace {
		return &refusal.InvalidError{Err: fmt.Errorf("%s is %w", ref, object.ErrConfined)}
	}
	return nil
}
