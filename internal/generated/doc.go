// Package generated makes the passwords that a chart generates last through upgrades.
//
// A chart is rendered with the template functions of a [Recorder], which notes what each random
// call returned. [Draws.Keep] sees which Secret values those became, and finds their counterparts
// in the live Secrets. The chart is then rendered again with that [Replay]. The random functions
// now return the values in use, so every object that is made from one agrees with the Secret.
//
// A chart that takes a checksum of a Secret's template runs that template twice. The replay gives
// both runs the same values. Such a chart needs a replay even if no value is in use yet.
//
// The package makes no request, and knows nothing of Helm.
package generated
