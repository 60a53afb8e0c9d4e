package clustercmd

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/status"
)

type rolloutReport struct {
	Items []fleetReport `json:"items"`
}

type fleetReport struct {
	Kind  string     `json:"kind"`
	Phase phase      `json:"phase"`
	Rows  []fleetRow `json:"rows"`
	// Failures are the resources that have failed with the latest recipe.
	Failures []fleetFailure `json:"failures,omitempty"`
	// Note is why a resource waits, if any does.
	Note string `json:"note,omitempty"`
}

type phase string

const (
	phaseProgressing phase = "Progressing"
	phaseHalted      phase = "Halted"
	phaseDone        phase = "Done"
	// phaseFailed is a rollout that has reached everyone, with too few failures to halt it.
	phaseFailed phase = "DoneWithFailures"
)

type fleetRow struct {
	ChartVersion string `json:"chartVersion"`
	// State is the reason of the UpToDate condition, or Paused, Failed or Unknown.
	State     string `json:"state"`
	Resources int    `json:"resources"`
	Ready     int    `json:"ready"`
}

type fleetFailure struct {
	show.Identity
	Message string `json:"message"`
}

// The states that are no reason of the UpToDate condition.
const (
	statePaused  = "Paused"
	stateFailed  = "Failed"
	stateUnknown = "Unknown"
)

func newRolloutReport(fleets []population) rolloutReport {
	report := rolloutReport{Items: []fleetReport{}}
	for _, f := range fleets {
		report.Items = append(report.Items, newFleetReport(f.kind, f.version, f.list()))
	}
	return report
}

// stateOf takes a resource that is current with another version than the wanted one for one that the operator has not seen yet.
func stateOf(s status.Summary, version string) string {
	switch {
	case s.Stale, s.UpToDate == "", s.UpToDate == status.Current && version != "" && s.ChartVersion != version && !s.HasRequest:
		return stateUnknown
	case s.Slot.InFlight && s.Paused:
		return statePaused
	case s.UpToDate == status.Current, s.UpToDate == status.Pinned, s.UpToDate == status.RolledBack, s.Slot.InFlight:
	case s.Slot.Failed, s.UpToDate == status.Upgrading && s.Fault != "":
		return stateFailed
	case s.Paused:
		return statePaused
	}
	return s.UpToDate
}

func newFleetReport(kind, version string, resources []*unstructured.Unstructured) fleetReport {
	report := fleetReport{Kind: kind, Rows: []fleetRow{}}
	halted, underWay := false, false
	resources = slices.DeleteFunc(resources, func(r *unstructured.Unstructured) bool { return r.GetDeletionTimestamp() != nil })
	slices.SortFunc(resources, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(show.Identify(a).String(), show.Identify(b).String())
	})
	for _, resource := range resources {
		s := status.Summarize(resource)
		state := stateOf(s, version)
		report.count(s, state)
		halted = halted || s.Halting || state == status.Halted
		underWay = underWay || s.Slot.InFlight || state == stateUnknown || state == status.Waiting || state == status.Upgrading
		if state == stateFailed || state == status.RolledBack || state == status.NoUpgradePath || s.Halting || s.Slot.Failed && state != status.Pinned {
			report.Failures = append(report.Failures, fleetFailure{show.Identify(resource), cmp.Or(s.Fault, s.Note)})
		}
		if state == status.Waiting {
			report.Note = cmp.Or(report.Note, s.Note)
		}
	}
	slices.SortFunc(report.Rows, func(a, b fleetRow) int {
		return cmp.Or(cmp.Compare(a.ChartVersion, b.ChartVersion), cmp.Compare(a.State, b.State))
	})
	switch {
	case halted:
		report.Phase = phaseHalted
	case underWay:
		report.Phase = phaseProgressing
	case len(report.Failures) > 0:
		report.Phase = phaseFailed
	default:
		report.Phase = phaseDone
	}
	return report
}

func (r *fleetReport) count(s status.Summary, state string) {
	at := slices.IndexFunc(r.Rows, func(row fleetRow) bool { return row.ChartVersion == s.ChartVersion && row.State == state })
	if at < 0 {
		at, r.Rows = len(r.Rows), append(r.Rows, fleetRow{ChartVersion: s.ChartVersion, State: state})
	}
	r.Rows[at].Resources++
	if s.Unready == "" {
		r.Rows[at].Ready++
	}
}

func (r rolloutReport) has(phases ...phase) bool {
	return slices.ContainsFunc(r.Items, func(f fleetReport) bool { return slices.Contains(phases, f.Phase) })
}

func (r rolloutReport) hasFailed() bool { return r.has(phaseHalted, phaseFailed) }
func (r rolloutReport) hasEnded() bool  { return r.has(phaseHalted) || !r.has(phaseProgressing) }

var phaseWords = map[phase]string{
	phaseProgressing: "is under way", phaseHalted: "is halted", phaseDone: "is done", phaseFailed: "has ended with failures",
}

func (r rolloutReport) text() string {
	sections := make([]string, len(r.Items))
	for i, f := range r.Items {
		sections[i] = f.text()
	}
	return strings.Join(sections, "\n")
}

func (r fleetReport) text() string {
	if len(r.Rows) == 0 {
		return fmt.Sprintf("There is no %s.\n", r.Kind)
	}
	rows := [][]string{{"KIND", "CHART VERSION", "STATE", "RESOURCES", "READY"}}
	for _, row := range r.Rows {
		rows = append(rows, []string{r.Kind, cmp.Or(row.ChartVersion, "-"), row.State, strconv.Itoa(row.Resources), strconv.Itoa(row.Ready)})
	}
	text := show.Table(rows) + strings.TrimSpace(fmt.Sprintf("The rollout %s. %s", phaseWords[r.Phase], show.Printable(r.Note))) + "\n"
	for _, failure := range r.Failures[:min(len(r.Failures), maxNamed)] {
		text += fmt.Sprintf("  %s has failed: %s\n", failure.Identity, show.Printable(failure.Message))
	}
	if more := len(r.Failures) - maxNamed; more > 0 {
		text += fmt.Sprintf("  So have %d more; -o yaml lists them.\n", more)
	}
	if r.Phase == phaseHalted {
		text += "It goes on with a new chart, a higher maxFailures, or once the failed releases have succeeded, been pinned or been deleted.\n"
	}
	return text
}
