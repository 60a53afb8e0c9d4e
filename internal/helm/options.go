package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/render"
)

// StockPrefix begins the annotations with which a resource sets Helm's options.
const StockPrefix = "helm.sdk.operatorframework.io/"

// Extensions are what all releases share of Helm's settings, with what a hybrid operator adds.
type Extensions struct {
	// Timeout bounds each hook.
	Timeout   time.Duration
	PreHooks  []func(resource *unstructured.Unstructured, values map[string]any, log logr.Logger) error
	PostHooks []func(resource *unstructured.Unstructured, deployed helmrelease.Release, log logr.Logger) error
	Annotations
}

// Annotations reads the options of each action from a resource's annotations.
type Annotations interface {
	// AnnotationNames returns those that do not begin with [StockPrefix].
	AnnotationNames() []string
	ForInstall(resource *unstructured.Unstructured) (Options, error)
	ForUpgrade(resource *unstructured.Unstructured) (Options, error)
	ForUninstall(resource *unstructured.Unstructured) (Options, error)
}

// Before runs the hybrid operator's hooks that come before an install or an upgrade.
func (e *Extensions) Before(log logr.Logger, resource *unstructured.Unstructured, values map[string]any) error {
	for _, before := range e.PreHooks {
		if err := before(resource.DeepCopy(), jsonvalue.Clone(values), log); err != nil {
			return fmt.Errorf("a hook before the release: %w", err)
		}
	}
	return nil
}

// After runs those that come after a successful one: all, or only those with some indexes. It returns their errors by their indexes.
func (e *Extensions) After(log logr.Logger, resource *unstructured.Unstructured, record *Record, only []int) map[int]error {
	failures := map[int]error{}
	for i, after := range e.PostHooks {
		if len(only) > 0 && !slices.Contains(only, i) {
			continue
		}
		if err := after(resource.DeepCopy(), *record.stored, log); err != nil {
			failures[i] = err
		}
	}
	return failures
}

// Options are the settings of one action, as a resource's annotations give them.
type Options struct {
	Render                   render.Options
	Force, NoHooks, SkipCRDs bool
	// Wait has the action wait for its objects, before the hooks that follow them.
	Wait bool
	// TakeOwnership is Helm's name for adopting objects.
	TakeOwnership bool
	// Propagation is how an uninstall deletes. Empty means in the background.
	Propagation metav1.DeletionPropagation
	// Description and Labels are for the record.
	Description string
	Labels      map[string]string
}

// The descriptions of a revision whose resource gives none.
const (
	InstallDescription = "Install complete"
	UpgradeDescription = "Upgrade complete"
)

// StockAnnotations are those that every operator knows.
type StockAnnotations struct{}

// AnnotationNames implements [Annotations].
func (StockAnnotations) AnnotationNames() []string { return nil }

// ForInstall implements [Annotations].
func (StockAnnotations) ForInstall(resource *unstructured.Unstructured) (Options, error) {
	description := cmp.Or(resource.GetAnnotations()[StockPrefix+"install-description"], InstallDescription)
	return Options{NoHooks: Flag(resource, "install-disable-hooks"), Description: description}, nil
}

// ForUpgrade implements [Annotations].
func (StockAnnotations) ForUpgrade(resource *unstructured.Unstructured) (Options, error) {
	description := cmp.Or(resource.GetAnnotations()[StockPrefix+"upgrade-description"], UpgradeDescription)
	return Options{NoHooks: Flag(resource, "upgrade-disable-hooks"), Force: Flag(resource, "upgrade-force"), Description: description}, nil
}

// ForUninstall implements [Annotations].
func (StockAnnotations) ForUninstall(resource *unstructured.Unstructured) (Options, error) {
	return Options{NoHooks: Flag(resource, "uninstall-disable-hooks")}, nil
}

// ForRollback returns the options of a resource's rollback.
func (e *Extensions) ForRollback(resource *unstructured.Unstructured) Options {
	return Options{Force: Flag(resource, "rollback-force")}
}

// Flag reads one of the stock operator's Boolean annotations.
func Flag(resource *unstructured.Unstructured, name string) bool {
	set, _ := strconv.ParseBool(resource.GetAnnotations()[StockPrefix+name])
	return set
}
