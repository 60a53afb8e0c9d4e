// Package program runs one strategy executable, once, and calls it. Whatever the
// executable does, the caller gets an answer or an error in bounded time, and
// nothing is left behind. Restarting is the caller's job.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skeg-operator/skeg/plugins/internal/protocol"
)

// DefaultTimeout bounds a start, and each call, unless Config says otherwise.
const DefaultTimeout = 10 * time.Second

var (
	// ErrHung is in the failure of a program that missed a deadline.
	ErrHung = errors.New("it did not answer")

	// ErrBadAnswer is in the error for an answer that the protocol does not allow.
	ErrBadAnswer = errors.New("the strategy's answer is invalid")

	errStopped = errors.New("it was stopped")
)

// Config says what to run, and how.
type Config struct {
	// Path is the executable.
	Path string
	// SocketDir is a result of [SocketDir].
	SocketDir string
	// Timeout bounds the start, and each call.
	Timeout time.Duration
	// Redact masks secrets in text that comes from the program. It may be nil.
	Redact func(string) string
	// Output gets the lines that the program prints, redacted and rate-limited. It may be nil.
	Output func(line string)
}

// Program is a running strategy.
type Program struct {
	config  Config
	process *process
	client  protocol.StrategyClient
}

// EndedError is the error of a program that has ended, as opposed to an error that
// it answered with.
type EndedError struct{ Cause error }

func (e *EndedError) Error() string { return e.Cause.Error() }
func (e *EndedError) Unwrap() error { return e.Cause }

// Start runs the executable and connects to it. Its error is an [*EndedError].
// The program is killed when ctx ends.
func Start(ctx context.Context, config Config) (*Program, error) {
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	if config.Redact == nil {
		config.Redact = func(text string) string { return text }
	}
	if config.Output == nil {
		config.Output = func(string) {}
	}
	p := &Program{config: config, process: newProcess(ctx, config)}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		VersionedPlugins: protocol.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		// Without AutoMTLS, go-plugin panics on a certificate that it did not ask for.
		AutoMTLS:    true,
		SkipHostEnv: true,
		// The process reads the real standard error: go-plugin panics on some JSON there.
		Logger:              hclog.NewNullLogger(),
		PluginLogBufferSize: 16,
		SyncStdout:          p.process.output.stream(),
		SyncStderr:          p.process.output.stream(),
		StartTimeout:        2 * config.Timeout,
		UnixSocketConfig:    &plugin.UnixSocketConfig{TempDir: config.SocketDir},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, dir string) (runner.Runner, error) {
			return p.process, p.process.prepare(cmd.Env, dir)
		},
		GRPCDialOptions: []grpc.DialOption{
			// The socket is unlinked once connected, so an idle connection must stay open.
			grpc.WithIdleTimeout(0),
			grpc.WithDisableRetry(),
			grpc.WithStaticStreamWindowSize(protocol.WindowBytes),
			grpc.WithStaticConnWindowSize(protocol.WindowBytes),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxMessageBytes)),
		},
	})

	deadline := time.AfterFunc(config.Timeout, func() {
		p.process.stop(fmt.Errorf("%w the handshake within %s", ErrHung, config.Timeout))
	})
	err := p.connect(client)
	deadline.Stop()
	p.process.removeSocket()
	if err != nil {
		err = p.abandon(err)
	}
	go func() {
		<-p.Done()
		close(p.process.released)
		client.Kill() // Only closes the connection by now, so it cannot block.
	}()
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) connect(client *plugin.Client) error {
	connection, err := client.Client()
	if err != nil {
		return p.process.explainStart(err)
	}
	// go-plugin hides a failure to connect, and a call brings out the reason. Any answer shows
	// that there is a connection, also that of a program without a health service.
	if err := connection.Ping(); status.Code(err) == codes.Unavailable {
		return fmt.Errorf("connecting to it failed: %s", status.Convert(err).Message())
	}
	p.client = protocol.NewStrategyClient(connection.(*plugin.GRPCClient).Conn)
	return nil
}

// call makes one call under the deadline, and ends the program if that fails.
func call[In, Out any](ctx context.Context, p *Program, method func(context.Context, In, ...grpc.CallOption) (Out, error), in In) (Out, error) {
	// gRPC gets no deadline, not even the caller's: the other end would enforce it
	// too, perhaps first, and that would look like a failure of the program.
	callCtx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	deadline := time.AfterFunc(p.config.Timeout, func() {
		p.process.stop(fmt.Errorf("%w within %s", ErrHung, p.config.Timeout))
		cancel()
	})
	defer deadline.Stop()

	out, err := method(callCtx, in)
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, ctx.Err()
	case status.Code(err) == codes.Unavailable:
		return out, p.abandon(errors.New("it closed the connection"))
	}
	return out, p.abandon(fmt.Errorf("a call failed with the gRPC status %s: %s", status.Code(err), status.Convert(err).Message()))
}

// abandon ends the program for the given reason, unless it is about to give a
// better one by exiting.
func (p *Program) abandon(reason error) error {
	select {
	case <-p.process.life.Done():
	case <-time.After(250 * time.Millisecond):
	}
	p.process.stop(errors.New(p.config.Redact(reason.Error())))
	return p.Wait()
}

// Done is closed once the program has ended, for whatever reason.
func (p *Program) Done() <-chan struct{} { return p.process.done }

// Wait waits for the program to end, and returns the reason as an [*EndedError].
func (p *Program) Wait() error {
	<-p.Done()
	return &EndedError{Cause: p.process.failure()}
}

// Stop kills the program and waits for it. A strategy has no state to save.
func (p *Program) Stop() {
	p.process.stop(errStopped)
	<-p.Done()
}
