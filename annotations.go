package skeg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"helm.sh/helm/v3/pkg/action"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/render"
)

// annotations adapts those of helm-operator-plugins to [helm.Annotations]. It is here so that only a hybrid operator links Helm's actions.
type annotations struct {
	install   []annotation.Install
	upgrade   []annotation.Upgrade
	uninstall []annotation.Uninstall
}

// AnnotationNames returns those of the hybrid operator's own annotations.
func (a annotations) AnnotationNames() []string {
	return slices.Concat(namesOf(a.install), namesOf(a.upgrade), namesOf(a.uninstall))
}

func namesOf[A interface{ Name() string }](annotations []A) []string {
	var names []string
	for _, known := range annotations {
		names = append(names, known.Name())
	}
	return names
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
func (a annotations) ForInstall(resource *unstructured.Unstructured) (helm.Options, error) {
	install := action.NewInstall(&action.Configuration{})
	err := setOptions(resource, slices.Concat(annotation.DefaultInstallAnnotations, a.install), annotation.Install.InstallOption, install)
	return helm.Options{
		Render:        render.Options{SkipSchema: install.SkipSchemaValidation, SubchartNotes: install.SubNotes, EnableDNS: install.EnableDNS},
		Force:         install.Force,
		NoHooks:       install.DisableHooks,
		SkipCRDs:      install.SkipCRDs,
		Wait:          install.Wait || install.Atomic,
		TakeOwnership: install.TakeOwnership,
		Description:   cmp.Or(install.Description, helm.InstallDescription),
		Labels:        install.Labels,
	}, err
}

// ForUpgrade returns the options of a resource's upgrade. An annotation sets them on Helm's action, which is never run.
func (a annotations) ForUpgrade(resource *unstructured.Unstructured) (helm.Options, error) {
	upgrade := action.NewUpgrade(&action.Configuration{})
	err := setOptions(resource, slices.Concat(annotation.DefaultUpgradeAnnotations, a.upgrade), annotation.Upgrade.UpgradeOption, upgrade)
	return helm.Options{
		Render:        render.Options{SkipSchema: upgrade.SkipSchemaValidation, SubchartNotes: upgrade.SubNotes, EnableDNS: upgrade.EnableDNS},
		Force:         upgrade.Force,
		NoHooks:       upgrade.DisableHooks,
		SkipCRDs:      upgrade.SkipCRDs,
		Wait:          upgrade.Wait || upgrade.Atomic,
		TakeOwnership: upgrade.TakeOwnership,
		Description:   cmp.Or(upgrade.Description, helm.UpgradeDescription),
		Labels:        upgrade.Labels,
	}, err
}

var propagations = map[string]metav1.DeletionPropagation{"orphan": metav1.DeletePropagationOrphan, "foreground": metav1.DeletePropagationForeground}

// ForUninstall returns the options of a resource's uninstall.
func (a annotations) ForUninstall(resource *unstructured.Unstructured) (helm.Options, error) {
	uninstall := action.NewUninstall(&action.Configuration{})
	err := setOptions(resource, slices.Concat(annotation.DefaultUninstallAnnotations, a.uninstall), annotation.Uninstall.UninstallOption, uninstall)
	return helm.Options{
		NoHooks:     uninstall.DisableHooks,
		Propagation: propagations[uninstall.DeletionPropagation],
		Wait:        uninstall.Wait,
	}, err
}
