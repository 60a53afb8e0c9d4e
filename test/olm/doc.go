// Package olm installs, upgrades and removes the sample operator with a real Operator Lifecycle
// Manager. `make test-olm` runs it; docs/contributing.md says what OLM_DIR has to hold.
package olm
