package recipe

import (
	"bytes"
)

// Reading is how much of the cluster's capabilities a template may read.
type Reading int

// The readings, least first.
const (
	ReadsNothing Reading = iota
	// ReadsByName covers the server's version, and APIs that are asked about with APIVersions.Has.
	ReadsByName
	// ReadsAll is for a template that may go through the whole list of APIs.
	ReadsAll
)

// ReadingOf tells what a template may read, by the words in it.
func ReadingOf(text []byte) Reading {
	switch {
	case bytes.Count(text, []byte("APIVersions")) > bytes.Count(text, []byte("APIVersions.Has")):
		return ReadsAll
	case bytes.Contains(text, []byte("Capabilities")):
		return ReadsByName
	}
	return ReadsNothing
}
