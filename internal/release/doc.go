// Package release keeps one Helm release for each custom resource. Every call to
// Helm that touches a cluster is made here.
//
// [Release.Observe] compares the inputs with the deployed revision and names the
// [Step] that is due; with nothing changed it makes no request. [Release.Apply] takes
// that step, and each step is a file named for it.
package release
