package admincmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/operatorinfo"
	"github.com/skeg-operator/skeg/internal/status"
)

// item is an entry, with the resource in whose history it is.
type item struct {
	Resource object.Reference `json:"resource"`
	// OperatorNamespace is where that history is stored.
	OperatorNamespace string `json:"operatorNamespace"`
	history.Entry
}

// search finds entries of the history.
type search struct {
	directory *operatorinfo.Directory
	kinds     connect.Kinds
	// namespace is empty for all, and target is the zero value for everything in it.
	namespace string
	target    connect.Target
}

// run returns the entries, oldest first.
func (s *search) run(ctx context.Context, now time.Time) ([]item, error) {
	// The kind's CRD may have gone with its resources, so it is an error only if nothing is found.
	ref, unknownKind := object.Ref{}, error(nil)
	if s.target.Kind != "" {
		ref, unknownKind = s.kinds.Ref(s.target, s.namespace)
	}
	namespaces, err := s.operatorNamespaces(ctx, ref)
	if err != nil {
		return nil, cmp.Or(unknownKind, err)
	}
	items, err := s.read(ctx, namespaces, s.namespace, ref, now)
	if len(items) == 0 && err == nil && s.target.Name != "" && s.namespace != "" {
		// It may be an object outside its resource's namespace.
		items, err = s.read(ctx, namespaces, "", ref, now)
	}
	if len(items) == 0 {
		return items, cmp.Or(err, unknownKind)
	}
	slices.SortStableFunc(items, func(a, b item) int { return a.Time.Compare(b.Time) })
	return items, nil
}

// read returns the matching entries that some operators have of the resources in a namespace, or in all.
func (s *search) read(ctx context.Context, operatorNamespaces []string, namespace string, ref object.Ref, now time.Time) ([]item, error) {
	items := []item{}
	for _, own := range operatorNamespaces {
		logs, err := history.ConfigMaps{Client: s.directory.Client, Namespace: own}.List(ctx, namespace, now)
		if err != nil {
			return nil, fmt.Errorf("reading the history in the operator's namespace: %w", err)
		}
		for _, log := range logs {
			for _, entry := range log.Entries {
				if s.matches(ref, log.Resource) || s.matches(ref, entry.Object) {
					items = append(items, item{log.Resource, own, entry})
				}
			}
		}
	}
	return items, nil
}

// sourcesOf returns the operator namespaces that some entries come from. Anyone may make a ConfigMap that looks like a history in their own.
func sourcesOf(items []item) []string {
	namespaces := map[string]bool{}
	for _, i := range items {
		namespaces[i.OperatorNamespace] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}

// matches reports whether the target names an object. Ref is the target's address, if its kind is served.
func (s *search) matches(ref object.Ref, o object.Reference) bool {
	isKind := s.target.Kind == "" || ref.Served() && ref.GroupKind() == o.Key().GroupKind || !ref.Served() && strings.EqualFold(s.target.Kind, o.Kind)
	isInNamespace := s.namespace == "" || o.Namespace == "" || o.Namespace == s.namespace
	return o.Name != "" && isKind && isInNamespace && (s.target.Name == "" || s.target.Name == o.Name)
}

// operatorNamespaces returns the one that the flag or the target's resource names, or else those of all operators.
func (s *search) operatorNamespaces(ctx context.Context, ref object.Ref) ([]string, error) {
	if s.directory.Namespace != "" {
		return []string{s.directory.Namespace}, nil
	}
	if operator := s.operatorOf(ctx, ref); operator != nil {
		return []string{operator.Namespace}, nil
	}
	operators, err := s.directory.All(ctx)
	return operatorinfo.Namespaces(operators), err
}

// operatorOf returns the operator that an object's status names, or that of its owner. It returns nil if neither can be read.
func (s *search) operatorOf(ctx context.Context, ref object.Ref) *status.Operator {
	live, _ := s.fetch(ctx, ref)
	if live == nil {
		return nil
	}
	owner := metav1.GetControllerOf(live)
	if operator := status.Of(live).Operator; operator != nil || owner == nil {
		return operator
	}
	resource, _ := s.fetchNamed(ctx, object.Reference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: ref.Namespace, Name: owner.Name})
	if resource == nil {
		return nil
	}
	return status.Of(resource).Operator
}

// fetch returns nil if there is no such object.
func (s *search) fetch(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	if !ref.Served() || ref.Name == "" {
		return nil, nil
	}
	return customresource.Fetch(ctx, s.directory.Client, ref, labels.Everything())
}

func (s *search) fetchNamed(ctx context.Context, o object.Reference) (*unstructured.Unstructured, error) {
	kind, err := s.kinds.Of(schema.FromAPIVersionAndKind(o.APIVersion, o.Kind))
	if err != nil {
		return nil, err
	}
	ref := object.Ref{Resource: kind, Name: o.Name}
	if kind.Namespaced {
		ref.Namespace = o.Namespace
	}
	return s.fetch(ctx, ref)
}
