// Package status is Skeg's part of a custom resource's status. [Of] reads it, and an [Editor] works out the
// next one from what a reconcile has found. The package is pure: it makes no request, and is told the time.
package status

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// Status is the fields that Skeg writes. Other controllers may keep fields and conditions of their own beside them.
// Whoever may write a resource's status may have written any of it.
type Status struct {
	// ObservedGeneration is the generation of the resource that the status is about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Skeg's own. They are merged with others' by type, and so have no tag.
	Conditions []Condition `json:"-"`
	// DeployedRelease is the revision that is running, or that was when its record was lost.
	DeployedRelease *DeployedRelease `json:"deployedRelease,omitempty"`
	// Versions is set if the watch has versionFrom, olderCharts or upgrade.from.
	Versions *Versions `json:"versions,omitempty"`
	// Attempts is set while a step fails with the present inputs.
	Attempts *Attempts `json:"attempts,omitempty"`
	// Rollout is set while the release has a slot in a rollout, or has failed in one.
	Rollout *Rollout `json:"rollout,omitempty"`
	// RolledBackFrom stands for the latest recipe, while the release stays away from that because it was unhealthy with it.
	RolledBackFrom string `json:"rolledBackFrom,omitempty"`
	// Drift are the objects that differ from the release, and Tolerated those whose strategy allows that.
	Drift     []Difference `json:"drift,omitempty"`
	Tolerated []Difference `json:"tolerated,omitempty"`
	// Held are the objects whose edits are tolerated for a while.
	Held []Held `json:"held,omitempty"`
	// DriftMode is the resource's mode, if that is lower than correct. Rules and a chart's annotations may give an object another.
	DriftMode string `json:"driftMode,omitempty"`
	// Operator says where the command line finds the operator's watches, recipes, policy and history.
	Operator *Operator `json:"operator,omitempty"`
	// Retained are the objects that the release no longer has, and that Skeg has not deleted.
	Retained []object.Reference `json:"retained,omitempty"`
	// Outputs are the values that watches.yaml asks for.
	Outputs map[string]any `json:"outputs,omitempty"`
	// Expiring and EventScaled hold the [drift.Traces]. Skeg notes them here, since the Job or autoscaler may be gone when it next looks.
	Expiring    []string `json:"expiring,omitempty"`
	EventScaled []string `json:"eventScaled,omitempty"`
}

// Condition is a condition as Kubernetes' conventions have it.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastTransitionTime string                 `json:"lastTransitionTime,omitempty"`
	// ObservedGeneration is set on Ready and UpToDate, so that `kubectl wait` does not take the last spec's answer.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// DeployedRelease is a revision, with its Secrets masked.
type DeployedRelease struct {
	Name         string `json:"name"`
	Revision     int    `json:"revision,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	// Namespace is that of the records, if the resource has none of its own.
	Namespace string `json:"namespace,omitempty"`
	// Manifest only names its objects, or is empty, if the whole is too large.
	Manifest string `json:"manifest"`
}

// Versions are chart versions.
type Versions struct {
	Running string `json:"running,omitempty"`
	// Wanted is the one that the release is to end up with. It is absent if the resource asks for one that does not exist.
	Wanted string `json:"wanted,omitempty"`
	// Reachable are the others that the resource could ask for and get.
	Reachable []string `json:"reachable,omitempty"`
	// MetRequest is the last value of the versionFrom field that the release has met. Another value is the resource's own upgrade.
	MetRequest *string `json:"metRequest,omitempty"`
	// UpgradedFrom is the last version that has passed the health gate, while a later revision is at it.
	UpgradedFrom string `json:"upgradedFrom,omitempty"`
}

// Attempts is the stored form of [release.Attempts].
type Attempts struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
	// Next is absent if no attempt is left.
	Next   time.Time    `json:"next,omitzero"`
	Step   release.Step `json:"step"`
	Inputs string       `json:"inputs"`
	Cause  string       `json:"cause"`
	// BlockedBy holds the UID of each object that stood in the way, by its [object.Key].
	BlockedBy map[string]types.UID `json:"blockedBy,omitempty"`
}

// Rollout is the stored form of a [rollout.Slot].
type Rollout struct {
	Recipe         string    `json:"recipe"`
	InFlight       bool      `json:"inFlight,omitempty"`
	WasUnhealthy   bool      `json:"wasUnhealthy,omitempty"`
	NoneWasHealthy bool      `json:"noneWasHealthy,omitempty"`
	Canary         bool      `json:"canary,omitempty"`
	Failed         bool      `json:"failed,omitempty"`
	WasPinned      bool      `json:"wasPinned,omitempty"`
	HealthySince   time.Time `json:"healthySince,omitzero"`
	// Halted is set if this release's failure is one of those that halt the rollout.
	Halted bool `json:"halted,omitempty"`
}

// Difference is how one object differs from the release.
type Difference struct {
	object.Reference `json:",inline"`
	// Paths is empty for an object that is deleted.
	Paths    []string `json:"paths,omitempty"`
	Managers []string `json:"managers,omitempty"`
	Strategy string   `json:"strategy,omitempty"`
	// Reason is the strategy's own.
	Reason string `json:"reason,omitempty"`
}

// Held is an object under a hold.
type Held struct {
	object.Reference `json:",inline"`
	Until            time.Time `json:"until"`
	Reason           string    `json:"reason,omitempty"`
}

// Operator is the address of the ConfigMap in which an operator describes itself.
type Operator struct {
	Namespace string `json:"namespace"`
	ConfigMap string `json:"configMap"`
}

// The conditions. The first four are the stock operator's, and kstatus reads Ready, Stalled and Reconciling.
const (
	initialized    = "Initialized"
	deployed       = "Deployed"
	releaseFailed  = "ReleaseFailed"
	irreconcilable = "Irreconcilable"
	paused         = "Paused"
	drifted        = "Drifted"
	crdsOutdated   = "DefinitionsOutdated"
	upToDate       = "UpToDate"
	ready          = "Ready"
	stalled        = "Stalled"
	reconciling    = "Reconciling"
	// ExtensionFailed is for a failure of a hybrid operator's own code. Its reason is the stage.
	ExtensionFailed = "ExtensionFailed"
)

var ownConditions = []string{
	initialized, deployed, releaseFailed, irreconcilable, paused, drifted, crdsOutdated, upToDate, ready, stalled, reconciling, ExtensionFailed,
}

// condition returns the condition of a type, or the zero value.
func (s Status) condition(conditionType string) Condition {
	if at := s.indexOf(conditionType); at >= 0 {
		return s.Conditions[at]
	}
	return Condition{}
}

func (s Status) indexOf(conditionType string) int {
	return slices.IndexFunc(s.Conditions, func(c Condition) bool { return c.Type == conditionType })
}

// fault returns the condition that says what is wrong, or the zero value.
func (s Status) fault() Condition {
	return cmp.Or(s.condition(releaseFailed), s.condition(irreconcilable))
}

// IsDeployed reports whether the status says that a release is deployed.
func (s Status) IsDeployed() bool {
	return s.condition(deployed).Status == metav1.ConditionTrue
}

// Release returns the deployed release, or the zero value.
func (s Status) Release() DeployedRelease {
	return ptr.Deref(s.DeployedRelease, DeployedRelease{})
}

// KnownVersions returns the stored versions. The running one is also known of a watch that stores none.
func (s Status) KnownVersions() Versions {
	versions := ptr.Deref(s.Versions, Versions{})
	versions.Running = cmp.Or(s.Release().ChartVersion, versions.Running)
	return versions
}

// FailedStage returns the stage of a hybrid operator's code whose failure the status shows, or "".
func (s Status) FailedStage() string {
	return s.condition(ExtensionFailed).Reason
}

// Traces returns those of the last drift report.
func (s Status) Traces() drift.Traces {
	return drift.Traces{Expiring: s.Expiring, EventScaled: s.EventScaled}
}
