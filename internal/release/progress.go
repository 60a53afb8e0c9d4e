package release

import (
	"slices"
	"time"
)

// Progress is how far the work on a record has come: the attempt that makes it, and any rollback or uninstall that follows.
// It is stored with the record, so that another process can go on from there.
type Progress struct {
	// ReconcileNow stands for the value that skeg.dev/reconcile-now had. With another, the work starts again.
	ReconcileNow string `json:"reconcileNow,omitempty"`
	// Untouched is set until an object may have been written, by this attempt or by one whose record it has replaced.
	Untouched bool `json:"untouched,omitempty"`
	// RollingBack is set once the attempt has been given up.
	RollingBack bool `json:"rollingBack,omitempty"`
	// Done names the phases that have ended. A phase of hooks has the name of its event.
	Done []string `json:"done,omitempty"`
	// TestFailure is set, and masked, once the chart's tests have failed at the health gate.
	TestFailure string `json:"testFailure,omitempty"`
	// Runs has the latest run of each hook, at each event.
	Runs []HookRun `json:"runs,omitempty"`
}

// HookRun is one run of a hook.
type HookRun struct {
	Event string `json:"event"`
	// Hook tells the hook apart from the revision's others.
	Hook string `json:"hook"`
	// ID is random. It marks the run's Jobs and Pods, and completes a generateName.
	ID      string    `json:"id"`
	State   RunState  `json:"state"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Awaited are the API paths of its Jobs and Pods, until they are known to have ended. A run that has timed out still has them.
	Awaited []string `json:"awaited,omitempty"`
}

// RunState is how a hook's run stands, in Helm's words.
type RunState string

// The states. A run is stored as Running before its objects are created.
const (
	Running   RunState = "Running"
	Succeeded RunState = "Succeeded"
	Failed    RunState = "Failed"
)

// IsDone reports whether a phase has ended.
func (p *Progress) IsDone(phase string) bool {
	return slices.Contains(p.Done, phase)
}

// Achieved counts the phases that have ended and the hooks that have succeeded.
func (p *Progress) Achieved() int {
	count := len(p.Done)
	for _, run := range p.Runs {
		if run.State == Succeeded {
			count++
		}
	}
	return count
}

// RunOf returns a hook's latest run at an event, or the zero value.
func (p *Progress) RunOf(event, hook string) HookRun {
	for _, run := range p.Runs {
		if run.Event == event && run.Hook == hook {
			return run
		}
	}
	return HookRun{}
}

// Note makes a run the latest of its hook.
func (p *Progress) Note(run HookRun) {
	isEarlier := func(other HookRun) bool { return other.Event == run.Event && other.Hook == run.Hook }
	p.Runs = append(slices.DeleteFunc(slices.Clone(p.Runs), isEarlier), run)
}

// Continued returns the progress that work goes on from, under some value of skeg.dev/reconcile-now.
// A new value has every hook that has ended run again. What has been done to the objects stays known.
func (p *Progress) Continued(reconcileNow string) Progress {
	if p.ReconcileNow == reconcileNow {
		return *p
	}
	running := slices.DeleteFunc(slices.Clone(p.Runs), func(run HookRun) bool { return run.State != Running })
	return Progress{ReconcileNow: reconcileNow, Untouched: p.Untouched, RollingBack: p.RollingBack, Runs: running}
}
