package operatorinfo

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/hashkey"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/recipestore"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// named returns the description that a resource's status names.
func named(ctx context.Context, client *kube.Client, address status.Operator) (Info, error) {
	stored, err := read(ctx, client, address)
	if err != nil {
		return Info{}, fmt.Errorf("reading what the operator runs with: %w", err)
	}
	if stored == nil {
		return Info{}, fmt.Errorf("the operator has not described itself in %s; its role has to let it create and update ConfigMaps there", refOf(address))
	}
	return infoIn(stored)
}

func infoIn(stored *corev1.ConfigMap) (Info, error) {
	info := Info{Namespace: stored.Namespace, Watches: stored.Data[watchesKey]}
	if err := jsonvalue.DecodeInto([]byte(stored.Data[settingsKey]), &info); err != nil {
		return info, fmt.Errorf("the ConfigMap %s/%s is damaged: %w", stored.Namespace, stored.Name, err)
	}
	return info, nil
}

// list returns the operators in a namespace, or in all if that is empty, the newest first. An operator that has been removed may be among them.
func list(ctx context.Context, client *kube.Client, namespace string) ([]Info, error) {
	var stored corev1.ConfigMapList
	text, err := client.List(ctx, refOf(status.Operator{Namespace: namespace}), label)
	if err == nil {
		err = jsonvalue.DecodeInto(text, &stored)
	}
	slices.SortStableFunc(stored.Items, func(a, b corev1.ConfigMap) int {
		return cmp.Compare(b.Annotations[changedAnnotation], a.Annotations[changedAnnotation])
	})
	var infos []Info
	for i := range stored.Items {
		if info, err := infoIn(&stored.Items[i]); err == nil && !slices.ContainsFunc(infos, info.Is) {
			infos = append(infos, info)
		}
	}
	return infos, err
}

// Is reports whether two descriptions are of one operator.
func (i Info) Is(other Info) bool {
	return reflect.DeepEqual(i, other)
}

func (i Info) read() ([]config.Watch, yamlfile.Problems) {
	return config.Read(config.Input{Path: watchesKey, Content: []byte(i.Watches), WithoutRecipes: true})
}

// Kinds returns the operator's watches, with no recipes.
func (i Info) Kinds() []config.Watch {
	// [Info.Load] says what is wrong.
	watches, _ := i.read()
	return watches
}

// Has reports whether the operator watches a kind, in any version.
func (i Info) Has(kind schema.GroupKind) bool {
	return slices.ContainsFunc(i.Kinds(), func(watch config.Watch) bool { return watch.GVK.GroupKind() == kind })
}

// Load returns the operator's watches and its latest recipes. It has to read Secrets in the operator's namespace.
func (i Info) Load(ctx context.Context, client *kube.Client) ([]config.Watch, recipe.Book, error) {
	watches, problems := i.read()
	if problems.Worst() == yamlfile.Fatal {
		return nil, nil, fmt.Errorf("the operator's watches cannot be read; is this skeg older than the operator? %w", problems)
	}
	keys, err := hashkey.Store{Client: client, Namespace: i.Namespace}.Read(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("the operator's charts are kept in Secrets: %w", err)
	}
	book := recipe.Book{}
	for at := range watches {
		watch := &watches[at]
		kept := recipestore.New(recipestore.Secrets{Client: client, Namespace: i.Namespace, Kind: watch.GVK.GroupKind(), Key: keys.Fleet})
		if err := kept.Load(ctx); err != nil {
			return nil, nil, err
		}
		if book[watch.GVK], err = i.shipped(ctx, kept, watch); err != nil {
			return nil, nil, err
		}
	}
	return watches, book, nil
}

// shipped returns a watch's latest recipe with its older ones, and completes the watch with them.
func (i Info) shipped(ctx context.Context, kept *recipestore.Store, watch *config.Watch) (*recipe.Recipe, error) {
	notKept := fmt.Errorf("the operator has not kept its charts for %s in the namespace %s; see its log", watch.GVK.Kind, i.Namespace)
	var recipes []*recipe.Recipe
	for _, id := range i.Recipes[nameOf(watch.GVK)] {
		r, err := kept.Get(ctx, id)
		if r == nil {
			return nil, cmp.Or(err, notKept)
		}
		recipes = append(recipes, r)
	}
	if len(recipes) == 0 {
		return nil, notKept
	}
	latest := recipes[0]
	latest.Older = recipes[1:]
	latest.Complete(watch)
	return latest, nil
}
