package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/openapi"
)

type schemaCache struct {
	mu        sync.Mutex
	documents map[schema.GroupVersion]*schemaDocument
	// epochs counts, by API group, the changes to CRDs and APIServices.
	epochs map[string]int
}

// schemaDocument is what remains of one group version's OpenAPI document.
type schemaDocument struct {
	mu    sync.Mutex
	kinds map[string]openapi.Schema
	read  time.Time
}

func (s *schemaCache) document(version schema.GroupVersion) *schemaDocument {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.documents[version] == nil {
		s.documents[version] = &schemaDocument{}
	}
	return s.documents[version]
}

func (s *schemaCache) forget(groups []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.documents, func(version schema.GroupVersion, _ *schemaDocument) bool {
		return slices.Contains(groups, version.Group)
	})
	for _, group := range groups {
		s.epochs[group]++
	}
}

// Epoch returns a number that changes whenever a CRD or an APIService of an API group does. It makes no request.
func (d *Discovery) Epoch(group string) int {
	d.schemas.mu.Lock()
	defer d.schemas.mu.Unlock()
	return d.schemas.epochs[group]
}

// Schema returns a kind's schema.
func (d *Discovery) Schema(ctx context.Context, kind schema.GroupVersionKind) (openapi.Schema, error) {
	document := d.schemas.document(kind.GroupVersion())
	document.mu.Lock()
	defer document.mu.Unlock()
	maxAge := recheckAfter
	if _, published := document.kinds[kind.Kind]; !published {
		maxAge = publishLag
	}
	if time.Since(document.read) > maxAge {
		kinds, err := d.readSchemas(ctx, kind.GroupVersion())
		if err != nil {
			return openapi.Schema{}, fmt.Errorf("reading the OpenAPI schema of %s: %w", kind.GroupVersion(), err)
		}
		document.kinds, document.read = kinds, time.Now()
	}
	return document.kinds[kind.Kind], nil
}

func (d *Discovery) readSchemas(ctx context.Context, version schema.GroupVersion) (map[string]openapi.Schema, error) {
	text, err := d.client.send(ctx, d.client.rest.Get().AbsPath("/openapi/v3", object.GroupVersionPath(version)))
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return openapi.Parse(text, version)
}
