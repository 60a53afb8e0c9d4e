package phase

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/skeg-operator/skeg/internal/release"
)

func TestASequenceGoesOnWhereItWas(t *testing.T) {
	failure := errors.New("refused")
	for name, c := range map[string]struct {
		done              []string
		fails             string
		wantRun, wantDone []string
	}{
		"from the start":       {wantRun: []string{"first", "", Write}, wantDone: []string{"first", Write}},
		"after the first":      {done: []string{"first"}, wantRun: []string{"", Write}, wantDone: []string{"first", Write}},
		"after all":            {done: []string{"first", Write}, wantRun: []string{""}, wantDone: []string{"first", Write}},
		"up to one that fails": {fails: "first", wantRun: []string{"first"}},
	} {
		var run []string
		phaseOf := func(name string) Phase {
			return Phase{Name: name, Run: func(context.Context) error {
				run = append(run, name)
				if name != "" && name == c.fails {
					return failure
				}
				return nil
			}}
		}
		s := NewSequence(&release.Progress{Done: c.done}, nil, nil)
		err := s.Run(t.Context(), phaseOf("first"), phaseOf(""), phaseOf(Write))
		if !slices.Equal(run, c.wantRun) || !slices.Equal(s.Progress.Done, c.wantDone) || (err != nil) != (c.fails != "") {
			t.Errorf("%s: ran %q, done %q, error %v", name, run, s.Progress.Done, err)
		}
	}
}

func TestASequenceHasAdvancedOnlyOnceThatIsStored(t *testing.T) {
	outcome := errors.New("no answer")
	s := NewSequence(&release.Progress{Done: []string{"first"}}, func(context.Context) error { return outcome }, nil)
	s.Progress.Done = append(s.Progress.Done, Write)
	if err := s.Save(t.Context()); err == nil || s.Advanced {
		t.Errorf("after a failed write: error %v, advanced %t", err, s.Advanced)
	}
	outcome = nil
	if err := s.Save(t.Context()); err != nil || !s.Advanced {
		t.Errorf("after a write: error %v, advanced %t", err, s.Advanced)
	}
}
