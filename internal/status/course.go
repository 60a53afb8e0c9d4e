package status

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
)

// The reasons of the UpToDate condition. It is True only with the first.
const (
	Current    = "Current"
	Waiting    = "Waiting"
	Upgrading  = "Upgrading"
	Halted     = "Halted"
	Pinned     = "Pinned"
	RolledBack = "RolledBack"
)

// Course is how a release stands to the operator's latest recipe.
type Course struct {
	Course rollout.Course
	Ticket rollout.Ticket
	// Latest names that recipe's chart, and Pin is the version that the resource asks for.
	Latest, Pin string
	// Halted and Stopped are set if the rollout is halted or paused, and Unwell if the release goes last in it.
	Halted, Stopped, Unwell bool
}

// Ticket returns the ticket in a resource's status.
func Ticket(resource *unstructured.Unstructured) rollout.Ticket {
	fields := jsonvalue.Map(resource.Object, "status", "rollout")
	// With no time there, the soak has not begun.
	since, _ := time.Parse(time.RFC3339Nano, textAt(fields, "healthySince"))
	return rollout.Ticket{
		Recipe: textAt(fields, "recipe"), HealthySince: since,
		InFlight: fields["inFlight"] == true, Unwell: fields["wasUnhealthy"] == true, Failed: fields["failed"] == true, WasPinned: fields["wasPinned"] == true,
	}
}

func (s *Status) describeTicket(c Course) {
	delete(s.fields, "rollout")
	t := c.Ticket
	if t == (rollout.Ticket{}) {
		return
	}
	fields := map[string]any{"recipe": t.Recipe}
	halting := t.Failed && c.Halted && c.Course.Reason != rollout.Pinned
	for name, set := range map[string]bool{"inFlight": t.InFlight, "wasUnhealthy": t.Unwell, "failed": t.Failed, "wasPinned": t.WasPinned, "halted": halting} {
		if set {
			fields[name] = true
		}
	}
	if !t.HealthySince.IsZero() {
		fields["healthySince"] = t.HealthySince.UTC().Format(time.RFC3339Nano)
	}
	s.fields["rollout"] = fields
}

func (s *Status) describeCourse(f Facts) {
	if f.Course == nil {
		return
	}
	s.describeTicket(*f.Course)
	reason, message := f.standing()
	value := metav1.ConditionFalse
	if reason == Current {
		value = metav1.ConditionTrue
	}
	if c := f.Course.Course; c.Queued && c.Reason != rollout.ToLatest && f.Deployed {
		message += " The recipe that it runs is not kept, so new values wait too."
	}
	s.set(upToDate, value, reason, message)
	s.get(upToDate)["observedGeneration"] = s.generation
}

// standing names no other release and no count: each change would be a write to every resource that waits.
func (f Facts) standing() (reason, message string) {
	c, d := f.Course, f.Decision
	waits := c.Course.Reason == rollout.NotAdmitted && c.Ticket == rollout.Ticket{}
	failure := f.failure()
	behind := waits || !f.Deployed || f.Outdated || d.Step.ChangesObjects() || d.Trial != release.NoTrial || c.Ticket.InFlight
	switch {
	case c.Course.Reason == rollout.Pinned:
		return Pinned, fmt.Sprintf("The release is pinned to version %s. The latest chart is %s.", c.Pin, c.Latest)
	case !behind:
		return Current, ""
	case waits && c.Halted && !f.Deployed && c.Course.Queued:
		return Halted, fmt.Sprintf("The rollout of %s is halted, and no earlier recipe is kept to install.", c.Latest)
	case waits && c.Halted:
		return Halted, fmt.Sprintf("The rollout of %s is halted, because other releases have failed with it.", c.Latest)
	case !waits && failure != nil && failure.Cause == release.Unhealthy && d.Trial == release.NoTrial:
		return RolledBack, "The upgrade was not healthy, and is not tried again until an input changes."
	case c.Ticket.Failed && c.Halted && !c.Ticket.InFlight:
		return Halted, fmt.Sprintf("This release has failed with %s, and the rollout is halted.", c.Latest)
	case f.Pause != nil:
		return Waiting, "The release waits until it is no longer paused."
	case c.Stopped && (waits || d.Hold == release.Queued):
		return Waiting, fmt.Sprintf("The rollout of %s is paused.", c.Latest)
	case waits && c.Unwell:
		return Waiting, fmt.Sprintf("The release is not healthy, so it gets %s last.", c.Latest)
	case waits:
		return Waiting, fmt.Sprintf("The release waits for its turn to get %s.", c.Latest)
	}
	return Upgrading, fmt.Sprintf("The release is on its way to %s, with its present values.", c.Latest)
}

// Summary is what a status says of its resource, in brief.
type Summary struct {
	ChartVersion string
	// UpToDate and Unready are the reasons of two conditions. Unready is empty if the resource is ready.
	UpToDate, Unready string
	Paused            bool
	// Fault is the message of a failure, and Note that of the UpToDate condition.
	Fault, Note string
	// Halting is set if the release is one of those that halt a rollout.
	Halting bool
	Ticket  rollout.Ticket
	// Stale is set if the status is not yet that of the present spec.
	Stale bool
}

// Summarize reads a resource's status.
func Summarize(resource *unstructured.Unstructured) Summary {
	s := &Status{fields: jsonvalue.Map(resource.Object, "status")}
	summary := Summary{
		ChartVersion: textAt(jsonvalue.Map(s.fields, "deployedRelease"), "chartVersion"), Paused: s.get(paused) != nil,
		UpToDate: textAt(s.get(upToDate), "reason"), Note: textAt(s.get(upToDate), "message"), Fault: textAt(s.fault(), "message"),
		Halting: jsonvalue.Map(s.fields, "rollout")["halted"] == true, Ticket: Ticket(resource),
		Stale: s.fields["observedGeneration"] != resource.GetGeneration(),
	}
	if condition := s.get(ready); condition["status"] != string(metav1.ConditionTrue) {
		summary.Unready = cmp.Or(textAt(condition, "reason"), "Progressing")
	}
	return summary
}
