package reconcile

import (
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// rollbackState is what the status says of a rollback from the latest recipe. It keeps the release on its good recipe when its values change.
type rollbackState struct {
	// token stands for the latest recipe, and is stored while the release has been rolled back from that.
	token    string
	isStored bool
	// failedInputs are those of the attempts that the status shows.
	failedInputs string
}

func rollbackStateOf(stored status.Status, token string) rollbackState {
	s := rollbackState{token: token, isStored: stored.RolledBackFrom == token}
	if stored.Attempts != nil {
		s.failedInputs = stored.Attempts.Inputs
	}
	return s
}

// staysRolledBack reports whether the good recipe is to be the target again. As long as the inputs are those that have
// failed, the target is still the latest recipe: the status then goes on showing the failure, and no attempt is left.
func (o observed) staysRolledBack() bool {
	switch {
	case !o.rollback.isStored:
		return false
	case o.tools.Recipe.ID != o.way.Next.ID:
		// The target has changed already. These tools cannot tell the inputs under the latest recipe.
		return true
	}
	return o.values.isKnown() && o.values.inputs != o.rollback.failedInputs
}

// rolledBackFrom returns the token that the status is to have, or "". The records must be known.
func rolledBackFrom(o observed, upgrade release.Attempts) string {
	isGivenUp := upgrade.Failure.Cause == release.Unhealthy && o.config.Watch.Upgrade.RollBack && o.target.Recipe.ID == o.way.Next.ID
	switch {
	case o.records.deployed == nil, o.hasNextRecipe() && !o.records.isAtGate() && !o.way.IsPinned:
		return ""
	case isGivenUp, o.rollback.isStored:
		return o.rollback.token
	}
	return ""
}
