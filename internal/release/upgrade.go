package release

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	helmaction "helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/release/charts"
)

const rollbackForceAnnotation = "helm.sdk.operatorframework.io/rollback-force"

// Flag reads a Boolean annotation of a custom resource.
func Flag(resource *unstructured.Unstructured, name string) bool {
	set, _ := strconv.ParseBool(resource.GetAnnotations()[name])
	return set
}

// upgrade makes a new revision and, if that fails after it was stored, rolls it back.
func (a *action) upgrade() error {
	a.step, a.basis.Revision, a.basis.Install = Upgrade, a.before.deployed.number+1, false
	if err := a.keeper.Restore(a.ctx); err != nil {
		return err
	}
	resumed := a.resumed()
	edit := func(manifest string) (string, error) { return cmp.Or(resumed, manifest), nil }
	if !a.before.deployed.settled && len(a.before.unfinished) == 0 {
		// The record of the revision that is running has been lost, and only an older one is left.
		edit = a.keepGenerated
	}
	options := append(annotationOptions(a.resource, a.options.UpgradeAnnotations, annotation.Upgrade.UpgradeOption),
		func(upgrade *helmaction.Upgrade) error {
			// Without ResetValues, Helm takes an empty spec to mean the previous values.
			upgrade.PostRenderer, upgrade.Timeout, upgrade.ResetValues = postRenderer{a, edit}, a.options.Timeout, true
			return nil
		})
	err := a.deploy(func() (*helmrelease.Release, error) {
		return a.helm.Upgrade(a.name, a.namespace, charts.Copy(a.watch.Chart), a.values, options...)
	})
	if err == nil || a.ctx.Err() != nil || len(a.records.created) == 0 {
		return err
	}
	if failure := a.rollback(); failure != nil {
		return errors.Join(err, fmt.Errorf("rolling back failed too: %w", failure))
	}
	return err
}

// rollback returns to the revision that was deployed, as a new one with its inputs.
func (a *action) rollback() error {
	deployed := a.before.deployed
	a.records.annotation = deployed.inputs.String
	rollback := helmaction.NewRollback(a.config)
	rollback.Version, rollback.Timeout, rollback.Force = deployed.number, a.options.Timeout, Flag(a.resource, rollbackForceAnnotation)
	err := rollback.Run(a.name)
	a.observer.Finished(Rollback, deployed.number, err)
	return err
}
