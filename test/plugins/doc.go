// Package plugins tests third-party strategies end to end: the operator runs the
// examples, a strategy made by following the docs, and programs that misbehave.
package plugins
