package chaos

import (
	"errors"
	"slices"
	"testing"
)

const ann, bob, cy = "home/ann", "home/bob", "home/cy"

func at(chart, patch, entry int) edition { return edition{recipe{chart, patch}, entry} }

func workload(release string, e edition) object {
	return object{name: "Deployment/" + release, uid: "1", holder: release, edition: e}
}

func claim(name, holder string) object {
	return object{name: "PersistentVolumeClaim/" + name, uid: "1", holder: holder}
}

func record(release string, number int, state revisionState, e edition, claims ...string) revision {
	r := revision{release: release, number: number, state: state, edition: e, objects: []string{workload(release, e).name}}
	for _, name := range claims {
		r.objects = append(r.objects, claim(name, release).name)
	}
	return r
}

func asks(release string, entry int) resource {
	return resource{release: release, wanted: true, entry: entry}
}

func (o object) with(change func(*object)) object {
	change(&o)
	return o
}

func gone(o *object)    { o.gone = true }
func kept(o *object)    { o.kept = true }
func healthy(o *object) { o.healthy = true }

// installed is how each history begins: three releases, of which ann has the claim "data", and two places.
func installed() []event {
	events := []event{offer{chart: 1}, offer{patch: 1, places: 2}, claim("data", ann)}
	for _, release := range []string{ann, bob, cy} {
		events = append(events, asks(release, 1), record(release, 1, accepted, at(1, 1, 1), "data"), workload(release, at(1, 1, 1)))
	}
	return events
}

// A history is told after [installed]. Its last event gets the verdict, and all others none.
type history struct {
	name    string
	events  []event
	verdict error
}

func testHistories(t *testing.T, histories []history) {
	for _, h := range histories {
		t.Run(h.name, func(t *testing.T) {
			p, events := newPast(), slices.Concat(installed(), h.events)
			for i, e := range events {
				var want error
				if i == len(events)-1 {
					want = h.verdict
				}
				if got := judge(p, e); !errors.Is(got, want) {
					t.Fatalf("%+v gets the verdict %v, want %v", e, got, want)
				}
				e.enter(&p)
			}
		})
	}
}

func TestTheWitnessSeesWhatIsLost(t *testing.T) {
	data, extra, next := claim("data", ann), claim("extra", ann), at(1, 1, 2)
	testHistories(t, []history{
		{"a claim that is in use", []event{data.with(gone)}, errLost},
		{"a claim that another release takes", []event{claim("data", bob)}, errLost},
		{"a claim that a person takes", []event{claim("data", "home/stranger")}, nil},
		{"a claim that the test deletes", []event{data.with(func(o *object) { o.gone, o.byUser = true, true })}, nil},
		{"a claim that goes with its resource", []event{resource{release: ann}, data.with(gone)}, nil},
		{"a claim that goes with another resource", []event{resource{release: bob}, data.with(gone)}, errLost},
		{"a kept claim", []event{data.with(kept), resource{release: ann}, data.with(gone)}, errLost},
		{"a claim that was handed over", []event{claim("data", "home/stranger"), resource{release: ann}, data.with(gone)}, errLost},
		{"a stranger's claim", []event{claim("red", ""), claim("red", "").with(gone)}, errLost},
		{"a claim that an upgrade has dropped", []event{asks(ann, 2), record(ann, 2, accepted, next), data.with(gone)}, nil},
		{"the same, while it may be rolled back", []event{asks(ann, 2), record(ann, 2, unproven, next), data.with(gone)}, errLost},
		{"a failed attempt's claim", []event{asks(ann, 2), record(ann, 2, failed, next, "extra"), extra, extra.with(gone)}, nil},
		{"an interrupted attempt's claim", []event{asks(ann, 2), record(ann, 2, unproven, next, "extra"), extra, extra.with(gone)}, errLost},
		{"a Receipt that goes with its definition", []event{object{name: "Receipt/ann", uid: "1"}, definition{going: true}, object{name: "Receipt/ann", gone: true}}, nil},
		{"the last good record", []event{revision{release: ann, number: 1, state: deleted}}, errLost},
		{"an older record", []event{asks(ann, 2), record(ann, 2, accepted, next, "data"), revision{release: ann, number: 1, state: deleted}}, nil},
	})
}

func TestTheWitnessSeesWhatIsForgotten(t *testing.T) {
	extra, next := claim("extra", ann), at(1, 1, 2)
	rolledBack := func(o object) []event {
		return []event{asks(ann, 2), record(ann, 2, failed, next, "extra"), extra, o, revision{release: ann, number: 2, state: deleted}}
	}
	testHistories(t, []history{
		{"a claim that a rollback leaves", rolledBack(extra), errForgotten},
		{"one that it retains", rolledBack(extra.with(func(o *object) { o.retained = true })), nil},
		{"one that it deletes", rolledBack(extra.with(gone)), nil},
		{"one that is to be kept", rolledBack(extra.with(kept)), nil},
		{"a claim that an upgrade leaves", []event{asks(ann, 2), record(ann, 2, accepted, next), revision{release: ann, number: 1, state: deleted}}, errForgotten},
	})
}

func TestTheWitnessSeesWhatGoesBack(t *testing.T) {
	first, next := at(1, 1, 1), at(1, 1, 2)
	after := func(state revisionState, more ...event) []event {
		return append([]event{asks(ann, 2), record(ann, 2, state, next), workload(ann, next)}, more...)
	}
	removed, undone := workload(ann, next).with(func(o *object) { o.gone, o.byUser = true, true }), revision{release: ann, number: 2, state: deleted}
	rolling := []event{offer{chart: 2}, record(ann, 2, unproven, at(2, 1, 1)), workload(ann, at(2, 1, 1))}
	testHistories(t, []history{
		{"from a failed attempt", after(failed, workload(ann, first)), nil},
		{"from an attempt whose hook has failed", after(unproven, hookFailure{ann, at(1, 0, 2)}, workload(ann, first)), nil},
		{"from an attempt after one whose hook has failed", after(unproven, hookFailure{ann, at(1, 0, 1)}, workload(ann, first)), errWentBack},
		{"from an interrupted attempt", after(unproven, workload(ann, first)), errWentBack},
		{"the same, by being deleted and made again", after(unproven, removed, workload(ann, first)), errWentBack},
		{"the same, while requests fail", after(unproven, weather{refusing: true}, workload(ann, first)), nil},
		{"the same, with a new spec that may fail", after(unproven, asks(ann, 3), workload(ann, first)), nil},
		{"from an attempt that was undone while the object was gone", after(failed, removed, undone, workload(ann, first)), nil},
		{"from an attempt whose rollback has left the object out", after(failed, undone, workload(ann, first)), errWentBack},
		{"from an accepted revision, by being deleted and made again", after(accepted, removed, workload(ann, first)), errWentBack},
		{"from an accepted revision", after(accepted, weather{refusing: true}, workload(ann, first)), errWentBack},
		{"past the last good revision", after(accepted, asks(ann, 3), record(ann, 3, failed, at(1, 1, 3)), workload(ann, first)), errWentBack},
		{"to a spec that a restore has brought back", after(accepted, asks(ann, 1), workload(ann, first)), nil},
		{"from the latest chart", slices.Concat(rolling, []event{workload(ann, first)}), errWentBack},
		{"to an older chart, with newer values", slices.Concat(rolling, []event{workload(ann, next)}), errWentBack},
		{"to wait for a later chart", slices.Concat(rolling, []event{offer{chart: 3}, workload(ann, first)}), nil},
		{"to no patch", []event{workload(ann, at(1, 0, 1))}, errWentBack},
	})
}

func TestTheWitnessSeesHowWideARolloutIs(t *testing.T) {
	next := at(2, 1, 1)
	withTwoInFlight := func(more ...event) []event {
		return append([]event{offer{chart: 2}, workload(ann, next), workload(bob, next)}, more...)
	}
	testHistories(t, []history{
		{"one too many", withTwoInFlight(workload(cy, next)), errTooWide},
		{"a second write to one in flight", withTwoInFlight(workload(bob, next)), nil},
		{"after one is healthy", withTwoInFlight(workload(ann, next).with(healthy), workload(cy, next)), nil},
		{"after one is accepted, unhealthy", withTwoInFlight(record(ann, 2, accepted, next), workload(cy, next)), errTooWide},
		{"after one is accepted, healthy from an earlier attempt", slices.Concat(
			[]event{offer{chart: 2}, object{name: "Receipt/ann", uid: "1", holder: ann, edition: next}, object{name: "Receipt/ann", uid: "1", holder: ann, edition: next, healthy: true}},
			withTwoInFlight(record(ann, 2, accepted, next), workload(cy, next)),
		), nil},
		{"after one is deleted", withTwoInFlight(resource{release: ann}, workload(cy, next)), nil},
		{"after one is rolled back", withTwoInFlight(record(ann, 2, failed, next), workload(ann, at(1, 1, 1)).with(healthy), workload(cy, next)), errTooWide},
		{"a retry", withTwoInFlight(record(ann, 2, failed, next), workload(ann, at(1, 1, 1)), workload(ann, next)), nil},
		{"with a place more", withTwoInFlight(offer{patch: 1, places: 3}, workload(cy, next)), nil},
		{"new values on the old chart", withTwoInFlight(asks(cy, 2), workload(cy, at(1, 1, 2))), nil},
		{"a first install", withTwoInFlight(asks("home/dee", 1), workload("home/dee", next)), nil},
		{"a later chart", withTwoInFlight(offer{chart: 3}, workload(cy, at(3, 1, 1))), nil},
		{"a patch", []event{offer{patch: 2, places: 1}, workload(ann, at(1, 2, 1)), workload(bob, at(1, 2, 1))}, errTooWide},
	})
}

func TestTheWitnessSeesWhatIsNeedless(t *testing.T) {
	rolled := func(o *object) { o.essence = "other pods" }
	testHistories(t, []history{
		{"pods that roll", []event{workload(ann, at(1, 1, 1)).with(rolled)}, errNeedless},
		{"the same, with a new spec", []event{asks(ann, 2), workload(ann, at(1, 1, 2)).with(rolled)}, nil},
		{"a revision", []event{record(ann, 2, unproven, at(1, 1, 1))}, errNeedless},
	})
}
