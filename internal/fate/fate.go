// Package fate decides whether an object is deleted. Every deletion of a release's object asks [Decide]
// first, and so does every owner reference, since that leaves a deletion to the garbage collector.
//
// The package is pure. Package apply reads the facts from the cluster, and carries out the verdict.
package fate

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

// Cause is why an object might be deleted.
type Cause int

const (
	// Dropped objects were in an earlier revision, and are not in the new one.
	Dropped Cause = iota
	// RolledBack objects are only in the revision that is being undone.
	RolledBack
	// Uninstalled objects belong to a resource that is being deleted.
	Uninstalled
	// Recreated objects cannot be updated, because an immutable field differs.
	Recreated
	// HookStarting is Helm's delete policy before-hook-creation.
	HookStarting
	// HookEnded is Helm's delete policy hook-succeeded or hook-failed.
	HookEnded
	// Collected asks whether the garbage collector may take the object, and so whether it may have an owner reference.
	Collected
)

// Origin is who made an object.
type Origin int

const (
	// Adopted objects were there before the release took them. It also stands for an origin that is not known, as the safe guess.
	Adopted Origin = iota
	// Revision is a revision that was deployed.
	Revision
	// Attempt is a revision that has failed or was cut short.
	Attempt
	// EarlierHook is a hook, in any run but the present one.
	EarlierHook
	// ThisHook is the run of a hook that is asking.
	ThisHook
	// StatefulSet is for the claims of a set that leaves them behind when it is deleted.
	StatefulSet
)

// Object is what is known of the object in question.
type Object struct {
	Kind schema.GroupKind
	// Own is set if the live object is the release's own.
	Own    bool
	Origin Origin
	// Kept is set if the chart or the live object says `helm.sh/resource-policy: keep`.
	Kept bool
	// Credentials is set for a Secret that holds a generated value, or that the chart looks up.
	Credentials bool
	// DeletesClaims is set for a StatefulSet whose claims would be deleted with it.
	DeletesClaims bool
	// InCRDsDirectory is set for a CRD that the chart has in crds/.
	InCRDsDirectory bool
	// Needed says why the object is still needed although the chart does not render it, if it is.
	Needed string
}

// Release is how the object's release stands.
type Release struct {
	// DeletesData is set if the setting for this cause, data.whenDropped or data.whenDeleted, is delete.
	DeletesData bool
	// Settled is set once the upgrade has passed its health gate, and the resource asks for no other.
	Settled bool
	// ClaimStays is set if a claim of the release stays behind, or may.
	ClaimStays bool
}

// Verdict is what becomes of an object.
type Verdict int

const (
	// Leave takes the resource's owner reference off the object, and changes nothing else.
	Leave Verdict = iota
	// Retain also labels the object, and reports it.
	Retain
	// Postpone changes nothing. The question is asked again once the release is settled.
	Postpone
	// Delete deletes the object.
	Delete
)

// Fate is a verdict with its reason. The reason completes a sentence that begins "It stays, because".
// For a deletion it says what is lost, and is empty if that is nothing.
type Fate struct {
	Verdict Verdict
	Reason  string
}

const (
	reasonKept    = "its resource policy is keep"
	reasonAdopted = "the release may only have adopted it"
	reasonLater   = "it is deleted only once the upgrade has succeeded"
)

// Decide returns an object's fate.
func Decide(cause Cause, o Object, r Release) Fate {
	switch {
	case !o.Own:
		return Fate{Leave, "it is not the release's own"}
	case cause == HookStarting, cause == HookEnded:
		return ofHook(cause, o)
	case cause == Recreated:
		return ofReplaceable(o)
	case cause == Collected:
		return ofCollectable(o, r)
	case o.loss() != "":
		return ofData(cause, o, r)
	case o.Credentials:
		return ofCredentials(cause, o, r)
	case o.Kept:
		return Fate{Leave, reasonKept}
	case o.Origin == Adopted:
		return Fate{Leave, reasonAdopted}
	}
	return Fate{Verdict: Delete}
}

// loss says what deleting the object would destroy, or returns "" if it is not data.
func (o Object) loss() string {
	if o.DeletesClaims {
		return "its retention policy would delete its claims"
	}
	return object.DataLoss(o.Kind)
}

// ofReplaceable is for an object that would be made again at once.
func ofReplaceable(o Object) Fate {
	switch {
	case o.Kept:
		return Fate{Leave, reasonKept}
	case o.loss() != "":
		return Fate{Leave, o.loss()}
	}
	return Fate{Verdict: Delete}
}

func ofHook(cause Cause, o Object) Fate {
	isScratchClaim := o.Kind == object.Claims.GroupKind() && o.Origin == ThisHook
	switch {
	case cause == HookStarting && object.Runs(o.Kind):
		// A Job that is kept would otherwise never run again.
		return Fate{Verdict: Delete}
	case cause == HookEnded && isScratchClaim && !o.Kept:
		return Fate{Delete, o.loss()}
	}
	return ofReplaceable(o)
}

// ofCollectable goes by no setting. The garbage collector would not notice if that changed.
func ofCollectable(o Object, r Release) Fate {
	if o.Credentials && r.ClaimStays {
		return Fate{Leave, reasonClaimStays}
	}
	return ofReplaceable(o)
}

func ofData(cause Cause, o Object, r Release) Fate {
	switch {
	case o.InCRDsDirectory:
		return Fate{Leave, "the chart has it in crds/"}
	case o.Kept:
		return Fate{Retain, reasonKept}
	case o.Needed != "":
		return Fate{Retain, o.Needed}
	case o.Origin == StatefulSet:
		return Fate{Retain, "a StatefulSet leaves its claims behind"}
	case o.Origin == EarlierHook, o.Origin == ThisHook:
		return Fate{Retain, "a hook made it"}
	case !r.DeletesData:
		return Fate{Retain, o.loss()}
	}
	return onRequest(cause, o, r, o.loss())
}

const reasonClaimStays = "a claim stays, and its data may need these credentials"

func ofCredentials(cause Cause, o Object, r Release) Fate {
	switch {
	case r.ClaimStays:
		return Fate{Retain, reasonClaimStays}
	case o.Kept:
		return Fate{Leave, reasonKept}
	case cause == Uninstalled && o.Origin != Adopted:
		return Fate{Verdict: Delete}
	case o.Needed != "":
		return Fate{Retain, o.Needed}
	case !r.DeletesData:
		return Fate{Retain, "it may hold credentials that cannot be made again"}
	}
	return onRequest(cause, o, r, "its generated values cannot be made again")
}

// onRequest is for an object that the settings ask to have deleted.
func onRequest(cause Cause, o Object, r Release, loss string) Fate {
	switch {
	case o.Origin == Adopted:
		return Fate{Retain, reasonAdopted}
	case cause == Uninstalled:
		return Fate{Delete, loss}
	case cause == RolledBack, o.Origin == Attempt:
		return Fate{Retain, "an attempt that did not succeed made it, and the next may want it"}
	case !r.Settled:
		return Fate{Postpone, reasonLater}
	}
	return Fate{Delete, loss}
}
