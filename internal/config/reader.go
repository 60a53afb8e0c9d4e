package config

import (
	"os"
	"path"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// reader turns the nodes of a watches file or a policy into settings.
type reader struct {
	yamlfile.Reader
	// image is as in [Input].
	image *Image
}

func newReader(file string) *reader {
	return &reader{Reader: yamlfile.Reader{File: file}}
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

// lookupEnv reads the environment of the operator whose file this is.
func (r *reader) lookupEnv(name string) (string, bool) {
	if r.image == nil {
		return os.LookupEnv(name)
	}
	value, isSet := r.image.Env[name]
	return value, isSet
}
