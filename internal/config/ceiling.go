package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/spelling"
)

// The annotations of a custom resource, beside [ModeAnnotation].
const (
	// PausedAnnotation stops its upgrades and repairs, and PausedUntilAnnotation does so until a time.
	PausedAnnotation      = "skeg.dev/paused"
	PausedUntilAnnotation = "skeg.dev/paused-until"
	// PinAnnotation holds it at a chart version.
	PinAnnotation = "skeg.dev/pin"
	// ReconcileNowAnnotation has everything read and tried anew whenever its value changes.
	ReconcileNowAnnotation = "skeg.dev/reconcile-now"
	// RegenerateAnnotation has the chart's generated values drawn anew whenever it gets a new value.
	RegenerateAnnotation = "skeg.dev/regenerate"
)

var resourceAnnotations = []string{ModeAnnotation, PausedAnnotation, PausedUntilAnnotation, PinAnnotation, ReconcileNowAnnotation, RegenerateAnnotation}

// Ceiling is what a custom resource's annotations allow.
type Ceiling struct {
	// Mode is the highest mode that any of its objects may have.
	Mode Mode
	// Unpaused is what Mode would be with no pause.
	Unpaused Mode
	// From is the annotation that lowered Mode, if one did.
	From string
	// PausedBy is the annotation that pauses the resource, if one does. Until is when that ends by itself.
	PausedBy string
	Until    time.Time
	// Pin is a chart version, or "".
	Pin string
	// Idle says of each annotation that has no effect why that is.
	Idle []string
}

// CeilingOf reads a custom resource's annotations. One that cannot be read is an error,
// and is taken for the cautious choice: whoever wrote it wanted the operator to do less.
func (w *Watch) CeilingOf(annotations map[string]string, now time.Time) (Ceiling, error) {
	asked := Ceiling{Mode: Correct, Pin: strings.TrimSpace(annotations[PinAnnotation])}
	err := errors.Join(asked.readMode(annotations[ModeAnnotation]), asked.readPause(annotations, now))
	idle := misplacedAnnotations(annotations)
	if w.Locked {
		return Ceiling{Mode: Correct, Unpaused: Correct, Idle: append(idle, asked.overruled()...)}, nil
	}
	asked.Unpaused = asked.Mode
	if asked.PausedBy != "" && asked.Mode > Warn {
		asked.Mode, asked.From = Warn, asked.PausedBy
	}
	asked.Idle = idle
	return asked, err
}

func (c *Ceiling) readMode(text string) error {
	if text == "" {
		return nil
	}
	mode, err := ParseMode(text)
	if err != nil {
		mode, err = Warn, fmt.Errorf("the annotation %s is taken for warn: %w", ModeAnnotation, err)
	}
	if mode < Correct {
		c.Mode, c.From = mode, ModeAnnotation
	}
	return err
}

func (c *Ceiling) readPause(annotations map[string]string, now time.Time) error {
	var faults []error
	if text := annotations[PausedUntilAnnotation]; text != "" {
		until, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
		if err != nil {
			faults = append(faults, fmt.Errorf("the annotation %s is %q, and is taken for a pause with no end: write a time such as 2030-01-31T18:00:00Z", PausedUntilAnnotation, text))
		}
		if err != nil || now.Before(until) {
			c.PausedBy, c.Until = PausedUntilAnnotation, until
		}
	}
	if text := annotations[PausedAnnotation]; text != "" {
		paused, err := strconv.ParseBool(text)
		if err != nil {
			faults = append(faults, fmt.Errorf(`the annotation %s is %q, and is taken for "true": write "true" or "false"`, PausedAnnotation, text))
		}
		if err != nil || paused {
			c.PausedBy, c.Until = PausedAnnotation, time.Time{}
		}
	}
	return errors.Join(faults...)
}

func (c *Ceiling) overruled() []string {
	names := []string{c.From, c.PausedBy}
	if c.Pin != "" {
		names = append(names, PinAnnotation)
	}
	var messages []string
	for _, name := range names {
		if name != "" {
			messages = append(messages, fmt.Sprintf("The annotation %s has no effect, because the drift policy is locked", name))
		}
	}
	return messages
}

func misplacedAnnotations(annotations map[string]string) []string {
	var messages []string
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		suffix, isSkegs := strings.CutPrefix(name, annotationPrefix)
		if !isSkegs || slices.Contains(resourceAnnotations, name) {
			continue
		}
		advice := spelling.Suggest(suffix, withoutPrefix(resourceAnnotations))
		switch {
		case slices.Contains(policyAnnotations, name):
			advice = "it is for the objects in a chart's templates"
		case name == HoldUntilAnnotation:
			advice = "it holds one object of a release; to pause a resource, use " + PausedUntilAnnotation
		case name == HoldReasonAnnotation:
			continue
		}
		messages = append(messages, fmt.Sprintf("The annotation %s has no effect on a resource; %s", name, advice))
	}
	return messages
}

const annotationPrefix = "skeg.dev/"

func withoutPrefix(annotations []string) []string {
	suffixes := make([]string, len(annotations))
	for i, name := range annotations {
		suffixes[i] = strings.TrimPrefix(name, annotationPrefix)
	}
	return suffixes
}
