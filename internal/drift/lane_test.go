package drift

import (
	"slices"
	"testing"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/pool"
)

func TestLargeObjectsAreCheckedApart(t *testing.T) {
	const half = maxBatchBytes / 2
	for _, c := range []struct{ sizes, want []int }{
		{nil, nil},
		{[]int{1, 2, 3}, []int{3}},
		{[]int{half, half, 1}, []int{2, 1}},
		{[]int{1, 4 * half, 4 * half, 1, 1}, []int{1, 1, 1, 2}},
	} {
		var tasks []task
		for _, size := range c.sizes {
			tasks = append(tasks, task{desired: &Desired{text: make([]byte, size)}})
		}
		var got []int
		for batch := range batches(tasks) {
			got = append(got, len(batch))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("objects of %v bytes go in batches of %v, want %v", c.sizes, got, c.want)
		}
	}
}

func TestWhichChecksAreRoutine(t *testing.T) {
	own, shared := &kube.Snapshot{}, &kube.Snapshot{HasOtherManagers: true}
	for name, c := range map[string]struct {
		task task
		want bool
	}{
		"the first look at an object":    {task{live: own}, true},
		"one that others have written":   {task{live: shared}, false},
		"one that is missing":            {task{}, false},
		"one that has been seen before":  {task{live: own, memory: memory{seen: state{digest: 2}}}, false},
		"one that has just been created": {task{live: own, memory: memory{precedent: precedent{stored: own, created: true}}}, false},
		"one that an upgrade has set":    {task{live: own, memory: memory{upgraded: true}}, false},
	} {
		if got := c.task.isRoutine(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAChangeTakesARoutineLaneOutOfTheQueue(t *testing.T) {
	for name, c := range map[string]struct {
		routine bool
		digest  uint64
		want    bool
	}{
		"no change":                     {true, 2, false},
		"an edit":                       {true, 3, true},
		"a deletion":                    {true, absent, true},
		"a lane that is no routine one": {false, 3, false},
	} {
		full, o := pool.New(0), &monitored{}
		l := &lane{route: route{routine: c.routine}, place: full.Reserve(func() {}), objects: []*monitored{{}, o}, tasks: []task{{}, {state: state{digest: 2}}}}
		if l.notice(o, state{digest: c.digest}); l.place.Ready() != c.want {
			t.Errorf("%s: the lane may run: %v", name, l.place.Ready())
		}
	}
}
