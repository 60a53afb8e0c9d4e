package telemetry

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/status"
)

// This file is the part of a [Reporter] that tells of undone edits, pauses and holds.

const (
	// An event has room for a few short values, beside its advice.
	changesInEvent = 3
	widthInEvent   = 80
	maxUndoneText  = 640
)

// Undoing implements [history.Recorder]. The log has the edit even if the operator is killed right after the write.
func (r *Reporter) Undoing(edit history.Edit) {
	entry := edit.Entry(r.masks, time.Now())
	// It is masked, and has been JSON before.
	changes, _ := jsonvalue.Encode(entry.Changes)
	r.Logger.Info("Undoing an edit", "by", entry.Cause, "object", entry.Object.String(), "managers", entry.Managers, "deleted", entry.Deleted, "changes", string(changes))
}

// Undone implements [history.Recorder].
func (r *Reporter) Undone(edit history.Edit) {
	entry := edit.Entry(r.masks, time.Now())
	r.kind.sinks.History.Add(r.resource(), entry)
	if !entry.Unconfirmed {
		message := status.Clip(describeUndone(entry), maxUndoneText) + ". " + adviceOn(edit, r.resource())
		r.kind.sinks.Events.Add(subjectOf(edit.Ref, edit.UID), corev1.EventTypeWarning, "EditUndone", message)
	}
}

func describeUndone(entry history.Entry) string {
	text := "Skeg's " + strings.ToLower(string(entry.Cause))
	if entry.Deleted {
		return text + " made this object again, after it was deleted"
	}
	text += " undid an edit"
	if len(entry.Managers) > 0 {
		text += " by " + strings.Join(entry.Managers, ", ")
	}
	var changes []string
	for _, change := range entry.Changes[:min(len(entry.Changes), changesInEvent)] {
		changes = append(changes, change.Describe(widthInEvent))
	}
	if more := len(entry.Changes) - len(changes); more > 0 {
		changes = append(changes, fmt.Sprintf("and %d more", more))
	}
	return text + ": " + strings.Join(changes, "; ")
}

// adviceOn says how to make an edit stay, and where to find it again.
func adviceOn(edit history.Edit, resource object.Reference) string {
	forAWhile := "pause that with the annotation " + config.PausedUntilAnnotation
	if edit.MayHold {
		forAWhile = fmt.Sprintf("first run: skeg hold %s --for 1h", asArguments(edit.Ref.Reference()))
	}
	return fmt.Sprintf("To make an edit stay, change the spec of %s, or %s. See: skeg history %s", resource, forAWhile, asArguments(resource))
}

// asArguments names an object as kubectl takes it.
func asArguments(ref object.Reference) string {
	arguments := strings.ToLower(ref.Kind) + "/" + ref.Name
	if ref.Namespace != "" {
		arguments += " -n " + ref.Namespace
	}
	return arguments
}

// Answered implements [drift.Reporter].
func (r *Reporter) Answered(answer drift.Answer) {
	message := r.masks.Text(answer.Message)
	if answer.Reason == drift.AnswerHeld {
		r.kind.sinks.Events.Add(subjectOf(answer.Ref, answer.UID), corev1.EventTypeNormal, answer.Reason, message)
		return
	}
	r.kind.sinks.Events.Add(subjectOf(answer.Ref, answer.UID), corev1.EventTypeWarning, answer.Reason, message)
	r.event(corev1.EventTypeWarning, answer.Reason, answer.Ref.String()+": "+message)
}

// StatusChanged reports the pauses, holds and changes of mode between two stored statuses.
func (r *Reporter) StatusChanged(before, after status.Status) {
	for _, entry := range status.Transitions(before, after) {
		entry.Time = time.Now().UTC()
		r.event(corev1.EventTypeNormal, string(entry.Cause), entry.Message)
		r.kind.sinks.History.Add(r.resource(), entry)
	}
}

func (r *Reporter) resource() object.Reference {
	return object.Reference{APIVersion: r.subject.APIVersion, Kind: r.subject.Kind, Namespace: r.subject.Namespace, Name: r.subject.Name}
}

func subjectOf(ref object.Ref, uid types.UID) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: ref.GroupVersion().String(), Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, UID: uid}
}
