package config

import (
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// reader turns the nodes of a watches file or a policy into settings.
type reader struct {
	yamlfile.Reader
}

func newReader(file string) *reader {
	return &reader{yamlfile.Reader{File: file}}
}
