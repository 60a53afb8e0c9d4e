package project

import (
	"context"
	"errors"
	"fmt"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Strategies asks strategy programs about themselves.
type Strategies struct{ *host.Host }

// StartStrategies returns a host of strategy programs, for the caller to close.
func (p *Project) StartStrategies() (Strategies, error) {
	programs, err := host.New(host.Options{Dirs: p.Options().StrategyDirs})
	return Strategies{programs}, err
}

// Describe adds the nearest spelling to the error for an unknown strategy.
func (s Strategies) Describe(ctx context.Context, name string, options strategy.Options) (strategy.Description, error) {
	description, err := s.Host.Describe(ctx, name, options)
	if errors.Is(err, host.ErrNotFound) {
		var names []string
		for _, executable := range s.List() {
			names = append(names, executable.Name)
		}
		if nearest := spelling.Nearest(name, names); nearest != "" && nearest != name {
			err = fmt.Errorf("%w; did you mean %q?", err, nearest)
		}
	}
	return description, err
}

func (s Strategies) checker(ctx context.Context) config.StrategyChecker {
	return func(name string, options strategy.Options) error {
		if _, err := s.Describe(ctx, name, options); err != nil {
			return err
		}
		return drift.NewStrategies(s.Host).Validate(ctx, name, options)
	}
}
