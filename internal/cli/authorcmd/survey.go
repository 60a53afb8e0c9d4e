package authorcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/inspect"
)

// The exit statuses of diff and plan, which are those of kubectl diff.
const (
	exitDifferent = 1
	exitError     = 2
)

// exitByDifference makes a command's outcome its exit status.
func exitByDifference(command *cobra.Command, run func(*cobra.Command, []string) (different bool, err error)) {
	command.RunE = func(command *cobra.Command, args []string) error {
		different, err := run(command, args)
		switch {
		case err != nil:
			return exit{exitError, err}
		case different:
			return exit{code: exitDifferent}
		}
		return nil
	}
	// A mistyped flag must not read as a difference.
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return exit{exitError, fmt.Errorf("%w; see %s --help", err, command.CommandPath())}
	})
}

// survey is what diff and plan share: the flags that pick resources in a cluster, and a look at each with the operator's engine.
type survey struct {
	project       project
	format        format
	colour        choice
	selector      string
	allNamespaces bool
}

func (s *survey) addFlags(command *cobra.Command) {
	s.project.addFlags(command)
	s.project.connection.addNamespaceFlag(command)
	s.format.addFlag(command)
	s.colour.value = "auto"
	s.colour.addFlag(command, "color", "", "when to colour the output; auto is on a terminal, unless NO_COLOR is set", "auto", "always", "never")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "take resources in every namespace")
	command.Flags().StringVarP(&s.selector, "selector", "l", "", "take only resources with these labels, such as tier=gold")
	command.ValidArgsFunction = completion(s.completeTargets)
}

// open loads the project, and returns an inspector for the caller to close.
func (s *survey) open(command *cobra.Command) (*inspect.Inspector, error) {
	programs, err := s.project.load(command)
	if err != nil {
		return nil, err
	}
	// The inspector runs its own, whose output is masked.
	programs.Close()
	access, _, err := s.project.connection.config()
	if err != nil {
		return nil, err
	}
	p := &s.project
	return inspect.New(command.Context(), access, p.watches, p.recipes, p.overlay, p.options())
}

// find returns the resources that the arguments and flags pick, even beside an error.
func (s *survey) find(command *cobra.Command, targets []target) ([]sample, error) {
	if byName(targets) && (s.allNamespaces || s.selector != "") {
		return nil, errors.New("a name cannot be combined with --all-namespaces or --selector")
	}
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	access, namespace, err := s.project.connection.config()
	if err != nil {
		return nil, err
	}
	scope := "the namespace " + namespace
	if s.allNamespaces {
		namespace, scope = "", "any namespace"
	}
	f, err := newFinder(access, s.project.watches, namespace)
	if err != nil {
		return nil, err
	}
	resources, err := f.find(command.Context(), targets, selector)
	if len(resources) == 0 && err == nil {
		command.PrintErrf("No watched resources found in %s.\n", scope)
	}
	return resources, err
}

func (s *survey) palette(command *cobra.Command) palette {
	return palette(s.colour.value == "always") || s.colour.value == "auto" && paletteFor(command.OutOrStdout())
}

// concurrentInspections hides the round trips to a distant cluster without loading it much.
const concurrentInspections = 4

// inspectEach looks at each resource, and shows how far it has come. It fails only if it is interrupted.
func inspectEach[T any](command *cobra.Command, verb string, resources []sample, look func(sample) T) ([]T, error) {
	progress := startProgress(command.ErrOrStderr(), verb, "resource", len(resources))
	defer progress.stop()
	items := make([]T, len(resources))
	var running errgroup.Group
	running.SetLimit(concurrentInspections)
	for i, resource := range resources {
		running.Go(func() error {
			defer progress.step()
			items[i] = look(resource)
			return command.Context().Err()
		})
	}
	return items, running.Wait()
}
