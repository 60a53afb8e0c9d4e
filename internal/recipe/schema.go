package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
)

const (
	schemaFile = "values.schema.json"
	// fileScheme is that of the addresses under which the validator knows a chart's files.
	fileScheme = "chart"
	// anything is the address of the schema that accepts every value.
	anything = "urn:skeg:anything"
)

// Schemas checks values against the schemas of a chart and its subcharts. Nothing is ever fetched or
// read from disk: a `$ref` leads to one of the chart's own files, or else accepts every value.
// It is not safe for concurrent use.
type Schemas struct {
	// files are those of the chart and its subcharts, by their path from the top of the chart.
	files map[string][]byte
	// directories are what the chart's own directory may be called in a `file:` address.
	directories []string
	documents   map[string]any
	unresolved  map[string]bool
	compiled    map[string]*jsonschema.Schema
}

// NewSchemas returns the schemas of a chart that was loaded from a directory of that name.
func NewSchemas(c *chart.Chart, directory string) *Schemas {
	s := &Schemas{
		files: map[string][]byte{}, directories: []string{directory, c.Name()},
		documents: map[string]any{}, unresolved: map[string]bool{}, compiled: map[string]*jsonschema.Schema{},
	}
	s.addFiles(c, "/")
	return s
}

func (s *Schemas) addFiles(c *chart.Chart, dir string) {
	for _, file := range c.Files {
		s.files[path.Join(dir, file.Name)] = file.Data
	}
	if c.Schema != nil {
		s.files[path.Join(dir, schemaFile)] = c.Schema
	}
	for _, subchart := range c.Dependencies() {
		s.addFiles(subchart, path.Join(dir, "charts", subchart.Name()))
	}
}

// Unresolved returns the addresses that the schemas refer to, and that are not among the chart's files.
func (s *Schemas) Unresolved() []string {
	for name := range s.files {
		if path.Base(name) == schemaFile {
			// A schema that cannot be parsed is reported when values are checked.
			_, _ = s.document(name)
		}
	}
	return slices.Sorted(maps.Keys(s.unresolved))
}

// Validate checks the final values of a chart, which has only the subcharts that are switched on.
func (s *Schemas) Validate(c *chart.Chart, values map[string]any) error {
	if faults := s.faults(c, values); faults != "" {
		return errors.New("values don't meet the specifications of the schema(s) in the following chart(s):\n" + faults)
	}
	return nil
}

func (s *Schemas) faults(c *chart.Chart, values map[string]any) string {
	var faults strings.Builder
	if c.Schema != nil {
		if err := s.validate(c.Schema, values); err != nil {
			fmt.Fprintf(&faults, "%s:\n%s\n", c.Name(), err)
		}
	}
	for _, subchart := range c.Dependencies() {
		switch given := values[subchart.Name()].(type) {
		case nil:
		case map[string]any:
			faults.WriteString(s.faults(subchart, given))
		default:
			fmt.Fprintf(&faults, "%s:\nits values must be a map\n", subchart.Name())
		}
	}
	return faults.String()
}

// validate finds the schema's file by its content, since an alias renames a subchart.
func (s *Schemas) validate(text []byte, values map[string]any) error {
	var name string
	for candidate, content := range s.files {
		if path.Base(candidate) == schemaFile && bytes.Equal(content, text) && (name == "" || candidate < name) {
			name = candidate
		}
	}
	if s.compiled[name] == nil {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(s)
		compiled, err := compiler.Compile(addressOf(name, ""))
		if err != nil {
			return err
		}
		s.compiled[name] = compiled
	}
	err := s.compiled[name].Validate(values)
	if err == nil {
		return nil
	}
	// The first line only names the schema.
	_, causes, _ := strings.Cut(err.Error(), "\n")
	return errors.New(causes)
}

func addressOf(name, fragment string) string {
	return (&url.URL{Scheme: fileScheme, Path: name, Fragment: fragment}).String()
}

// Load implements [jsonschema.URLLoader].
func (s *Schemas) Load(address string) (any, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != fileScheme || s.files[parsed.Path] == nil {
		return true, nil //nolint:nilerr // whatever is not the chart's accepts every value
	}
	return s.document(parsed.Path)
}

// document parses one of the chart's files, and points its references at the chart's files or at anything.
func (s *Schemas) document(name string) (any, error) {
	if document, ok := s.documents[name]; ok {
		return document, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.files[name]))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s.documents[name] = document
	top, embedded := &url.URL{Scheme: fileScheme, Path: name}, map[string]bool{}
	eachSchema(document, top, func(_ map[string]any, base *url.URL) { embedded[withoutFragment(base)] = true })
	eachSchema(document, top, func(schema map[string]any, base *url.URL) {
		if dialect, ok := schema["$schema"].(string); ok && !isMetaschema(dialect) {
			delete(schema, "$schema")
		}
		for _, keyword := range []string{"$ref", "$dynamicRef"} {
			text, _ := schema[keyword].(string)
			reference, err := url.Parse(text)
			if text == "" || err != nil || isMetaschema(text) || embedded[withoutFragment(base.ResolveReference(reference))] {
				continue
			}
			schema[keyword] = s.resolve(name, reference)
		}
	})
	return document, nil
}

// resolve returns the address to put in place of a reference that leads out of a file.
func (s *Schemas) resolve(from string, reference *url.URL) string {
	for _, name := range s.meanings(from, reference) {
		if _, found := s.files[name]; found {
			// Its own references count too. If it cannot be parsed, the validator says so.
			_, _ = s.document(name)
			return addressOf(name, reference.Fragment)
		}
	}
	s.unresolved[withoutFragment(reference)] = true
	return anything
}

// meanings lists the chart's files that a reference may mean. A `file:` address is relative to the
// operator's working directory, or absolute, so what counts is its part after the chart's directory.
func (s *Schemas) meanings(from string, reference *url.URL) []string {
	if reference.Scheme != "file" && (reference.Scheme != "" || reference.Host != "") {
		return nil
	}
	written := path.Join(reference.Host, reference.Opaque, reference.Path)
	names := []string{path.Join(path.Dir(from), written), path.Join("/", written)}
	steps := strings.Split(written, "/")
	for i, step := range steps {
		if slices.Contains(s.directories, step) {
			names = append(names, path.Join("/", path.Join(steps[i+1:]...)))
		}
	}
	return names
}

// eachSchema visits every map of a document, with the address that its references are relative to.
func eachSchema(value any, base *url.URL, visit func(schema map[string]any, base *url.URL)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachSchema(item, base, visit)
		}
	case map[string]any:
		if text, ok := value["$id"].(string); ok {
			if id, err := url.Parse(text); err == nil {
				base = base.ResolveReference(id)
			}
		}
		visit(value, base)
		for _, member := range value {
			eachSchema(member, base, visit)
		}
	}
}

func withoutFragment(address *url.URL) string {
	text, _, _ := strings.Cut(address.String(), "#")
	return text
}

// isMetaschema reports whether an address is one of those that the validator has built in.
func isMetaschema(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	return strings.HasPrefix(rest, "json-schema.org/draft") || strings.HasPrefix(rest, "json-schema.org/schema")
}
