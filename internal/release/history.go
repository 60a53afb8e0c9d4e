// Package release decides what a release needs next. [Plan] takes what is wanted, what is stored
// and what has failed, and gives one step and its reason. The package is pure: it makes no
// request, and is told the time.
package release

import (
	"slices"
	"time"
)

// History is what a release's records say.
type History struct {
	// Foreign says why the release's name cannot be this resource's, if it cannot.
	Foreign string
	// Deployed is the revision that the objects should match, or nil.
	Deployed *Revision
	// Unfinished are the failed and interrupted revisions after it, oldest first.
	Unfinished []Revision
	// Fallback is the last good revision, if the deployed one is at the health gate and that record is still there.
	Fallback *Revision
	// NeedsPruning is set if earlier revisions or attempts have left objects to prune, or records to mark as superseded or to delete.
	NeedsPruning bool
	// Unprotected is set if some record is not this version's, so that its data may have owner references.
	Unprotected bool
	// Since is when the records were first seen as they are now.
	Since time.Time
	// Review is what a [TakeOver] found of the deployed revision, for the present inputs.
	Review Review
}

// Review is the outcome of checking a record that is not sealed.
type Review int

// The outcomes.
const (
	Unreviewed Review = iota
	// Verified means that every object of the record can be trusted.
	Verified
	// Unverified means that some cannot, or that the chart has objects that the record lacks.
	Unverified
)

// Revision is what planning needs of one record.
type Revision struct {
	Number int
	// Sealed is set if the record is as this operator wrote it for this resource.
	Sealed bool
	// Named is set if the record's owner has this resource's kind and name, and Owned if it also has its
	// UID, which a restore from backup changes. The Helm CLI drops the owner whenever it writes a record.
	Named, Owned bool
	// Pending is set if an action on the revision has begun and not ended.
	Pending bool
	// Begun is when the latest attempt at the revision began.
	Begun time.Time
	// Superseded is set if the record says so. The deployed revision then is only the last one left.
	Superseded bool
	// Untouched is set for an unfinished revision that has written no object. RollingBack is set for one that has been given up.
	Untouched, RollingBack bool
	// AtGateSince is when the objects were written, if they have not yet passed the [Gate].
	AtGateSince time.Time
	Tests       Tests
	// Recipe is the ID that the record gives. Only a seal proves it.
	Recipe string
	// SameChart is set if the revision was made with the recipe's chart and patches. Values is the digest of its values.
	SameChart bool
	Values    string
	// OtherPatches is set if it is sealed, and its recipe had the same chart with other patches.
	OtherPatches bool
	// ValuesUnderRecipe is the digest of those values with the ones that the recipe sets put over them.
	ValuesUnderRecipe string
	// Inputs is nil if the record does not say what else the render went by.
	Inputs *Inputs
}

// Settled reports whether the record is sealed, owned and complete, so that nothing about it has to be checked.
func (r *Revision) Settled() bool {
	return r.Sealed && r.Owned && r.Inputs.IsComplete()
}

// Taken reports whether the resource has had the revision, as against one that it has only found.
func (r *Revision) Taken() bool {
	return r.Sealed || r.Named
}

// Halfway reports whether objects may lie between two revisions.
func (h *History) Halfway() bool {
	hasWritten := func(r Revision) bool { return !r.Untouched }
	return slices.ContainsFunc(h.Unfinished, hasWritten) || h.Deployed != nil && h.Deployed.Superseded
}

// isUnderWay is [History.Halfway], or an attempt that is amid its first hooks. Those may be changing objects on purpose.
func (h *History) isUnderWay() bool {
	return h.Halfway() || slices.ContainsFunc(h.Unfinished, func(r Revision) bool { return r.Pending })
}

// hasRetryUnderWay reports whether an attempt with the recipe's chart and these values has begun since a failure, and has not ended.
func (h *History) hasRetryUnderWay(values string, failedAt time.Time) bool {
	return h != nil && slices.ContainsFunc(h.Unfinished, func(r Revision) bool {
		isSame := r.Sealed && r.SameChart && r.Values == values
		return isSame && r.Pending && !r.RollingBack && r.Begun.After(failedAt)
	})
}

// isRollingBack reports whether a rollback has begun, and not ended.
func (h *History) isRollingBack() bool {
	return h.Deployed != nil && slices.ContainsFunc(h.Unfinished, func(r Revision) bool { return r.RollingBack })
}

// cliGrace is how long a revision that the Helm CLI has begun is left to finish.
// Nothing tells a command that is still running from one that was killed.
const cliGrace = 10 * time.Second

// cliUntil returns until when the Helm CLI may be at work on the release, or the zero time.
func (h *History) cliUntil() time.Time {
	for _, revision := range h.Unfinished {
		if revision.Pending && !revision.Owned {
			return h.Since.Add(cliGrace)
		}
	}
	return time.Time{}
}
