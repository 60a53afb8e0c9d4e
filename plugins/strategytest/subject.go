package strategytest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/internal/protocol"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// subject is the strategy under test: a running program, or a Go value.
type subject interface {
	Describe(ctx context.Context, options strategy.Options) (strategy.Description, error)
	Check(ctx context.Context, requests []strategy.Request) ([]program.Result, error)
	Stop()
}

type opener func(context.Context) (subject, error)

func executable(path string, config program.Config) opener {
	return func(ctx context.Context) (subject, error) {
		config := config
		var err error
		config.Path, err = filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		config.SocketDir, err = program.SocketDir()
		if err != nil {
			return nil, err
		}
		return program.Start(ctx, config)
	}
}

// broke tells a crash, a hang or a panic from an error that a strategy means.
func broke(err error) bool {
	return errors.As(err, new(*program.EndedError)) || err != nil && strings.HasPrefix(err.Error(), protocol.PanicPrefix)
}

// inProcess calls a Go value, which like a program has its own copy of everything.
type inProcess struct{ strategy strategy.Strategy }

func (inProcess) Stop() {}

func (p inProcess) Describe(_ context.Context, options strategy.Options) (_ strategy.Description, err error) {
	defer catch(&err)
	options, err = throughJSON(options)
	if err != nil {
		return strategy.Description{}, err
	}
	return p.strategy.Describe(options)
}

func (p inProcess) Check(_ context.Context, requests []strategy.Request) ([]program.Result, error) {
	results := make([]program.Result, len(requests))
	for i, request := range requests {
		results[i].Answer, results[i].Err = p.check(program.CloneRequest(request))
	}
	return results, nil
}

func (p inProcess) check(request strategy.Request) (_ strategy.Answer, err error) {
	defer catch(&err)
	request.Options, err = throughJSON(request.Options)
	if err != nil {
		return strategy.Answer{}, err
	}
	answer, err := p.strategy.Check(request)
	if err != nil {
		return strategy.Answer{}, err
	}
	answer.Object, err = throughJSON(answer.Object)
	if err != nil {
		return strategy.Answer{}, fmt.Errorf("%w: its object is not JSON: %w", program.ErrBadAnswer, err)
	}
	return program.Vet(answer, &request)
}

func throughJSON(object strategy.Object) (strategy.Object, error) {
	data, err := protocol.Encode(object)
	if err != nil {
		return nil, err
	}
	return protocol.Decode(data)
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s%v\n%s", protocol.PanicPrefix, cause, debug.Stack())
	}
}
