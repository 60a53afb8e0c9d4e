package release

import (
	"fmt"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
)

// undo clears unfinished revisions that the inputs no longer call for. It takes back
// what they may have written, and makes no revision.
func (a *action) undo() (err error) {
	deployed := a.before.deployed
	a.rendered.Store(true)
	defer func() { a.observer.Finished(Rollback, deployed.number, err) }()
	if err := a.kube.recall(a.before.unfinished); err != nil {
		return err
	}
	target, err := a.kube.Build(strings.NewReader(deployed.manifest), false)
	if err != nil {
		return err
	}
	if _, err := a.kube.Update(nil, target, Flag(a.resource, rollbackForceAnnotation)); err != nil {
		return fmt.Errorf("returning to revision %d: %w", deployed.number, err)
	}
	if !deployed.settled {
		stored, err := a.config.Releases.Last(a.name)
		if err != nil {
			return err
		}
		stored.Info.Status = helmrelease.StatusDeployed
		if err := a.config.Releases.Update(stored); err != nil {
			return err
		}
	}
	for _, record := range a.before.replaceable {
		if err := a.deleteRecord(record); err != nil {
			return fmt.Errorf("deleting the record of an unfinished revision: %w", err)
		}
	}
	return nil
}
