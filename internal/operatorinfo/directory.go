package operatorinfo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/status"
)

// Directory finds the operators of resources, and reads each description once. One goroutine owns it.
type Directory struct {
	Client *kube.Client
	// Namespace is the only one in which to look for an operator that no status names. Empty stands for all.
	Namespace string

	named map[status.Operator]Info
	// listed is nil until it is needed.
	listed []Info
}

// All returns the operators in the directory's namespace, the newest first. If there is none, that is an error.
func (d *Directory) All(ctx context.Context) ([]Info, error) {
	if d.listed != nil {
		return d.listed, nil
	}
	listed, err := list(ctx, d.Client, d.Namespace)
	switch {
	case apierrors.IsForbidden(err) && d.Namespace == "":
		return nil, errors.New("you may not look for operators in all namespaces; give --operator-namespace, or name a resource that you may read")
	case err != nil:
		return nil, fmt.Errorf("looking for a running operator: %w", err)
	case len(listed) == 0:
		return nil, fmt.Errorf("no Skeg operator of version 0.3 or later has described itself in %s", d.scope())
	}
	d.listed = listed
	return listed, nil
}

func (d *Directory) scope() string {
	if d.Namespace == "" {
		return "this cluster"
	}
	return "the namespace " + d.Namespace
}

// Of returns the operator that a resource's status names or, if it names none, that of its kind.
func (d *Directory) Of(ctx context.Context, resource *unstructured.Unstructured) (Info, error) {
	address := status.Of(resource).Operator
	if address == nil {
		return d.ofKind(ctx, resource.GroupVersionKind().GroupKind())
	}
	if info, isKnown := d.named[*address]; isKnown {
		return info, nil
	}
	info, err := named(ctx, d.Client, *address)
	if err != nil {
		return info, err
	}
	if d.named == nil {
		d.named = map[status.Operator]Info{}
	}
	d.named[*address] = info
	return info, nil
}

func (d *Directory) ofKind(ctx context.Context, kind schema.GroupKind) (Info, error) {
	all, err := d.All(ctx)
	if err != nil {
		return Info{}, err
	}
	watching := slices.DeleteFunc(slices.Clone(all), func(info Info) bool { return !info.Has(kind) })
	switch namespaces := Namespaces(watching); len(namespaces) {
	case 0:
		return Info{}, fmt.Errorf("no Skeg operator in %s watches %s", d.scope(), kind)
	case 1:
		return watching[0], nil
	default:
		return Info{}, fmt.Errorf("operators in %s watch %s; choose one with --operator-namespace", strings.Join(namespaces, " and "), kind)
	}
}

// Namespaces returns those of some operators, sorted.
func Namespaces(operators []Info) []string {
	var namespaces []string
	for _, info := range operators {
		namespaces = append(namespaces, info.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
