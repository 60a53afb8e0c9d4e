package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	kjson "sigs.k8s.io/json"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func TestEveryFieldCrossesTheWire(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	desired := strategy.Object{"big": int64(math.MaxInt64), "half": 0.5, "text": "<é\x00>", "list": []any{nil, true, map[string]any{}}}
	requests := []strategy.Request{{
		Options: strategy.Options{"do": "echo"}, Desired: desired, Live: strategy.Object{"live": []any{}}, Candidate: strategy.Object{"candidate": ""},
		OwnershipUnknown: true, Record: "record", Key: []byte{0, 0xff}, Written: true,
		Schema:  &strategy.Schema{Keys: []string{"port"}, Elem: &strategy.Schema{Default: int64(80)}},
		DryRuns: []strategy.DryRun{{Rejection: "no"}, {Result: strategy.Object{"result": int64(1)}}},
	}, {
		Options: strategy.Options{"do": "echo"}, Desired: desired, Live: strategy.Object{}, Candidate: desired,
	}}
	results, err := f.Check(t.Context(), "good", requests)
	must(t, err)
	for i, result := range results {
		must(t, result.Err)
		data, err := json.Marshal(result.Answer.Object["request"])
		must(t, err)
		var got strategy.Request
		must(t, kjson.UnmarshalCaseSensitivePreserveInts(data, &got))
		if diff := cmp.Diff(requests[i], got); diff != "" {
			t.Errorf("request %d (-sent +received):\n%s", i, diff)
		}
		result.Answer.Object = nil
		if diff := cmp.Diff(strategy.Answer{Verdict: strategy.NeedsDryRun, Paths: []string{"/a"}, Record: "r"}, result.Answer); diff != "" {
			t.Errorf("answer %d (-want +got):\n%s", i, diff)
		}
	}
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	options := strategy.Options{"do": "describe", "text": "well"}
	want := strategy.Description{Summary: "Misbehaves well", Leaves: []string{"/spec/replicas"}, RecordAnnotation: "example.com/record", WantsSchema: true}
	for _, when := range []string{"at first", "from memory", "with the program gone"} {
		got, err := f.Describe(t.Context(), "good", options)
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", when, diff)
		}
		got.Leaves[0] = "changed by the caller"
		if when == "from memory" {
			f.Close()
		}
	}
	if calls := f.calls("good"); calls != 1 {
		t.Errorf("it took %d calls, want 1", calls)
	}
	if _, err := f.Describe(t.Context(), "good", nil); !errors.Is(err, host.ErrUnavailable) {
		t.Errorf("other options after Close: got %v", err)
	}
}

func TestRefusedOptionsAreNotAFailure(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	pid := f.pid("good")
	for text, options := range map[string]strategy.Options{
		`unknown option "***"`:  {secret: true},
		"panicked: in Describe": {"do": "panic"},
		"not JSON":              {"do": math.NaN()},
	} {
		_, err := f.Describe(t.Context(), "good", options)
		wantText(t, err, text)
		if errors.Is(err, host.ErrUnavailable) || errors.Is(err, host.ErrNotFound) {
			t.Errorf("%v is not a plain refusal", err)
		}
	}
	if f.pid("good") != pid {
		t.Error("the program was restarted")
	}
}

func TestOneObjectsErrorSparesItsBatch(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	for text, bad := range map[string]strategy.Request{
		"panicked: over ***":     request("panic", ""),
		"no luck with ***":       request("error", "no luck with "+secret),
		"no valid verdict":       request("no-verdict", ""),
		"no object":              request("no-object", ""),
		"encoding the answer":    request("unencodable", ""),
		"answer is too large":    request("huge", ""),
		"record is not UTF-8":    request("binary-record", ""),
		"strategy: json":         {Live: strategy.Object{"n": math.Inf(1)}},
		"strategy: it is too la": {Key: make([]byte, 64<<20)},
	} {
		results, err := f.Check(t.Context(), "good", []strategy.Request{request("", ""), bad, request("", "")})
		must(t, err)
		wantText(t, results[1].Err, text)
		if results[0].Answer.Verdict != strategy.InSync || results[2].Answer.Verdict != strategy.InSync {
			t.Errorf("%s: its neighbours got %v and %v", text, results[0], results[2])
		}
	}
	if restarts := f.restarts("good"); restarts != 0 {
		t.Errorf("got %d restarts", restarts)
	}
}

func TestMalformedAnswersFailTheirObject(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "raw")
	for do, text := range map[string]string{
		"not-json": "invalid object", "not-an-object": "not an object", "future-verdict": "no valid verdict",
	} {
		results, err := f.do("raw", do)
		must(t, err)
		wantText(t, results[0].Err, text)
	}
}

func TestBatchesBeyondTheMessageLimitKeepTheirOrder(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	requests := make([]strategy.Request, 300)
	for i := range requests {
		requests[i] = strategy.Request{Desired: strategy.Object{"i": int64(i)}, Live: strategy.Object{}}
	}
	key := make([]byte, 40<<20)
	requests[7].Key, requests[8].Key = key, key
	requests[200].Desired["data"] = strings.Repeat("x", 5<<20)
	results, err := f.Check(t.Context(), "good", requests)
	must(t, err)
	for i, request := range requests {
		if !jsonvalue.Equal(results[i].Answer.Object, request.Desired) {
			t.Fatalf("result %d is for request %v, with the error %v", i, results[i].Answer.Object["i"], results[i].Err)
		}
	}
}

func TestCallsAreConcurrentAndShareOneProcess(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	if f.calls("good") != -1 {
		t.Error("the strategy was started before it was needed")
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := f.do("good", "meet"); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if calls, restarts := f.calls("good"), f.restarts("good"); calls != 8 || restarts != 0 {
		t.Errorf("got %d calls and %d restarts, want 8 and 0", calls, restarts)
	}
}

func TestACallerThatGivesUpDoesNotEndTheProgram(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	pid := f.pid("good")
	// Many times, because the two ends could race over whose deadline it is.
	for range 50 {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		_, err := f.Check(ctx, "good", []strategy.Request{request("hang", "")})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, host.ErrUnavailable) {
			t.Fatalf("got %v, want the context's error", err)
		}
	}
	if f.pid("good") != pid {
		t.Error("the program was restarted")
	}
}

func TestTheEnvironmentIsScrubbed(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "x")
	t.Setenv("PLUGIN_PROTOCOL_VERSIONS", "7")
	t.Setenv("TZ", "UTC")
	results, err := start(t, patient, "good").do("good", "process")
	must(t, err)
	env := results[0].Answer.Paths
	for _, variable := range env {
		name, _, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "PLUGIN_") && !slices.Contains([]string{"SKEG_PLUGIN", "PATH", "TMPDIR", "TZ", "LANG", "LC_ALL"}, name) {
			t.Errorf("the program sees %s", name)
		}
	}
	if !slices.Contains(env, "TZ=UTC") || !slices.Contains(env, "PLUGIN_PROTOCOL_VERSIONS=1") {
		t.Errorf("got the environment %q", env)
	}
}

func TestANameNeverNamesAPath(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good", "Good", "a.b")
	dir := f.Dirs()[0]
	must(t, os.Mkdir(filepath.Join(dir, "skeg-strategy-dir"), 0o700))
	for _, name := range []string{"", ".", "..", "dir/../skeg-strategy-good", "../" + filepath.Base(dir) + "/skeg-strategy-good", faulty, `a\b`, "good\n", "good\x00", "Good", "a.b", "-good", strings.Repeat("a", 64)} {
		_, err := f.do(name, "")
		wantText(t, err, "not a strategy's name")
		if !errors.Is(err, host.ErrNotFound) || f.calls(name) != -1 {
			t.Errorf("%q: got %v, and %d calls", name, err, f.calls(name))
		}
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	first, second := install(t, "both"), install(t, "both", "plain", "second")
	path := func(dir, name string) string { return filepath.Join(dir, "skeg-strategy-"+name) }
	must(t, os.WriteFile(path(first, "plain"), nil, 0o600))
	must(t, os.WriteFile(path(first, "text"), nil, 0o600))
	h, err := host.New(host.Options{Dirs: []string{first, "", filepath.Join(first, "absent"), second, first}})
	must(t, err)
	defer h.Close()

	if diff := cmp.Diff([]host.Executable{
		{Name: "both", Path: path(first, "both")},
		{Name: "both", Path: path(second, "both"), Problem: "hidden by " + path(first, "both")},
		{Name: "plain", Path: path(first, "plain"), Problem: "not executable"},
		{Name: "plain", Path: path(second, "plain")},
		{Name: "second", Path: path(second, "second")},
		{Name: "text", Path: path(first, "text"), Problem: "not executable"},
	}, h.List()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	_, err = h.Describe(t.Context(), "text", nil)
	for _, text := range []string{first, second, filepath.Dir(os.Args[0]), "not executable", "found: both, plain, second"} {
		wantText(t, err, text)
	}
	_, err = h.Describe(t.Context(), "late", nil)
	if !errors.Is(err, host.ErrNotFound) {
		t.Errorf("got %v before it was installed", err)
	}
	must(t, os.Symlink(faulty, path(second, "late")))
	_, err = h.Describe(t.Context(), "late", nil)
	must(t, err)
}

func TestHostsShareARegisterer(t *testing.T) {
	t.Parallel()
	f := start(t, patient, "good")
	other, err := host.New(host.Options{Dirs: f.Dirs(), Metrics: f.registry})
	must(t, err)
	defer other.Close()
	_, err = other.Describe(t.Context(), "good", nil)
	must(t, err)
	f.pid("good")
	if calls := f.calls("good"); calls != 2 {
		t.Errorf("got %d calls, want 2", calls)
	}
}

// BenchmarkCheck is the round trip of a release of 15 objects of 2 KiB each.
func BenchmarkCheck(b *testing.B) {
	f := start(b, patient, "good")
	var env []any
	for i := range 40 {
		env = append(env, map[string]any{"name": fmt.Sprint("VARIABLE_", i), "value": "a value of some length"})
	}
	object := strategy.Object{"spec": map[string]any{"env": env}}
	requests := slices.Repeat([]strategy.Request{{Desired: object, Live: object, Candidate: jsonvalue.Clone(object)}}, 15)
	f.pid("good")
	b.ReportAllocs()
	for b.Loop() {
		_, err := f.Check(b.Context(), "good", requests)
		must(b, err)
	}
}

// BenchmarkStart is the time from nothing to a first answer, and back.
func BenchmarkStart(b *testing.B) {
	dir := install(b, "good")
	for b.Loop() {
		h, err := host.New(host.Options{Dirs: []string{dir}})
		must(b, err)
		_, err = h.Describe(b.Context(), "good", nil)
		must(b, err)
		h.Close()
	}
}
