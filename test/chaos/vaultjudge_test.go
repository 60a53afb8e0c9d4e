package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// What the witness fails on in the vaults, besides errLost and errTooWide.
var (
	errTwice      = errors.New("succeeded twice in one attempt")
	errNoPath     = errors.New("left its upgrade path")
	errUnpinned   = errors.New("left its pin")
	errHoldBroken = errors.New("undone under a hold")
	errUnrecorded = errors.New("undone, and missing from the history")
)

// judgePart holds to the default settings: a claim is never deleted, nor the password that opens it.
func judgePart(v vaultPast, now vaultPart) error {
	before := v.parts[now.part]
	isNeeded := [...]bool{claimPart: true, passwordPart: v.parts[claimPart].identity != "", serverPart: v.wanted}[now.part]
	if isNeeded && before.identity != "" && now.identity != before.identity && !now.byUser {
		return fmt.Errorf("the %s of %s is %w", now.part, now.name, errLost)
	}
	return nil
}

func judgeMigration(v vaultPast, now migration) error {
	isNews := now.succeeded && now != v.migration
	if isNews && v.migratingIn == v.migratedIn {
		return fmt.Errorf("the migration of %s has %w", now.name, errTwice)
	}
	return nil
}

func judgeLock(v vaultPast, now lock) error {
	if v.lock.held && now.text != "" && (now.undoes(v.lock) || !now.held && !now.released) {
		return fmt.Errorf("%s of %s is %w", v.lock.text, now.name, errHoldBroken)
	}
	return nil
}

func judgeVaultRevision(p past, now vaultRevision) error {
	v := p.vaults[now.name]
	if !now.isNewAttempt(v) || v.good.version == "" {
		return nil
	}
	switch step := int(now.version[0]) - int(v.good.version[0]); {
	case step != 0 && step != 1:
		return fmt.Errorf("%s has %w, from %s to %s", now.name, errNoPath, v.good.version, now.version)
	case now.name == pinnedVault && now.version != firstVersion:
		return fmt.Errorf("%s has %w, for %s", now.name, errUnpinned, now.version)
	case slices.Contains(followers, now.name) && !slices.Contains(p.reached[now.version], now.name):
		return judgeTurn(p, now)
	}
	return nil
}

// judgeTurn is for a follower's first attempt at a version. While requests fail, the canary may have failed before it left any trace.
func judgeTurn(p past, now vaultRevision) error {
	canary := p.vaults[canaryVault]
	isCanaryAtIt := canary.latest.version == now.version && canary.latest.state == unproven
	if !p.refusing && (isCanaryAtIt || !slices.Contains(p.reached[now.version], canaryVault)) {
		return fmt.Errorf("%w: %s gets %s before the canary has finished", errTooWide, now.name, now.version)
	}
	// Each of these has failed or is in flight. The last slot can be given out while the last failure but one stands.
	tried := slices.DeleteFunc(append([]string{canaryVault}, followers...), func(name string) bool { return !slices.Contains(p.reached[now.version], name) })
	if p.flawed[now.version] && len(tried) >= vaultFailures-1+vaultsAtOnce {
		return fmt.Errorf("%w: the flawed %s goes on to %s, after %q", errTooWide, now.version, now.name, tried)
	}
	return nil
}

// unrecorded returns an error for the edits that have been undone, and are not yet in the history.
func unrecorded(p past) error {
	edits := slices.DeleteFunc(slices.Sorted(maps.Keys(p.undone)), func(edit string) bool { return p.recorded[edit] })
	if len(edits) > 0 {
		return fmt.Errorf("%q are %w", edits, errUnrecorded)
	}
	return nil
}
