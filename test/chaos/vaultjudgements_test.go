package chaos

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

const jade = "jade"

func attempt(name string, number int, version string, state revisionState) vaultRevision {
	return vaultRevision{name: name, number: number, version: version, state: state, uid: fmt.Sprint(number), content: version}
}

// withVault is the history of a vault that is installed at a version, and then some more.
func withVault(name, version string, more ...event) []event {
	return append([]event{
		vaultResource{name, true}, attempt(name, 1, version, unproven), lock{name: name, text: intact},
		vaultPart{name: name, part: passwordPart, identity: "secret"},
		vaultPart{name: name, part: claimPart, identity: "1"},
		vaultPart{name: name, part: serverPart, identity: "1"},
		migration{name, "1", false}, migration{name, "1", true}, attempt(name, 1, version, accepted),
	}, more...)
}

func TestTheWitnessSeesWhatAVaultLoses(t *testing.T) {
	deleted := vaultResource{name: jade}
	lose := func(which part) event { return vaultPart{name: jade, part: which} }
	testHistories(t, []history{
		{"its claim, with its resource", withVault(jade, "1.0.0", deleted, lose(claimPart)), errLost},
		{"its password, with its resource", withVault(jade, "1.0.0", deleted, lose(passwordPart)), errLost},
		{"the same, once a user has deleted the claim", withVault(jade, "1.0.0", deleted, vaultPart{name: jade, byUser: true}, lose(passwordPart)), nil},
		{"its password, to a new one", withVault(jade, "1.0.0", vaultPart{name: jade, part: passwordPart, identity: "new"}), errLost},
		{"its server", withVault(jade, "1.0.0", lose(serverPart)), errLost},
		{"its server, with its resource", withVault(jade, "1.0.0", deleted, vaultResource{jade, true}, lose(serverPart)), nil},
	})
}

func TestTheWitnessSeesAHookSucceedTwice(t *testing.T) {
	upgrading := func(more ...event) []event {
		return withVault(jade, "1.0.0", append([]event{attempt(jade, 2, "2.0.0", unproven), migration{jade, "2", false}, migration{jade, "2", true}}, more...)...)
	}
	testHistories(t, []history{
		{"the same pod, written again", upgrading(migration{jade, "2", true}), nil},
		{"a second pod", upgrading(attempt(jade, 2, "2.0.0", unproven), migration{jade, "3", false}, migration{jade, "3", true}), errTwice},
		{"a new record's, with no failure before it", upgrading(attempt(jade, 3, "2.0.0", unproven), migration{jade, "3", false}, migration{jade, "3", true}), errTwice},
		{"the next attempt's", upgrading(attempt(jade, 2, "2.0.0", failed), attempt(jade, 3, "2.0.0", unproven), migration{jade, "3", false}, migration{jade, "3", true}), nil},
	})
}

func TestTheWitnessSeesAVaultLeaveItsWay(t *testing.T) {
	anew := []event{vaultResource{name: jade}, vaultResource{jade, true}, attempt(jade, 1, "3.0.1", unproven)}
	testHistories(t, []history{
		{"a jump", withVault(jade, "1.0.0", attempt(jade, 2, "3.0.1", unproven)), errNoPath},
		{"past a stop that is at its gate", withVault(jade, "1.0.0", attempt(jade, 2, "2.0.0", unproven), attempt(jade, 3, "3.0.1", unproven)), errNoPath},
		{"by the stop", withVault(jade, "1.0.0", attempt(jade, 2, "2.0.0", unproven), attempt(jade, 2, "2.0.0", accepted), attempt(jade, 3, "3.0.1", unproven)), nil},
		{"a step back", withVault(jade, "2.0.0", attempt(jade, 2, "1.0.0", unproven)), errNoPath},
		{"a jump over retained data", withVault(jade, "1.0.0", anew...), errNoPath},
		{"a fresh start", withVault(jade, "1.0.0", append([]event{vaultPart{name: jade, byUser: true}}, anew...)...), nil},
		{"a pin", withVault(pinnedVault, firstVersion, attempt(pinnedVault, 2, "3.0.2", unproven)), errUnpinned},
	})
}

func TestTheWitnessSeesWhoseTurnItIs(t *testing.T) {
	turn := func(name string, state revisionState) event { return attempt(name, 2, "3.0.2", state) }
	rollout := func(flawed bool, more ...event) []event {
		var events []event
		for _, name := range append([]string{canaryVault}, followers...) {
			events = append(events, withVault(name, firstVersion)...)
		}
		return slices.Concat(events, []event{offer{chart: 2, flawed: flawed}}, more)
	}
	all := []event{turn(canaryVault, unproven), turn(canaryVault, failed), turn(followers[0], unproven), turn(followers[1], unproven), turn(followers[2], unproven)}
	testHistories(t, []history{
		{"before the canary", rollout(false, turn(followers[0], unproven)), errTooWide},
		{"beside the canary", rollout(false, turn(canaryVault, unproven), turn(followers[0], unproven)), errTooWide},
		{"after the canary", rollout(false, all...), nil},
		{"after too many failures", rollout(true, all...), errTooWide},
	})
}

func TestTheWitnessSeesWhatIsUndone(t *testing.T) {
	held, undone := lock{name: jade, text: "edit-1-", held: true}, lock{name: jade, text: intact}
	released := lock{name: jade, text: held.text, released: true}
	testHistories(t, []history{
		{"under a hold", withVault(jade, "1.0.0", held, undone), errHoldBroken},
		{"a hold that is taken off", withVault(jade, "1.0.0", held, lock{name: jade, text: held.text}), errHoldBroken},
		{"after a hold", withVault(jade, "1.0.0", held, released, undone), nil},
	})
	p := newPast()
	for _, step := range []struct {
		event event
		want  error
	}{{released, nil}, {undone, errUnrecorded}, {recorded{[]string{"edit-12-"}}, errUnrecorded}, {recorded{[]string{held.text}}, nil}} {
		step.event.enter(&p)
		if got := unrecorded(p); !errors.Is(got, step.want) {
			t.Errorf("after %+v: got %v, want %v", step.event, got, step.want)
		}
	}
}
