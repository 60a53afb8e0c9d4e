package kube

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestWhichListsShowARestore(t *testing.T) {
	state := func(version string, objects ...objectState) collectionState {
		c := collectionState{version: version, objects: map[types.UID]objectState{}}
		for _, o := range objects {
			c.objects[types.UID(o.name)] = o
		}
		return c
	}
	plain := objectState{name: "a", version: "8", generation: 2}
	held := objectState{name: "a", version: "8", generation: 2, hasFinalizers: true}
	going := objectState{name: "a", version: "8", generation: 2, hasFinalizers: true, terminating: true}
	for name, c := range map[string]struct {
		before, after collectionState
		restored      bool
	}{
		"the first list":                    {collectionState{}, state("9", plain), false},
		"no change":                         {state("9", plain), state("9", plain), false},
		"an edit":                           {state("9", plain), state("12", objectState{name: "a", version: "11", generation: 3}), false},
		"a new object":                      {state("9"), state("12", objectState{name: "a", version: "10"}), false},
		"a deletion":                        {state("9", plain), state("12"), false},
		"a deletion that has finished":      {state("9", going), state("12"), false},
		"a lower version of the collection": {state("9", plain), state("8", plain), true},
		"an earlier version, after a bump":  {state("9", plain), state("2000", objectState{name: "a", version: "7", generation: 2}), true},
		"an earlier spec, written again":    {state("9", plain), state("2000", objectState{name: "a", version: "1999", generation: 1}), true},
		"a deletion that is taken back":     {state("9", going), state("2000", objectState{name: "a", version: "1999", generation: 2}), true},
		"a deleted object that is back":     {state("9"), state("2000", plain), true},
		"an object that was never made":     {state("9", held), state("2000"), true},
	} {
		if sign := c.before.wentBack(c.after); sign != "" != c.restored {
			t.Errorf("%s: got the sign %q", name, sign)
		}
	}
}

func TestWhenABrokenWatchLetsWritesGoOn(t *testing.T) {
	refusal, outage := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), apierrors.NewServiceUnavailable("starting")
	failTwice := func(err error) func(*watchGuard) {
		return func(w *watchGuard) {
			w.failed(err)
			time.Sleep(2 * refusalGrace)
			w.failed(err)
		}
	}
	for name, c := range map[string]struct {
		afterBreak func(*watchGuard)
		want       error
	}{
		"nothing yet":          {func(*watchGuard) {}, context.DeadlineExceeded},
		"a list":               {func(w *watchGuard) { w.listed(collectionState{version: "10"}) }, nil},
		"a list from the past": {func(w *watchGuard) { w.listed(collectionState{version: "8"}) }, context.Canceled},
		"one refusal":          {func(w *watchGuard) { w.failed(refusal) }, context.DeadlineExceeded},
		"a lasting refusal":    {failTwice(refusal), nil},
		"a lasting outage":     {failTwice(outage), context.DeadlineExceeded},
		"the end of the watch": {(*watchGuard).close, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &watchGuard{guard: newRestoreGuard()}
				w.listed(collectionState{version: "9"})
				w.broke()
				c.afterBreak(w)
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				if err := w.guard.await(ctx); !errors.Is(err, c.want) {
					t.Errorf("a write gets %v, want %v", err, c.want)
				}
			})
		})
	}
}

func TestAWatchThatBreaksAsItIsClosedHoldsNoWrite(t *testing.T) {
	guard := newRestoreGuard()
	watch := &watchGuard{guard: guard}
	watch.broke()
	if !guard.isHolding() {
		t.Fatal("a broken watch holds no write")
	}
	watch.close()
	watch.broke()
	watch.failed(nil)
	if guard.isHolding() {
		t.Error("writes wait for a list that will never come")
	}
}
