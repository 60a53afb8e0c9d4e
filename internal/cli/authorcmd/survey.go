package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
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
	format        show.Format
	colour        show.Choice
	selector      string
	allNamespaces bool
}

func (s *survey) addFlags(command *cobra.Command) {
	s.project.addFlags(command)
	s.project.connection.AddNamespace(command)
	s.format.AddFlag(command)
	s.colour.Value = "auto"
	s.colour.AddFlag(command, "color", "", "when to colour the output; auto is on a terminal, unless NO_COLOR is set", "auto", "always", "never")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "take resources in every namespace")
	command.Flags().StringVarP(&s.selector, "selector", "l", "", "take only resources with these labels, such as tier=gold")
	command.ValidArgsFunction = connect.Completion(s.completeTargets)
}

// picker finds the resources that the arguments and flags name.
func (s *survey) picker(command *cobra.Command, targets []connect.Target) picker {
	return func(watches []config.Watch) ([]sample, error) {
		if connect.ByName(targets) && (s.allNamespaces || s.selector != "") {
			return nil, errors.New("a name cannot be combined with --all-namespaces or --selector")
		}
		selector, err := labels.Parse(s.selector)
		if err != nil {
			return nil, fmt.Errorf("--selector: %w", err)
		}
		access, namespace, err := s.project.connection.Config()
		if err != nil {
			return nil, err
		}
		scope := "the namespace " + namespace
		if s.allNamespaces {
			namespace, scope = "", "any namespace"
		}
		f, err := newFinder(access, watches, namespace)
		if err != nil {
			return nil, err
		}
		resources, err := f.find(command.Context(), targets, selector)
		if len(resources) == 0 && err == nil {
			command.PrintErrf("No watched resources found in %s.\n", scope)
		}
		return resources, err
	}
}

func (s *survey) palette(command *cobra.Command) show.Palette {
	return show.Palette(s.colour.Value == "always") || s.colour.Value == "auto" && show.PaletteFor(command.OutOrStdout())
}

// concurrentInspections hides the round trips to a distant cluster without loading it much.
const concurrentInspections = 4

// subject is one resource, with what it takes to look at it.
type subject struct {
	sample
	project   *project
	inspector *inspect.Inspector
}

// inspectEach looks at each resource of some sites, and shows how far it has come. What is wrong with one resource is for look to report.
func inspectEach[T any](command *cobra.Command, verb string, sites []site, look func(subject) T) ([]T, error) {
	var subjects []subject
	var estimated atomic.Bool
	for _, s := range sites {
		inspector, err := s.inspector(command.Context(), func() { estimated.Store(true) })
		if err != nil {
			return nil, err
		}
		defer inspector.Close()
		for _, resource := range s.resources {
			subjects = append(subjects, subject{resource, s.project, inspector})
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

// inspector returns one for the caller to close. It calls onEstimate when it has to do without a dry run.
func (p *project) inspector(ctx context.Context, onEstimate func()) (*inspect.Inspector, error) {
	access, _, err := p.connection.Config()
	if err != nil {
		return nil, err
	}
	options := p.options()
	// Whoever acts as the operator's account wants to see what its role lacks.
	if !p.connection.ImpersonatesAccount() {
		options.OnForbiddenDryRun = onEstimate
	}
	return inspect.New(ctx, access, p.watches, p.recipes, p.overlay, options)
}

// isEmpty reports whether some sites have no resource.
func isEmpty(sites []site) bool {
	return !slices.ContainsFunc(sites, func(s site) bool { return len(s.resources) > 0 })
}

// completeTargets offers KIND/NAME, or names after a kind.
func (s *survey) completeTargets(ctx context.Context, args []string, typed string) ([]string, error) {
	all, _ := config.Read(s.project.input())
	config, namespace, err := s.project.connection.Config()
	if err != nil {
		return nil, err
	}
	config.Timeout = connect.CompletionTimeout
	f, err := newFinder(config, all, namespace)
	if err != nil {
		return nil, err
	}
	var targets []connect.Target
	prefix := func(found sample) string { return strings.ToLower(found.watch.GVK.Kind) + "/" }
	if kind, _, chosen := strings.Cut(typed, "/"); chosen {
		targets, prefix = []connect.Target{{Kind: kind}}, func(sample) string { return kind + "/" }
	} else if len(args) > 0 && !strings.Contains(args[0], "/") {
		targets, prefix = []connect.Target{{Kind: args[0]}}, func(sample) string { return "" }
	}
	found, err := f.find(ctx, targets, labels.Everything())
	words := make([]string, len(found))
	for i, sample := range found {
		words[i] = prefix(sample) + sample.resource.GetName()
	}
	return words, err
}
