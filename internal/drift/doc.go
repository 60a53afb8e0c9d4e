// Package drift checks a release's objects against the deployed manifest, and
// repairs them.
//
// The strategy programs decide; this package does all the reading and writing. For
// each object that changed it hides what others may own (hidden.go), asks the
// strategy (lane.go), confirms a suspicion by a dry run (dryrun.go), and writes
// (repair.go). A [Monitor] remembers the outcome, so an object that has not changed
// costs nothing.
package drift
