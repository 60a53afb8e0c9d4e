package config

import (
	"errors"
	"fmt"
	"strconv"
)

// PausedAnnotation stops a custom resource's upgrades and repairs.
const PausedAnnotation = "skeg.dev/paused"

// Ceiling is what a custom resource's annotations allow.
type Ceiling struct {
	// Mode is the highest mode that any of its objects may have.
	Mode Mode
	// From is the annotation that lowered Mode, if one did.
	From   string
	Paused bool
}

// CeilingOf reads a custom resource's annotations. One that cannot be read is an error,
// and is taken for the cautious choice: whoever wrote it wanted the operator to do less.
func CeilingOf(annotations map[string]string) (Ceiling, error) {
	ceiling := Ceiling{Mode: Correct}
	var faults []error
	if text := annotations[ModeAnnotation]; text != "" {
		mode, err := ParseMode(text)
		if err != nil {
			mode, faults = Warn, append(faults, fmt.Errorf("the annotation %s is taken for warn: %w", ModeAnnotation, err))
		}
		if mode < Correct {
			ceiling.Mode, ceiling.From = mode, ModeAnnotation
		}
	}
	if text := annotations[PausedAnnotation]; text != "" {
		paused, err := strconv.ParseBool(text)
		ceiling.Paused = paused || err != nil
		if err != nil {
			faults = append(faults, fmt.Errorf(`the annotation %s is %q, and is taken for "true": write "true" or "false"`, PausedAnnotation, text))
		}
	}
	if ceiling.Paused && ceiling.Mode > Warn {
		ceiling.Mode, ceiling.From = Warn, PausedAnnotation
	}
	return ceiling, errors.Join(faults...)
}
