package reconcile

import (
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

func TestHowLongAReadOfTheRecordsHolds(t *testing.T) {
	for name, c := range map[string]struct {
		// shown is what the watch shows in turn. It showed 1 when 3 was read.
		shown []string
		after time.Duration
		holds bool
	}{
		"the watch has caught up":         {[]string{"3"}, time.Hour, true},
		"it has not moved yet":            {[]string{"1"}, time.Second, true},
		"it is behind for too long":       {[]string{"1"}, kube.WatchLag, false},
		"it shows another write":          {[]string{"4"}, time.Second, false},
		"it has caught up, and gone back": {[]string{"3", "1"}, time.Second, false},
	} {
		cache := &recordCache{last: &records{versions: "3"}, isValid: true, watchedAtRead: "1", readAt: now}
		var holds bool
		for _, watched := range c.shown {
			holds = cache.holds(watched, now.Add(c.after))
		}
		if holds != c.holds {
			t.Errorf("%s: got %t", name, holds)
		}
	}
}

func TestWhenTheStatusIsPutOff(t *testing.T) {
	checking := &drift.Report{Pending: true}
	for name, c := range map[string]struct {
		facts status.Facts
		after time.Duration
		want  bool
	}{
		"at rest":                     {status.Facts{Drift: &drift.Report{}}, 0, false},
		"while checks run":            {status.Facts{Drift: checking}, statusDelay / 2, true},
		"while they run for long":     {status.Facts{Drift: checking}, statusDelay, false},
		"while an upgrade is due":     {status.Facts{Drift: checking, Decision: release.Decision{Step: release.Upgrade}}, 0, false},
		"for a brief step":            {status.Facts{Decision: release.Decision{Step: release.TakeOver}}, time.Hour, true},
		"for one that is paused":      {status.Facts{Decision: release.Decision{Step: release.TakeOver, Hold: release.Paused}}, 0, false},
		"for one that has failed yet": {status.Facts{Decision: release.Decision{Step: release.TakeOver, Attempts: release.Attempts{Count: 1}}}, 0, false},
	} {
		var w statusWriter
		w.putOff(c.facts, now)
		if got, _ := w.putOff(c.facts, now.Add(c.after)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAFaultIsReturnedOnceInEachPeriod(t *testing.T) {
	first, second := errors.New("first"), errors.New("second")
	var c complaints
	for i, step := range []struct {
		fault    error
		at       time.Duration
		returned bool
	}{{first, 0, true}, {first, time.Second, false}, {first, time.Minute, true}, {second, time.Minute, true}, {nil, time.Minute, false}, {second, time.Minute, true}} {
		if got := c.oncePerPeriod(step.fault, time.Minute, now.Add(step.at)); (got != nil) != step.returned {
			t.Errorf("step %d: got %v", i, got)
		}
	}
}

func TestWhatADeletionRemembers(t *testing.T) {
	deployed := status.Status{Conditions: []status.Condition{{Type: "Deployed", Status: metav1.ConditionTrue}}}
	for name, c := range map[string]struct {
		finalizer             string
		hadRecord             bool
		wasDeployed, orphaned bool
	}{
		"in the background":                         {"example.com/other", true, true, false},
		"in the background, with the records lost":  {"example.com/other", false, false, false},
		"in the foreground, which takes the record": {metav1.FinalizerDeleteDependents, false, true, false},
		"orphaning": {metav1.FinalizerOrphanDependents, true, true, true},
	} {
		resource := &unstructured.Unstructured{}
		resource.SetFinalizers([]string{c.finalizer})
		d := newDeletion()
		d.noteOrphaning(resource)
		if d.orphaned.Load() {
			t.Errorf("%s: a finalizer alone is taken for a deletion", name)
		}
		resource.SetDeletionTimestamp(&metav1.Time{Time: now})
		d.noteOrphaning(resource)
		d.begin(resource, deployed, c.hadRecord)
		if d.wasDeployed != c.wasDeployed || d.orphaned.Load() != c.orphaned {
			t.Errorf("%s: deployed is %t, and orphaned %t", name, d.wasDeployed, d.orphaned.Load())
		}
	}
}
