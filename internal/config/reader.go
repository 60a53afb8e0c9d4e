package config

import (
	"path"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// reader turns the nodes of a watches file or a policy into settings.
type reader struct {
	yamlfile.Reader
}

func newReader(file string) *reader {
	return &reader{yamlfile.Reader{File: file}}
}

// globs reads a list of patterns. It returns nil only if there is no list.
func (r *reader) globs(what string, node *yaml.Node) []string {
	if !r.Is(yaml.SequenceNode, what, node) {
		return nil
	}
	patterns := []string{}
	for _, item := range r.Items(what, node) {
		pattern, _ := r.Text("an item of "+what, item)
		if _, err := path.Match(pattern, ""); err != nil {
			r.Fail(item, "%q in %s is not a valid pattern; it can use *, ? and [a-z]", pattern, what)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}
