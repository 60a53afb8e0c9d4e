package clustercmd

import (
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/inspect"
)

// survey is what diff and plan share: the flags that pick resources in a cluster, and a look at each with the operator's engine.
type survey struct {
	project   project.Project
	format    show.Format
	colour    show.Choice
	selection project.Selection
}

func (s *survey) addFlags(command *cobra.Command) {
	s.project.AddFlags(command)
	s.project.Connection.AddNamespace(command)
	s.format.AddFlag(command)
	s.colour.Value = "auto"
	s.colour.AddFlag(command, "color", "", "when to colour the output; auto is on a terminal, unless NO_COLOR is set", "auto", "always", "never")
	s.selection.AddFlags(command)
	command.ValidArgsFunction = connect.Completion(s.project.CompleteTargets)
}

func (s *survey) picker(command *cobra.Command, targets []connect.Target) project.Picker {
	return s.selection.Picker(command, s.project.Connection, targets)
}

func (s *survey) palette(command *cobra.Command) show.Palette {
	return show.Palette(s.colour.Value == "always") || s.colour.Value == "auto" && show.PaletteFor(command.OutOrStdout())
}

// concurrentInspections hides the round trips to a distant cluster without loading it much.
const concurrentInspections = 4

// subject is one resource, with what it takes to look at it.
type subject struct {
	project.Sample
	project   *project.Project
	inspector *inspect.Inspector
}

// inspectEach looks at each resource of some sites, and shows how far it has come. What is wrong with one resource is for look to report.
func inspectEach[T any](command *cobra.Command, verb string, sites []project.Site, look func(subject) T) ([]T, error) {
	var subjects []subject
	var estimated atomic.Bool
	for _, s := range sites {
		inspector, err := s.Inspector(command.Context(), func() { estimated.Store(true) })
		if err != nil {
			return nil, err
		}
		defer inspector.Close()
		for _, resource := range s.Resources {
			subjects = append(subjects, subject{resource, s.Project, inspector})
		}
	}
	progress := show.StartProgress(command.ErrOrStderr(), verb, "resource", len(subjects))
	items := make([]T, len(subjects))
	var running errgroup.Group
	running.SetLimit(concurrentInspections)
	for i, one := range subjects {
		running.Go(func() error {
			defer progress.Step()
			items[i] = look(one)
			return command.Context().Err()
		})
	}
	err := running.Wait()
	progress.Stop()
	if estimated.Load() {
		show.Warnf(command, "you may not make dry runs, so this is an estimate: it lacks the server's defaults, webhooks and refusals")
	}
	return items, err
}
