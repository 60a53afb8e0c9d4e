// Package config reads watches.yaml, and works out the drift policy of each
// rendered object from it and from the object's annotations. It loads no chart.
//
// [Load] accepts every file that the Operator SDK's helm-operator accepts. What that
// operator passes over in silence is a warning here; a mistake in one of Skeg's own
// settings is an error. Every [yamlfile.Problem] has a line and a column.
package config
