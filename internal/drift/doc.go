// Package drift checks a release's objects against the deployed manifest, and has them repaired.
// It holds nothing of the release but the objects that it is given.
//
// A [Monitor] belongs to the resource's queue worker, and remembers each verdict, so an object that
// has not changed costs nothing. It hands those that have to jobs (lane.go), with a copy of what it
// remembers. A job asks the strategy (check.go), confirms a suspicion by a dry run (dryrun.go),
// writes through package apply (repair.go), and returns what there is to remember now.
package drift
