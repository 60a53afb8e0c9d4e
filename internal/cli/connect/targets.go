package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"

	"github.com/skeg-operator/skeg/internal/object"
)

// Target is a kind, and one name or none.
type Target struct{ Kind, Name string }

// ByName reports whether the targets name objects, and not just kinds.
func ByName(targets []Target) bool {
	return len(targets) > 0 && targets[0].Name != ""
}

// ParseTargets reads kubectl's forms: KIND/NAME..., or KIND[,KIND] [NAME...].
func ParseTargets(args []string) ([]Target, error) {
	var targets []Target
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		for _, arg := range args {
			kind, name, _ := strings.Cut(arg, "/")
			if kind == "" || name == "" || strings.Contains(name, "/") {
				return nil, fmt.Errorf("%q is not of the form KIND/NAME", arg)
			}
			targets = append(targets, Target{kind, name})
		}
	} else if len(args) > 0 {
		if slices.Contains(args, "") {
			return nil, errors.New("an argument is empty")
		}
		for kind := range strings.SplitSeq(args[0], ",") {
			if len(args) == 1 {
				targets = append(targets, Target{Kind: kind})
			}
			for _, name := range args[1:] {
				targets = append(targets, Target{kind, name})
			}
		}
	}
	return targets, nil
}

// Kinds finds the kinds that a cluster serves by any name that kubectl takes.
type Kinds struct{ mapper meta.RESTMapper }

// Kinds makes no request until one is looked for.
func (c *Flags) Kinds() (Kinds, error) {
	access, _, err := c.Config()
	if err != nil {
		return Kinds{}, err
	}
	apis, err := discovery.NewDiscoveryClientForConfig(access)
	if err != nil {
		return Kinds{}, err
	}
	cached := memory.NewMemCacheClient(apis)
	return Kinds{restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)}, nil
}

// Find returns the kind that has a name, such as deploy, Shop or shops.v1.example.com.
func (k Kinds) Find(typed string) (object.Resource, error) {
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(typed))
	kind, err := k.mapper.KindFor(unversioned.WithVersion(""))
	if err != nil && versioned != nil {
		kind, err = k.mapper.KindFor(*versioned)
	}
	if meta.IsNoMatchError(err) {
		return object.Resource{}, fmt.Errorf("the cluster has no kind %q; is this the right context?", typed)
	}
	if err != nil {
		return object.Resource{}, err
	}
	return k.Of(kind)
}

// Of returns how a kind is served.
func (k Kinds) Of(kind schema.GroupVersionKind) (object.Resource, error) {
	mapping, err := k.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return object.Resource{}, err
	}
	return object.Resource{GroupVersionKind: kind, Plural: mapping.Resource.Resource, Namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace}, nil
}

// Ref returns the address of a target. The namespace counts only if its kind has one.
func (k Kinds) Ref(target Target, namespace string) (object.Ref, error) {
	kind, err := k.Find(target.Kind)
	if !kind.Namespaced {
		namespace = ""
	}
	return object.Ref{Resource: kind, Namespace: namespace, Name: target.Name}, err
}
