// Package authorcmd holds the commands for chart authors: validate and explain,
// which need no cluster, and diff, which only reads one. They run the operator's own
// loader, strategies and drift engine.
package authorcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Commands returns validate, explain and diff.
func Commands() []*cobra.Command {
	commands := []*cobra.Command{validateCommand(), explainCommand(), diffCommand()}
	for _, command := range commands {
		command.SilenceUsage, command.SilenceErrors = true, true
	}
	return commands
}

// exit sets the exit status. With no cause, all has been said already.
type exit struct {
	code  int
	cause error
}

func (e exit) ExitCode() int { return e.code }
func (e exit) Unwrap() error { return e.cause }

func (e exit) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

// project is the flags that locate an operator's watches and strategies.
type project struct {
	watchesFile  string
	strategyDirs []string
	// recipes is set by load.
	recipes recipe.Book
}

func (p *project) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&p.watchesFile, "watches-file", "watches.yaml", "path of the watches file")
	flags.StringArrayVar(&p.strategyDirs, "strategy-dir", nil, "directory to search for skeg-strategy-NAME before skeg's own; can be repeated")
	cobra.CheckErr(command.MarkFlagFilename("watches-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagDirname("strategy-dir"))
}

// load reads and checks the watches file as the operator does, and prints its
// warnings. The caller closes the strategies.
func (p *project) load(command *cobra.Command) (*config.File, strategies, error) {
	file, recipes, err := recipe.Load(p.watchesFile)
	if err != nil {
		return nil, strategies{}, err
	}
	p.recipes = recipes
	for _, warning := range file.Warnings {
		warnf(command, "%s", warning)
	}
	programs, err := p.startStrategies()
	if err != nil {
		return nil, strategies{}, err
	}
	if err := programs.check(command.Context(), file); err != nil {
		programs.Close()
		return nil, strategies{}, err
	}
	return file, programs, nil
}

// strategies asks strategy programs about themselves.
type strategies struct{ *host.Host }

func (p *project) startStrategies() (strategies, error) {
	programs, err := host.New(host.Options{Dirs: p.strategyDirs})
	return strategies{programs}, err
}

// describe adds the nearest spelling to the error for an unknown strategy.
func (s strategies) describe(ctx context.Context, name string, options strategy.Options) (strategy.Description, error) {
	description, err := s.Describe(ctx, name, options)
	if errors.Is(err, host.ErrNotFound) {
		var names []string
		for _, executable := range s.List() {
			names = append(names, executable.Name)
		}
		if nearest := config.Nearest(name, names); nearest != "" && nearest != name {
			err = fmt.Errorf("%w; did you mean %q?", err, nearest)
		}
	}
	return description, err
}

func (s strategies) check(ctx context.Context, file *config.File) error {
	return file.CheckStrategies(func(name string, options strategy.Options) error {
		_, err := s.describe(ctx, name, options)
		return err
	})
}
