package render

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// process is a render child, as its parent sees it. One goroutine uses it at a time, though any may kill it.
type process struct {
	command *exec.Cmd
	stdin   io.Closer
	pipe    pipe
	// lastWords is the start of what the child wrote to its standard error.
	lastWords firstBytes
	// digest is that of the chart that the child has loaded.
	digest string
	// idle retires the process when it has had no work for a while.
	idle *time.Timer
}

// inherited are the only variables that a child gets. The others may hold credentials.
var inherited = []string{"TZ", "ZONEINFO", "GODEBUG", "GORACE", "GOCOVERDIR", "SYSTEMROOT"}

func startProcess() (*process, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	p := &process{command: exec.Command(program)}
	p.command.Args = []string{"skeg-render"}
	// One thread renders. The other collects garbage, and notices when the parent has gone.
	p.command.Env = []string{marker + "=1", "GOMAXPROCS=2"}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			p.command.Env = append(p.command.Env, name+"="+value)
		}
	}
	p.command.Stderr = &p.lastWords
	stdin, inErr := p.command.StdinPipe()
	stdout, outErr := p.command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	replies := bufio.NewReader(stdout)
	p.stdin, p.pipe = stdin, pipe{replies, stdin}
	for line := ""; line != marker+"\n"; {
		line, err = replies.ReadString('\n')
		if err != nil {
			return nil, p.end()
		}
	}
	return p, nil
}

// render returns the child's last report. An error means that the process is of no more use.
func (p *process) render(ctx context.Context, request Request, memory int64) (report, error) {
	next := order{Render: &renderOrder{
		Directory: request.Recipe.Directory,
		Helm:      request.Recipe.Helm().Number(),
		Patches:   request.Recipe.Settings().Patches,
		Inputs:    request.Inputs,
		CanLookUp: request.Lookup != nil,
		Memory:    memory,
	}}
	if p.digest != request.Recipe.ChartDigest {
		p.digest, next.Render.Files = request.Recipe.ChartDigest, request.Recipe.Chart().Raw
	}
	for {
		var reply report
		if err := p.pipe.send(next); err != nil {
			return reply, err
		}
		if err := p.pipe.receive(&reply); err != nil || reply.Result != nil {
			return reply, err
		}
		body, err := request.Lookup(ctx, reply.Lookup)
		next = order{Answer: &answer{Body: body}}
		if err != nil {
			next.Answer.Failure = err.Error()
		}
	}
}

func (p *process) kill() {
	// It may have ended by itself.
	_ = p.command.Process.Kill()
}

// errKilled is in the error for a process that has ended without a word. Go has some for every crash.
var errKilled = errors.New("it was killed")

// end kills the process, waits for it, and returns how it ended.
func (p *process) end() error {
	p.kill()
	_ = p.stdin.Close()
	err := p.command.Wait()
	// What follows Go's first line about a crash is a dump of the stack.
	cause, _, _ := strings.Cut(p.lastWords.text.String(), "\n")
	if cause == "" {
		return fmt.Errorf("the render process ended: %w: %w", err, errKilled)
	}
	return fmt.Errorf("the render process ended: %w: %s", err, cause)
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ text strings.Builder }

func (f *firstBytes) Write(text []byte) (int, error) {
	const limit = 512
	f.text.Write(text[:min(len(text), limit-f.text.Len())])
	return len(text), nil
}
