package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// secret is what the faulty program prints wherever it can.
const secret = "hunter2-secret"

var (
	// faulty is the path of the misbehaving program.
	faulty string

	// roles are what this test binary does when a test starts it as a host of its own.
	roles = map[string]func() error{}
)

func TestMain(m *testing.M) {
	if role := roles[os.Getenv("HOST_TEST_ROLE")]; role != nil {
		if err := role(); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	dir, err := os.MkdirTemp("", "host-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	faulty = filepath.Join(dir, "faulty")
	if out, err := exec.Command("go", "build", "-o", faulty, "../internal/faulty").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	m.Run()
}

// install returns a directory that has the faulty program under each name.
func install(t testing.TB, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		must(t, os.Symlink(faulty, filepath.Join(dir, "skeg-strategy-"+name)))
	}
	return dir
}

// fixture is a host whose log and metrics can be read.
type fixture struct {
	*host.Host
	t        testing.TB
	registry *prometheus.Registry

	mu    sync.Mutex
	lines []string
}

// patient is a time-out that a busy machine does not reach.
const patient = 2 * time.Minute

func start(t testing.TB, timeout time.Duration, names ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, registry: prometheus.NewRegistry()}
	var err error
	f.Host, err = host.New(host.Options{
		Dirs:    []string{install(t, names...)},
		Timeout: timeout,
		Metrics: f.registry,
		Redact:  strings.NewReplacer(secret, "***").Replace,
		Log: funcr.New(func(_, line string) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.lines = append(f.lines, line)
		}, funcr.Options{}),
	})
	must(t, err)
	t.Cleanup(func() {
		f.Close()
		if strings.Contains(f.log(), secret) {
			t.Errorf("the log shows the secret:\n%s", f.log())
		}
	})
	return f
}

func (f *fixture) log() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.lines, "\n")
}

func request(do, text string) strategy.Request {
	return strategy.Request{Options: strategy.Options{"do": do, "text": text}, Desired: strategy.Object{}, Live: strategy.Object{}}
}

func (f *fixture) do(name, do string) ([]host.Result, error) {
	return f.Check(f.t.Context(), name, []strategy.Request{request(do, "")})
}

// pid waits until a strategy answers, and returns its process's id.
func (f *fixture) pid(name string) (pid int) {
	f.t.Helper()
	eventually(f.t, "an answer from "+name, func() bool {
		results, err := f.do(name, "process")
		if err == nil {
			pid, err = strconv.Atoi(results[0].Answer.Record)
		}
		return err == nil
	})
	return pid
}

// metric returns a counter's value, or a histogram's count, or -1 if there is none.
func (f *fixture) metric(metric, name string) int {
	families, err := f.registry.Gather()
	must(f.t, err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == metric && m.GetLabel()[0].GetValue() == name {
				return int(m.GetCounter().GetValue()) + int(m.GetHistogram().GetSampleCount())
			}
		}
	}
	return -1
}

func (f *fixture) restarts(name string) int { return f.metric("skeg_strategy_restarts_total", name) }

func (f *fixture) calls(name string) int {
	return f.metric("skeg_strategy_call_duration_seconds", name)
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patient); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), secret) {
		t.Errorf("got the error %v, want one with %q and no secret", err, text)
	}
}
