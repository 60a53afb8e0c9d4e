package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/release"
)

var (
	now      = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	settings = object.Ref{Resource: object.ConfigMaps, Namespace: "shop", Name: "settings"}
)

// after returns a resource of some generation whose status is an earlier one, which may be nil.
func after(earlier *Editor, generation int64) *unstructured.Unstructured {
	resource := &unstructured.Unstructured{Object: map[string]any{}}
	if earlier != nil {
		resource.Object["status"], _ = earlier.Result()
	}
	resource.SetGeneration(generation)
	return resource
}

func described(resource *unstructured.Unstructured, f Facts, at time.Time) *Editor {
	s := Edit(resource, &mask.Set{}, at)
	s.Describe(f)
	return s
}

// summary lists the conditions that tell how a release is doing.
func summary(s *Editor) string {
	var parts []string
	for _, name := range []string{releaseFailed, irreconcilable, crdsOutdated, ready, stalled, reconciling} {
		if condition := s.condition(name); condition.Type != "" {
			parts = append(parts, fmt.Sprintf("%s=%s/%s", name, condition.Status, condition.Reason))
		}
	}
	return strings.Join(parts, " ")
}

func failing(step release.Step, count int, hold release.Hold, failure release.Failure) Facts {
	failure.Message = "the old error"
	attempts := release.Attempts{Inputs: "inputs", Count: count, Last: now, Next: now.Add(time.Minute), Failure: failure}
	return Facts{Decision: release.Decision{Step: step, Hold: hold, Attempts: attempts}, Drift: &drift.Report{}}
}

func TestConditions(t *testing.T) {
	const (
		healthy       = "Ready=True/Healthy"
		upgradeFailed = "ReleaseFailed=True/UpgradeError Ready=False/UpgradeError "
		blocked       = "Irreconcilable=True/ReconcileError Ready=False/ReconcileError"
		retrying      = "Reconciling=True/Retrying"
	)
	checked, upgrade, waits := &drift.Report{}, release.Decision{Step: release.Upgrade}, release.BackingOff
	for name, c := range map[string]struct {
		facts Facts
		want  string
	}{
		"at rest":            {Facts{Drift: checked}, healthy},
		"unhealthy":          {Facts{Drift: checked, Readiness: readiness.Report{Unhealthy: []readiness.Unhealthy{{}}}}, "Ready=False/Unhealthy"},
		"not checked":        {Facts{}, "Ready=False/Progressing"},
		"upgrading":          {Facts{Decision: upgrade}, "Ready=False/Progressing Reconciling=True/Progressing"},
		"verifying":          {Facts{Decision: release.Decision{Step: release.Rerender}, Drift: checked}, healthy},
		"paused":             {Facts{Pause: &Pause{}, Drift: checked}, healthy},
		"paused, outdated":   {Facts{Pause: &Pause{}, Decision: upgrade, Drift: checked}, "Ready=False/Paused"},
		"unusable":           {Facts{Unusable: errors.New("no such key")}, blocked + " Stalled=True/UnusableInput"},
		"unreadable":         {Facts{Unreadable: errors.New("no answer")}, blocked},
		"a hook fails":       {failing(release.Upgrade, 1, waits, release.Failure{}), upgradeFailed + retrying},
		"no attempts left":   {failing(release.Upgrade, 4, release.Exhausted, release.Failure{}), upgradeFailed + "Stalled=True/RetriesExhausted"},
		"invalid":            {failing(release.Upgrade, 1, waits, release.Failure{Cause: release.Invalid}), upgradeFailed + "Stalled=True/InvalidRelease"},
		"over a limit once":  {failing(release.Upgrade, 1, waits, release.Failure{Cause: release.LimitExceeded, Rendering: true}), blocked + " " + retrying},
		"over a limit twice": {failing(release.Upgrade, 2, waits, release.Failure{Cause: release.LimitExceeded, Rendering: true}), blocked + " Stalled=True/RenderLimit"},
		"a first render":     {failing(release.Install, 1, waits, release.Failure{Rendering: true}), "ReleaseFailed=True/InstallError Ready=False/InstallError " + retrying},
		"a take-over fails":  {failing(release.TakeOver, 1, waits, release.Failure{}), blocked + " " + retrying},
		"pruning fails":      {failing(release.Prune, 5, waits, release.Failure{}), healthy},
		"crds/ unreadable":   {failing(release.ApplyCRDs, 1, waits, release.Failure{}), "DefinitionsOutdated=Unknown/CheckFailed " + healthy},
		"crds/ differs":      {Facts{Drift: checked, CRDsCompared: true, OutdatedCRDs: []string{"x"}}, "DefinitionsOutdated=True/DefinitionsDiffer " + healthy},
	} {
		t.Run(name, func(t *testing.T) {
			// Whatever stood before, nothing of it may be left beside the new generation.
			for _, earlier := range []*Editor{nil, described(after(nil, 1), failing(release.Upgrade, 9, release.Exhausted, release.Failure{}), now)} {
				s := described(after(earlier, 2), c.facts, now)
				if got := summary(s); got != c.want {
					t.Errorf("got %s\nwant %s", got, c.want)
				}
				if c.facts.failure() == nil && strings.Contains(fmt.Sprint(s.Conditions), "the old error") && c.facts.Decision.Step != release.ApplyCRDs {
					t.Errorf("an old error stands: %v", s.Conditions)
				}
				if _, patch := described(after(s, 2), c.facts, now.Add(time.Hour)).Result(); len(patch) > 0 {
					t.Errorf("the same facts change the status by %v", patch)
				}
			}
		})
	}
}

func TestADeletedResourceIsNotReady(t *testing.T) {
	s := Edit(after(described(after(nil, 1), Facts{Drift: &drift.Report{}}, now), 2), &mask.Set{}, now)
	s.DescribeRemoval(Removal{})
	if got := summary(s); got != "Ready=False/Uninstalling" {
		t.Errorf("got %s", got)
	}
}

func TestAttemptsOutlastARestart(t *testing.T) {
	stranger := object.Ref{Resource: object.Secrets, Namespace: "kube-system", Name: "other"}
	f := failing(release.Upgrade, 3, release.BackingOff, release.Failure{Cause: release.Invalid, Blockers: []release.Blocker{{Ref: settings, UID: "1"}, {Ref: stranger, UID: "2"}}})
	stored := after(described(after(nil, 1), f, now), 1)
	want := f.Decision.Attempts
	want.Failure.Blockers = want.Failure.Blockers[:1]
	if got := Of(stored).AttemptsByStep([]object.Ref{settings}, now)[release.Upgrade]; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v\nwant %v", got, want)
	}

	jsonvalue.Map(stored.Object, "status", "attempts")["next"] = "2999-01-01T00:00:00Z"
	if got := Of(stored).AttemptsByStep(nil, now)[release.Upgrade].Next; got != now.Add(release.MaxWait) {
		t.Errorf("a forged status holds the upgrade until %s", got)
	}
}

func TestThePatchRemovesNestedFields(t *testing.T) {
	waiting := described(after(nil, 1), failing(release.Upgrade, 1, release.BackingOff, release.Failure{}), now)
	_, patch := described(after(waiting, 1), failing(release.Upgrade, 2, release.Exhausted, release.Failure{}), now).Result()
	if got := fmt.Sprint(patch["attempts"]); got != "map[count:2 next:<nil>]" {
		t.Errorf("got %s", got)
	}
}

func TestAManifestIsMeasuredAsItIsStored(t *testing.T) {
	for text, abridged := range map[string]bool{"x": false, "<": true} {
		documents, err := object.Documents("{apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {file: '" + strings.Repeat(text, 200<<10) + "'}}")
		if err != nil {
			t.Fatal(err)
		}
		shown := Release{}.WithManifest(documents).Masked(&mask.Set{})
		if len(shown.Manifest) < 1000 != abridged || !strings.Contains(shown.Manifest, "big") {
			t.Errorf("200 KiB of %s are shown in %d bytes", text, len(shown.Manifest))
		}
		var sizes []int
		for more := true; more; shown, more = shown.Shorter() {
			sizes = append(sizes, len(shown.Manifest))
		}
		slices.Reverse(sizes)
		if sizes[0] != 0 || !slices.IsSorted(sizes) {
			t.Errorf("the fallbacks have the sizes %v", sizes)
		}
	}
}

func TestOnlyWhatStaysLargeWhenMaskedIsAbridged(t *testing.T) {
	for kind, abridged := range map[string]bool{"ConfigMap": true, "Secret": false} {
		documents, err := object.Documents("{apiVersion: v1, kind: " + kind + ", metadata: {name: big}, data: {file: " + strings.Repeat("x", 600<<10) + "}}")
		if err != nil {
			t.Fatal(err)
		}
		if shown := (Release{}).WithManifest(documents).Masked(&mask.Set{}).Manifest; !strings.Contains(shown, "big") || strings.Contains(shown, "file") == abridged {
			t.Errorf("a large %s is shown as %.200s", kind, shown)
		}
	}
}
