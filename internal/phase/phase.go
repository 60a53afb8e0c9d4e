// Package phase takes the phases of an install, an upgrade, a rollback or an uninstall: hooks, objects, and hooks again.
// It notes which are done, so that another process can go on from there.
package phase

import (
	"context"
	"fmt"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/hook"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// The names of the phases that write objects. They are stored. A phase of hooks is named for its event.
const (
	Write   = "write"
	Restore = "restore"
)

// Phase is one part of a step.
type Phase struct {
	// Name is empty for a phase that is taken again whenever its step is.
	Name string
	Run  func(context.Context) error

	// storesEnd is set if the phase's end is to be stored at once. Any other's is stored with the next hook's run.
	storesEnd bool
}

// Sequence takes the phases of one step. One goroutine owns it.
type Sequence struct {
	Progress *release.Progress
	// Advanced is set once the end of a phase, or the success of a hook, has been stored.
	Advanced bool
	// Hooks are the runs of hooks so far.
	Hooks []*apply.Hook

	store   func(context.Context) error
	prepare PrepareHook
	// achieved is how far the progress had come when the step began.
	achieved int
}

// PrepareHook returns the objects of one run of a hook.
type PrepareHook func(rendered render.Hook, runID string) (*apply.Hook, error)

// NewSequence goes on from some progress. Store saves that, and is nil if it is to last only as long as the sequence.
func NewSequence(progress *release.Progress, store func(context.Context) error, prepare PrepareHook) *Sequence {
	return &Sequence{Progress: progress, store: store, prepare: prepare, achieved: progress.Achieved()}
}

// Run takes the phases that are not done yet.
func (s *Sequence) Run(ctx context.Context, phases ...Phase) error {
	for _, p := range phases {
		if s.Progress.IsDone(p.Name) {
			continue
		}
		if err := p.Run(ctx); err != nil {
			return err
		}
		if p.Name != "" {
			s.Progress.Done = append(s.Progress.Done, p.Name)
		}
		if !p.storesEnd {
			continue
		}
		if err := s.Save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Save stores the progress as it is now.
func (s *Sequence) Save(ctx context.Context) error {
	if s.store == nil {
		return nil
	}
	if err := s.store(ctx); err != nil {
		return err
	}
	if s.Progress.Achieved() > s.achieved {
		s.Advanced = true
	}
	return nil
}

// HooksAt returns the phase that runs the hooks of an event.
func (s *Sequence) HooksAt(event string, hooks []render.Hook) Phase {
	runner := &hook.Runner{Progress: s.Progress, Save: s.Save, Prepare: s.prepareHook}
	run := func(ctx context.Context) error {
		if err := runner.Run(ctx, event, hooks); err != nil {
			return fmt.Errorf("%s hooks: %w", event, err)
		}
		return nil
	}
	return Phase{Name: event, Run: run, storesEnd: len(hook.At(event, hooks)) > 0}
}

func (s *Sequence) prepareHook(rendered render.Hook, runID string) (*apply.Hook, error) {
	run, err := s.prepare(rendered, runID)
	if err == nil {
		s.Hooks = append(s.Hooks, run)
	}
	return run, err
}
