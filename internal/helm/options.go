package helm

import (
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

// Options are the settings of one action, as a resource's annotations give them. The
// exported ones bear on the work that is done outside Helm.
type Options struct {
	Render                   render.Options
	Force, NoHooks, SkipCRDs bool
	// TakeOwnership is Helm's name for adopting objects.
	TakeOwnership bool
	// Propagation is how an uninstall deletes. Empty means in the background.
	Propagation metav1.DeletionPropagation

	timeout   time.Duration
	install   *action.Install
	upgrade   *action.Upgrade
	uninstall *action.Uninstall
	// configuration is that of the action, to be filled in when it runs.
	configuration *action.Configuration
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

// ForInstall returns the options of a resource's install.
func (e *Extensions) ForInstall(resource *unstructured.Unstructured) (Options, error) {
	configuration := &action.Configuration{}
	install := action.NewInstall(configuration)
	err := setOptions(resource, slices.Concat(annotation.DefaultInstallAnnotations, e.InstallAnnotations), annotation.Install.InstallOption, install)
	// Nothing is removed after a failed install, since its objects may be running.
	install.Wait = install.Wait || install.Atomic
	install.Atomic = false
	install.CreateNamespace = false
	return Options{
		Render:        render.Options{SkipSchema: install.SkipSchemaValidation, SubchartNotes: install.SubNotes, EnableDNS: install.EnableDNS},
		Force:         install.Force,
		NoHooks:       install.DisableHooks,
		SkipCRDs:      install.SkipCRDs,
		TakeOwnership: install.TakeOwnership,
		timeout:       e.Timeout,
		install:       install,
		configuration: configuration,
	}, err
}

// ForUpgrade returns the options of a resource's upgrade.
func (e *Extensions) ForUpgrade(resource *unstructured.Unstructured) (Options, error) {
	configuration := &action.Configuration{}
	upgrade := action.NewUpgrade(configuration)
	err := setOptions(resource, slices.Concat(annotation.DefaultUpgradeAnnotations, e.UpgradeAnnotations), annotation.Upgrade.UpgradeOption, upgrade)
	// A failed upgrade is always rolled back, by a step that knows what is the release's own.
	upgrade.Wait = upgrade.Wait || upgrade.Atomic
	upgrade.Atomic = false
	upgrade.CleanupOnFail = false
	return Options{
		Render:        render.Options{SkipSchema: upgrade.SkipSchemaValidation, SubchartNotes: upgrade.SubNotes, EnableDNS: upgrade.EnableDNS},
		Force:         upgrade.Force,
		NoHooks:       upgrade.DisableHooks,
		SkipCRDs:      upgrade.SkipCRDs,
		TakeOwnership: upgrade.TakeOwnership,
		timeout:       e.Timeout,
		upgrade:       upgrade,
		configuration: configuration,
	}, err
}

// ForRollback returns the options of a resource's rollback.
func (e *Extensions) ForRollback(resource *unstructured.Unstructured) Options {
	return Options{Force: Flag(resource, "rollback-force"), timeout: e.Timeout, configuration: &action.Configuration{}}
}

var propagations = map[string]metav1.DeletionPropagation{"orphan": metav1.DeletePropagationOrphan, "foreground": metav1.DeletePropagationForeground}

// ForUninstall returns the options of a resource's uninstall.
func (e *Extensions) ForUninstall(resource *unstructured.Unstructured) (Options, error) {
	configuration := &action.Configuration{}
	uninstall := action.NewUninstall(configuration)
	err := setOptions(resource, slices.Concat(annotation.DefaultUninstallAnnotations, e.UninstallAnnotations), annotation.Uninstall.UninstallOption, uninstall)
	return Options{
		NoHooks:       uninstall.DisableHooks,
		Propagation:   propagations[uninstall.DeletionPropagation],
		timeout:       e.Timeout,
		uninstall:     uninstall,
		configuration: configuration,
	}, err
}

// Flag reads one of the stock operator's Boolean annotations.
func Flag(resource *unstructured.Unstructured, name string) bool {
	set, _ := strconv.ParseBool(resource.GetAnnotations()[StockPrefix+name])
	return set
}
