package drift

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Hold is an object whose edits are tolerated until some time. No strategy is asked about it meanwhile.
type Hold struct {
	Ref   object.Ref
	Until time.Time
	// Reason is the user's own text.
	Reason string
}

// Answer is what has come of an annotation on a live object. Its message may quote the annotation.
type Answer struct {
	Ref             object.Ref
	UID             types.UID
	Reason, Message string
}

// The reasons of answers, which are those of their events.
const (
	AnswerHeld      = "Held"
	AnswerCorrected = "HoldCorrected"
	AnswerIgnored   = "AnnotationIgnored"
)

// holdOf takes nil for an object that is missing.
func (d *Desired) holdOf(live *kube.Snapshot, now time.Time) config.Hold {
	if live == nil || live.Annotations == nil {
		return config.Hold{}
	}
	return config.HoldOf(live.Annotations, d.annotations, d.policy.MaxHold, now)
}

// boundHold writes the real end of a hold into its annotation, whatever the object's mode is. It always returns a version of the object.
func (m *Monitor) boundHold(ctx context.Context, d *Desired, live *kube.Snapshot, now time.Time) (*kube.Snapshot, error) {
	hold := d.holdOf(live, now)
	if hold.Corrected == "" {
		return live, nil
	}
	release := m.checker.Release
	if _, err := release.Own(ctx, d.ref, live, inventory.Deployed); err != nil {
		return live, err
	}
	end := kube.Set(map[string]string{config.HoldUntilAnnotation: hold.Until.UTC().Format(time.RFC3339)})
	written, err := release.PatchMetadata(ctx, d.ref, live, kube.Metadata{Annotations: end})
	switch {
	case apierrors.IsConflict(err):
		// A change of the status alone would bring no other check, so it is tried again as a failed one.
		return live, errChanged
	case err != nil:
		return live, fmt.Errorf("bounding its hold: %w", err)
	}
	m.checker.Reporter.Answered(Answer{Ref: d.ref, UID: live.UID, Reason: AnswerCorrected, Message: hold.Corrected})
	return written, nil
}

// followAnnotations notes an object's hold, and answers each of its annotations once.
func (m *Monitor) followAnnotations(o *monitored, live *kube.Snapshot, now time.Time) {
	d := o.desired
	hold := d.holdOf(live, now)
	if hold.Corrected != "" {
		// Its end is not settled yet.
		return
	}
	o.hold = hold
	var given []string
	for _, answer := range d.answersFor(live, hold) {
		if !slices.Contains(o.answers, answer.Message) {
			m.checker.Reporter.Answered(answer)
		}
		given = append(given, answer.Message)
	}
	o.answers = given
}

func (d *Desired) answersFor(live *kube.Snapshot, hold config.Hold) []Answer {
	if live == nil || live.Annotations == nil {
		return nil
	}
	var answers []Answer
	answer := func(reason, message string) {
		answers = append(answers, Answer{Ref: d.ref, UID: live.UID, Reason: reason, Message: message})
	}
	if hold.IsActive() {
		answer(AnswerHeld, "Edits to this object are left alone until "+hold.Until.UTC().Format(time.RFC3339))
	}
	if hold.Refused != "" {
		answer(AnswerIgnored, hold.Refused)
	}
	if misplaced := config.MisplacedOnObject(live.Annotations, d.annotations); len(misplaced) > 0 && !isWatchedResource(live) {
		for _, message := range misplaced {
			answer(AnswerIgnored, message)
		}
	}
	return answers
}

// isWatchedResource reports whether an object of this release is itself the custom resource of a Skeg operator.
func isWatchedResource(live *kube.Snapshot) bool {
	decoded, err := live.Decode()
	return err == nil && jsonvalue.Map(decoded.Object, "status", "operator")["configMap"] != nil
}
