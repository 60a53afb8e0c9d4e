package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"helm.sh/helm/v3/pkg/action"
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
	PreHooks  []hook.PreHook
	PostHooks []hook.PostHook

	// These add to the defaults of their package.
	InstallAnnotations   []annotation.Install
	UpgradeAnnotations   []annotation.Upgrade
	UninstallAnnotations []annotation.Uninstall
}

// AnnotationNames returns the names of a hybrid operator's own annotations.
func (e *Extensions) AnnotationNames() []string {
	return slices.Concat(namesOf(e.InstallAnnotations), namesOf(e.UpgradeAnnotations), namesOf(e.UninstallAnnotations))
}

func namesOf[A interface{ Name() string }](annotations []A) []string {
	var names []string
	for _, known := range annotations {
		names = append(names, known.Name())
	}
	return names
}

// Before runs the hybrid operator's hooks that come before an install or an upgrade.
func (e *Extensions) Before(log logr.Logger, resource *unstructured.Unstructured, values map[string]any) error {
	for _, before := range e.PreHooks {
		if err := before.Exec(resource.DeepCopy(), jsonvalue.Clone(values), log); err != nil {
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
		if err := after.Exec(resource.DeepCopy(), *record.stored, log); err != nil {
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

// setOptions applies the options that a resource's annotations ask for.
func setOptions[A interface{ Name() string }, Action any, O ~func(Action) error](resource *unstructured.Unstructured, known []A, option func(A, string) O, to Action) error {
	annotations := resource.GetAnnotations()
	for _, candidate := range known {
		if value, ok := annotations[candidate.Name()]; ok {
			if err := option(candidate, value)(to); err != nil {
				return fmt.Errorf("the annotation %s: %w", candidate.Name(), err)
			}
		}
	}
	return nil
}

// ForInstall returns the options of a resource's install. An annotation sets them on Helm's action, which is never run.
func (e *Extensions) ForInstall(resource *unstructured.Unstructured) (Options, error) {
	install := action.NewInstall(&action.Configuration{})
	err := setOptions(resource, slices.Concat(annotation.DefaultInstallAnnotations, e.InstallAnnotations), annotation.Install.InstallOption, install)
	return Options{
		Render:        render.Options{SkipSchema: install.SkipSchemaValidation, SubchartNotes: install.SubNotes, EnableDNS: install.EnableDNS},
		Force:         install.Force,
		NoHooks:       install.DisableHooks,
		SkipCRDs:      install.SkipCRDs,
		Wait:          install.Wait || install.Atomic,
		TakeOwnership: install.TakeOwnership,
		Description:   cmp.Or(install.Description, "Install complete"),
		Labels:        install.Labels,
	}, err
}

// ForUpgrade returns the options of a resource's upgrade. An annotation sets them on Helm's action, which is never run.
func (e *Extensions) ForUpgrade(resource *unstructured.Unstructured) (Options, error) {
	upgrade := action.NewUpgrade(&action.Configuration{})
	err := setOptions(resource, slices.Concat(annotation.DefaultUpgradeAnnotations, e.UpgradeAnnotations), annotation.Upgrade.UpgradeOption, upgrade)
	return Options{
		Render:        render.Options{SkipSchema: upgrade.SkipSchemaValidation, SubchartNotes: upgrade.SubNotes, EnableDNS: upgrade.EnableDNS},
		Force:         upgrade.Force,
		NoHooks:       upgrade.DisableHooks,
		SkipCRDs:      upgrade.SkipCRDs,
		Wait:          upgrade.Wait || upgrade.Atomic,
		TakeOwnership: upgrade.TakeOwnership,
		Description:   cmp.Or(upgrade.Description, "Upgrade complete"),
		Labels:        upgrade.Labels,
	}, err
}

// ForRollback returns the options of a resource's rollback.
func (e *Extensions) ForRollback(resource *unstructured.Unstructured) Options {
	return Options{Force: Flag(resource, "rollback-force")}
}

var propagations = map[string]metav1.DeletionPropagation{"orphan": metav1.DeletePropagationOrphan, "foreground": metav1.DeletePropagationForeground}

// ForUninstall returns the options of a resource's uninstall.
func (e *Extensions) ForUninstall(resource *unstructured.Unstructured) (Options, error) {
	uninstall := action.NewUninstall(&action.Configuration{})
	err := setOptions(resource, slices.Concat(annotation.DefaultUninstallAnnotations, e.UninstallAnnotations), annotation.Uninstall.UninstallOption, uninstall)
	return Options{
		NoHooks:     uninstall.DisableHooks,
		Propagation: propagations[uninstall.DeletionPropagation],
		Wait:        uninstall.Wait,
	}, err
}

// Flag reads one of the stock operator's Boolean annotations.
func Flag(resource *unstructured.Unstructured, name string) bool {
	set, _ := strconv.ParseBool(resource.GetAnnotations()[StockPrefix+name])
	return set
}
