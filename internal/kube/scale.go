package kube

import (
	"context"
	"net/http"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

// scaleField is what a CRD said in one [Discovery.Epoch] of its group.
type scaleField struct {
	epoch int
	path  pointer.Pattern
}

// ScaleField returns the field that the `scale` subresource of a custom kind writes. It returns nil
// for any other kind, and if the operator may not list CRDs.
func (d *Discovery) ScaleField(ctx context.Context, resource object.Resource) (pointer.Pattern, error) {
	apis, err := d.get(recheckAfter)
	if err != nil || !object.IsCustom(resource.GroupKind()) || !apis.scalable[resource.GroupVersion().WithResource(resource.Plural)] {
		return nil, err
	}
	epoch := d.Epoch(resource.Group)
	if known, ok := d.scaleFields.Load(resource); ok {
		if field, ok := known.(scaleField); ok && field.epoch == epoch {
			return field.path, nil
		}
	}
	path, err := d.readScaleField(ctx, resource)
	if err == nil {
		d.scaleFields.Store(resource, scaleField{epoch, path})
	}
	return path, err
}

// readScaleField lists, since the operator's role has that verb for its watch of CRDs.
func (d *Discovery) readScaleField(ctx context.Context, resource object.Resource) (pointer.Pattern, error) {
	byName := fields.OneTermEqualSelector("metadata.name", resource.Plural+"."+resource.Group).String()
	text, err := d.client.send(ctx, d.client.request(http.MethodGet, object.Ref{Resource: object.CRDs}).Param("fieldSelector", byName))
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			Spec struct {
				Versions []struct {
					Name         string                                     `json:"name"`
					Subresources apiextensionsv1.CustomResourceSubresources `json:"subresources"`
				} `json:"versions"`
			} `json:"spec"`
		} `json:"items"`
	}
	err = jsonvalue.DecodeInto(text, &list)
	for _, crd := range list.Items {
		for _, version := range crd.Spec.Versions {
			if scale := version.Subresources.Scale; scale != nil && version.Name == resource.Version {
				return pointer.Parse(strings.ReplaceAll(scale.SpecReplicasPath, ".", "/"))
			}
		}
	}
	return nil, err
}
