package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"
)

// inherited are the only variables of the operator's environment that a strategy sees.
var inherited = []string{"PATH", "TZ", "LANG", "LC_ALL", "SYSTEMROOT"}

// process is the operating system's side of a program, and go-plugin's runner for
// it. go-plugin sees the handshake line and none of the other output.
type process struct {
	config    Config
	cmd       *exec.Cmd
	output    *output
	handshake *handshake
	socketDir string

	life     context.Context // Ends, with a cause, when the process has exited or must.
	stop     context.CancelCauseFunc
	done     chan struct{} // Closed when the process is reaped and its output is read.
	released chan struct{} // Closed when go-plugin may learn of that.
}

// exitError is the cause of an end that the process chose itself.
type exitError struct{ state string }

func (e exitError) Error() string { return "it ended with " + e.state }

func newProcess(ctx context.Context, config Config) *process {
	p := &process{config: config, done: make(chan struct{}), released: make(chan struct{})}
	p.life, p.stop = context.WithCancelCause(ctx)
	p.output = newOutput(config, func() { p.stop(errFlood) })
	p.handshake = &handshake{rest: p.output.stream(), ready: make(chan struct{})}
	return p
}

// prepare takes over the environment and the directory that go-plugin made.
func (p *process) prepare(env []string, pluginDir string) (err error) {
	p.socketDir, err = claimSocketDir(pluginDir)
	if err != nil {
		return err
	}
	p.cmd = exec.CommandContext(p.life, p.config.Path)
	p.cmd.Env = append(env, plugin.EnvUnixSocketDir+"="+p.socketDir, "TMPDIR="+p.config.SocketDir) //nolint:gocritic // env is ours.
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	return nil
}

func (p *process) Start(context.Context) error {
	started := make(chan error)
	go p.run(started)
	return <-started
}

// run starts the process, reports on that, and stays until nothing is left of it.
func (p *process) run(started chan<- error) {
	// The parent-death signal is sent when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var stdin, stdout, stderr pipe
	err := errors.Join(stdin.open(), stdout.open(), stderr.open())
	defer stdin.close()
	defer stdout.close()
	defer stderr.close()
	if err == nil {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin.r, stdout.w, stderr.w
		isolate(p.cmd)
		err = p.cmd.Start()
	}
	if err != nil {
		started <- err
		return
	}
	killGroupOnClose(stdin.r, p.cmd.Process.Pid)
	_, _ = stdout.w.Close(), stderr.w.Close()
	started <- nil

	var readers sync.WaitGroup
	readers.Go(func() { drain(p.handshake, stdout.r) })
	readers.Go(func() { drain(p.output.stream(), stderr.r) })

	_ = p.cmd.Wait()
	p.stop(exitError{p.cmd.ProcessState.String()})
	endGroup(p.cmd.Process.Pid)
	// A child that left the process group may hold the pipes open for ever.
	giveUp := time.AfterFunc(time.Second, func() { stdout.close(); stderr.close() })
	readers.Wait()
	giveUp.Stop()
	close(p.done)
}

func drain(to io.WriteCloser, from io.Reader) {
	_, _ = io.CopyBuffer(to, struct{ io.Reader }{from}, make([]byte, 4096))
	_ = to.Close()
}

type pipe struct{ r, w *os.File }

func (p *pipe) open() (err error) {
	p.r, p.w, err = os.Pipe()
	return err
}

func (p *pipe) close() { _, _ = p.r.Close(), p.w.Close() }

// explainStart words go-plugin's error for a strategy's author.
func (p *process) explainStart(err error) error {
	if p.cmd == nil || p.cmd.Process == nil {
		if errors.Is(err, os.ErrNotExist) && p.cmd != nil {
			err = fmt.Errorf("%w (the file, its interpreter or its dynamic loader is missing)", err)
		}
		p.stop(fmt.Errorf("it could not be started: %w", err))
		close(p.done)
		return err
	}
	problem := p.handshake.problem(p.config.Redact)
	if problem == nil {
		return fmt.Errorf("its handshake is invalid: %w", err)
	}
	if !errors.Is(problem, errNoHandshake) {
		p.handshake.refusal = problem
		p.stop(problem)
	}
	return problem
}

// failure says why the process ended. It is valid once done is closed.
func (p *process) failure() error {
	cause := context.Cause(p.life)
	if !errors.As(cause, new(exitError)) {
		return cause
	}
	if p.handshake.refusal != nil {
		return p.handshake.refusal
	}
	if len(p.handshake.line) == 0 {
		cause = fmt.Errorf("%w before the handshake", cause)
	}
	if words := p.output.lastWords(); words != "" {
		return fmt.Errorf("%w, after printing: %s", cause, words)
	}
	return cause
}

// removeSocket unlinks the socket, which an open connection does not need. Nothing
// is then left on disk if the operator is killed.
func (p *process) removeSocket() {
	if p.socketDir != "" {
		_ = os.RemoveAll(p.socketDir)
	}
}

// Wait holds the news of an exit back until connecting is over, because go-plugin
// leaks a connection that is interrupted by it.
func (p *process) Wait(context.Context) error {
	<-p.released
	return nil
}

// Kill does nothing: go-plugin calls it for failures that Start also sees, and
// there the process is stopped with a reason.
func (*process) Kill(context.Context) error { return nil }

func (p *process) Stdout() io.ReadCloser         { return io.NopCloser(p.handshake) }
func (*process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*process) Diagnose(context.Context) string { return "" }
func (p *process) Name() string                  { return p.config.Path }

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

func (p *process) PluginToHost(network, address string) (string, string, error) {
	return network, address, checkAddress(network, address, p.socketDir)
}

func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
