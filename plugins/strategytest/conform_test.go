package strategytest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// flawed is a sound strategy, except for what its fields do.
type flawed struct {
	description strategy.Description
	describe    func(strategy.Options) error
	check       func(strategy.Request, *strategy.Answer) error
}

func (f flawed) Describe(options strategy.Options) (strategy.Description, error) {
	if f.describe != nil {
		return f.description, f.describe(options)
	}
	return f.description, options.Decode(&struct{}{})
}

func (f flawed) Check(request strategy.Request) (answer strategy.Answer, err error) {
	switch {
	case len(request.DryRuns) == 0:
		answer = strategy.Answer{Verdict: strategy.NeedsDryRun, Object: request.Candidate}
	case strategy.Equal(request.DryRuns[0].Result, request.Live):
		answer = strategy.Answer{Verdict: strategy.InSync}
	default:
		answer = strategy.Answer{Verdict: strategy.Drifted, Object: request.Candidate}
	}
	if f.check != nil {
		err = f.check(request, &answer)
	}
	return answer, err
}

// report runs checks, and returns a line for each failure or note.
func report(t *testing.T, s strategy.Strategy, checks []check) string {
	var text strings.Builder
	for _, c := range checks {
		outcome := c.outcome(t.Context(), func(context.Context) (subject, error) { return inProcess{s}, nil })
		if outcome.Err != nil {
			fmt.Fprintf(&text, "FAIL %s: %v\n", c.name, outcome.Err)
		}
		fmt.Fprintln(&text, outcome.Note)
	}
	return text.String()
}

func TestASoundStrategyConforms(t *testing.T) {
	Conform(t, flawed{description: strategy.Description{Leaves: []string{"/spec/replicas"}, WantsSchema: true}}, nil)
}

func TestConformanceFindsEachFlaw(t *testing.T) {
	var calls atomic.Int64
	edit := func(change func(strategy.Request, *strategy.Answer)) func(strategy.Request, *strategy.Answer) error {
		return func(r strategy.Request, a *strategy.Answer) error { change(r, a); return nil }
	}
	records := strategy.Description{RecordAnnotation: "example.com/record"}
	for name, c := range map[string]struct {
		flawed
		check, text string
	}{
		"a bad leaf":       {flawed{description: strategy.Description{Leaves: []string{"spec.replicas"}}}, "description", "invalid path"},
		"a bad annotation": {flawed{description: strategy.Description{RecordAnnotation: "a b"}}, "description", "not a valid key"},
		"any options":      {flawed{describe: func(strategy.Options) error { return nil }}, "bad options", "accepts the unknown option"},
		"a panic over options": {flawed{describe: func(o strategy.Options) error {
			if len(o) > 0 {
				panic("options")
			}
			return nil
		}}, "bad options", "panicked"},
		"always drifted": {flawed{check: edit(func(r strategy.Request, a *strategy.Answer) {
			*a = strategy.Answer{Verdict: strategy.Drifted, Object: r.Live}
		})}, "repairs settle", "wants to write what is already stored"},
		"blind to defaults": {flawed{check: edit(func(r strategy.Request, a *strategy.Answer) {
			*a = (strategy.Answer{Verdict: strategy.Drifted, Object: r.Desired})
			if strategy.Equal(r.Desired, r.Live) {
				a.Verdict = strategy.InSync
			}
		})}, "repairs settle", "/spec/revisionHistoryLimit"},
		"endless dry runs": {flawed{check: edit(func(r strategy.Request, a *strategy.Answer) {
			*a = strategy.Answer{Verdict: strategy.NeedsDryRun, Object: r.Live}
		})}, "repairs settle", "more than 4 dry runs"},
		"another object": {flawed{check: edit(func(r strategy.Request, _ *strategy.Answer) {
			jsonvalue.Map(r.Candidate, "metadata")["name"] = "other"
		})}, "repairs settle", "another object"},
		"owner references": {flawed{check: edit(func(r strategy.Request, _ *strategy.Answer) {
			jsonvalue.Map(r.Candidate, "metadata")["ownerReferences"] = []any{}
		})}, "repairs settle", "hides: /metadata/ownerReferences"},
		"a field that it leaves": {flawed{description: strategy.Description{Leaves: []string{"/left"}}, check: edit(func(r strategy.Request, _ *strategy.Answer) {
			r.Candidate["left"] = true
		})}, "repairs settle", "hides: /left"},
		"a panic over one kind": {flawed{check: edit(func(r strategy.Request, _ *strategy.Answer) {
			_ = r.Desired["spec"].(map[string]any)
		})}, "repairs settle", "ConfigMap untouched: the strategy panicked"},
		"no verdict":  {flawed{check: edit(func(_ strategy.Request, a *strategy.Answer) { a.Verdict = 0 })}, "repairs settle", "no valid verdict"},
		"only errors": {flawed{check: func(strategy.Request, *strategy.Answer) error { return errors.New("no") }}, "repairs settle", "every sample with an error"},
		"errors for drift": {flawed{check: func(_ strategy.Request, a *strategy.Answer) error {
			if a.Verdict == strategy.Drifted {
				return errors.New("no")
			}
			return nil
		}}, "repairs settle", "with a changed value: no"},
		"a record with no home": {flawed{check: edit(func(_ strategy.Request, a *strategy.Answer) { a.Record = "r" })}, "repairs settle", "no record annotation"},
		"a restless record": {flawed{description: records, check: edit(func(r strategy.Request, a *strategy.Answer) {
			a.Record = r.Record + "x"
		})}, "repairs settle", "write for ever"},
		"state between calls": {flawed{check: edit(func(_ strategy.Request, a *strategy.Answer) {
			a.Paths = []string{fmt.Sprint(calls.Add(1))}
		})}, "determinism", "the same request got the paths"},
		"a time that has passed": {flawed{description: strategy.Description{WantsContext: true}, check: edit(func(r strategy.Request, a *strategy.Answer) {
			a.RecheckAt = r.Context.Time
		})}, "repairs settle", "a time that has passed"},
		"a successor that is not listed": {flawed{description: strategy.Description{WantsContext: true}, check: edit(func(_ strategy.Request, a *strategy.Answer) {
			*a = strategy.Answer{Verdict: strategy.HandOver, Successor: strategy.Successor{Name: "other"}}
		})}, "repairs settle", "its description does not list"},
		"a tolerated path that is none": {flawed{description: strategy.Description{WantsContext: true}, check: edit(func(_ strategy.Request, a *strategy.Answer) {
			a.Tolerated = []string{"spec.replicas"}
		})}, "repairs settle", "spec.replicas"},
		"small objects only": {flawed{check: func(r strategy.Request, _ *strategy.Answer) error {
			if jsonvalue.Map(r.Live, "data")["large"] != nil {
				return errors.New("too large")
			}
			return nil
		}}, "large objects", "of 1.5 MiB: too large"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, each := range conformance(nil) {
				if each.name == c.check {
					if got := report(t, c.flawed, []check{each}); !strings.HasPrefix(got, "FAIL") || !strings.Contains(got, c.text) {
						t.Errorf("want a failure with %q, got:\n%s", c.text, got)
					}
					return
				}
			}
			t.Fatalf("there is no check %q", c.check)
		})
	}
}

func TestAStrategyMayMindSomeKindsOnly(t *testing.T) {
	got := report(t, flawed{check: func(r strategy.Request, a *strategy.Answer) error {
		if r.Desired["kind"] == "Deployment" {
			return errors.New("not for Deployments")
		}
		*a = strategy.Answer{Verdict: strategy.InSync}
		return nil
	}}, conformance(nil))
	if strings.Contains(got, "FAIL") || !strings.Contains(got, "finds drift in 0 of") || !strings.Contains(got, "declines these kinds: Deployment.") {
		t.Errorf("got:\n%s", got)
	}
}

func TestReplay(t *testing.T) {
	const (
		desired = "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: b}}, stringData: {k: v}}"
		live    = "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ns, uid: u, labels: {a: b, c: d}, annotations: {e: f}}, status: {}, data: {k: %s}%s}"
	)
	same, edited := fmt.Sprintf(live, "dg==", ""), fmt.Sprintf(live, "eA==", "")
	type files = map[string]string
	for name, c := range map[string]struct {
		files
		failure string
	}{
		"as kubectl prints it": {files{"case": "verdict: InSync", "live": same}, ""},
		"defaults":             {files{"case": "verdict: InSync", "live": fmt.Sprintf(live, "dg==", ", type: Opaque"), "defaults": "type: Opaque"}, ""},
		"a candidate":          {files{"case": "verdict: InSync", "live": edited, "candidate": edited}, ""},
		"a repair":             {files{"case": "{verdict: Drifted, paths: [/data/k]}", "live": edited, "repaired": desired}, ""},
		"refused options":      {files{"case": "{options: {x: 1}, error: unknown option}", "live": same}, ""},
		"another verdict":      {files{"case": "verdict: InSync", "live": edited}, "got Drifted /data/k, want InSync"},
		"other paths":          {files{"case": "{verdict: Drifted, paths: [/data]}", "live": edited}, `got the paths ["/data/k"]`},
		"another repair":       {files{"case": "verdict: Drifted", "live": edited, "repaired": edited}, "differs from repaired.yaml at /data/k"},
		"nothing tolerated":    {files{"case": "{verdict: InSync, tolerated: [/data/k]}", "live": same}, "it tolerates []"},
		"another reason":       {files{"case": "{verdict: InSync, reason: because}", "live": same}, "want one with"},
		"no recheck":           {files{"case": "{verdict: InSync, recheckAt: '2030-02-01T00:00:00Z'}", "live": same}, "want 2030-02-01"},
		"no error":             {files{"case": "error: boom", "live": same}, "got InSync, want an error"},
		"another error":        {files{"case": "{options: {x: 1}, error: boom}", "live": same}, "unknown option"},
		"no expectation":       {files{"case": "", "live": same}, "give either a verdict"},
		"a misspelt key":       {files{"case": "{verdict: InSync, path: []}", "live": same}, `case.yaml: unknown field "path"`},
		"unused paths":         {files{"case": "{verdict: InSync, paths: []}", "live": same}, "go with the verdict Drifted"},
		"no live object":       {files{"case": "verdict: InSync"}, "live.yaml: no such file"},
		"an empty live object": {files{"case": "verdict: InSync", "live": ""}, "one named object"},
		"broken YAML":          {files{"case": "verdict: InSync", "live": "a: ["}, "live.yaml: yaml: line 1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if _, err := replays(dir); err == nil {
				t.Error("a directory with no cases passes")
			}
			c.files["desired"] = desired
			for file, text := range c.files {
				if err := errors.Join(os.MkdirAll(filepath.Join(dir, "one"), 0o700), os.WriteFile(filepath.Join(dir, "one", file+".yaml"), []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			if c.failure == "" {
				Replay(t, flawed{}, dir)
				return
			}
			checks, _ := replays(dir)
			if got := report(t, flawed{}, checks); !strings.Contains(got, c.failure) {
				t.Errorf("want a failure with %q, got:\n%s", c.failure, got)
			}
		})
	}
}

func TestLeavesAreHidden(t *testing.T) {
	for path, want := range map[string]string{
		"/list/[name=a]":   "list: [{name: b, v: 2}]",
		"/list/[name=b]/v": "list: [{name: a, v: 1}, {name: b}]",
		"/list/*/v":        "list: [{name: a}, {name: b}]",
		"/*/1":             "list: [{name: a, v: 1}]",
		"/list/name":       "list: [{name: a, v: 1}, {name: b, v: 2}]",
	} {
		var got, wanted strategy.Object
		if err := errors.Join(decodeYAML([]byte("list: [{name: a, v: 1}, {name: b, v: 2}]"), &got), decodeYAML([]byte("metadata: {}\n"+want), &wanted)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(wanted, (&session{leaves: []pointer.Pattern{pointer.MustParse(path)}}).view(scenario{desired: got, live: got}).Of(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}
