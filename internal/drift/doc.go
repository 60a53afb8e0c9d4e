// Package drift checks a release's objects against the deployed manifest, and has them repaired.
// It holds nothing of the release but the objects that it is given.
//
// A [Monitor] belongs to the resource's reconcile, and keeps the results of each object's checks (results.go),
// so an object that has not changed costs nothing. Those that have changed are checked in the background, in
// batches (batch.go), each with a copy of its results. A check (check.go) asks the strategy chain (chain.go),
// confirms a suspicion by a dry run (dryrun.go) or by the last accepted object (lastaccepted.go), writes through
// package apply (repair.go), and returns the new results. An object under a hold is not checked (holds.go).
package drift
