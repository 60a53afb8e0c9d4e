// Package source fetches a chart, with its dependencies, from wherever Helm can.
package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// maxNesting stops charts that depend on each other.
const maxNesting = 10

// Reference says where a chart is.
type Reference struct {
	// Chart is a directory, an archive, a URL, an oci:// reference, REPO/NAME, or a name in Repo.
	Chart string
	// Repo is the URL of a chart repository.
	Repo string
	// Version is a version or a range; the default is the latest.
	Version string
	// PlainHTTP talks to OCI registries without TLS.
	PlainHTTP bool
}

// Fetch loads a chart. Its Raw files are the whole of it, including any dependency that charts/
// lacked. Repositories and credentials are those of the user's Helm.
func Fetch(reference Reference) (*chart.Chart, error) {
	return fetch(reference, 0)
}

// Starter returns the chart that `helm create` writes.
func Starter(name string) (*chart.Chart, error) {
	return inTempDir(func(dir string) (*chart.Chart, error) {
		path, err := chartutil.Create(name, dir)
		if err != nil {
			return nil, err
		}
		return recipe.LoadChart(path, helmversion.Three)
	})
}

func fetch(reference Reference, nesting int) (*chart.Chart, error) {
	if nesting > maxNesting {
		return nil, fmt.Errorf("dependencies are nested more than %d deep", maxNesting)
	}
	c, err := load(reference)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", reference.Chart, err)
	}
	var files []*loader.BufferedFile
	fetched := map[string]bool{}
	for _, dependency := range c.Metadata.Dependencies {
		if slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == dependency.Name }) {
			continue
		}
		sub, err := fetchDependency(c, dependency, reference, nesting)
		if err != nil {
			return nil, fmt.Errorf("dependency %s of chart %s: %w", dependency.Name, c.Name(), err)
		}
		// One chart may be depended on under several aliases.
		if dir := "charts/" + sub.Name() + "-" + sub.Metadata.Version + "/"; !fetched[dir] {
			fetched[dir] = true
			files = append(files, buffered(dir, sub)...)
		}
	}
	if len(files) == 0 {
		return c, nil
	}
	return loader.LoadFiles(append(files, buffered("", c)...))
}

func buffered(prefix string, c *chart.Chart) []*loader.BufferedFile {
	var files []*loader.BufferedFile
	for _, file := range c.Raw {
		files = append(files, &loader.BufferedFile{Name: prefix + file.Name, Data: file.Data})
	}
	return files
}

func fetchDependency(parent *chart.Chart, dependency *chart.Dependency, from Reference, nesting int) (*chart.Chart, error) {
	reference := Reference{Version: dependency.Version, PlainHTTP: from.PlainHTTP}
	if parent.Lock != nil {
		for _, locked := range parent.Lock.Dependencies {
			if locked.Name == dependency.Name && chartutil.IsCompatibleRange(dependency.Version, locked.Version) {
				reference.Version = locked.Version
			}
		}
	}
	switch repository := dependency.Repository; {
	case repository == "":
		return nil, errors.New("it is not in charts/ and names no repository")
	case strings.HasPrefix(repository, "file://"):
		// A downloaded chart does not get to copy this machine's files into the project.
		if info, err := os.Stat(from.Chart); err != nil || !info.IsDir() || from.Repo != "" {
			return nil, fmt.Errorf("it is not in charts/, and %s only works from a chart's own directory", repository)
		}
		reference = Reference{Chart: strings.TrimPrefix(repository, "file://"), PlainHTTP: from.PlainHTTP}
		if !filepath.IsAbs(reference.Chart) {
			reference.Chart = filepath.Join(from.Chart, reference.Chart)
		}
	case registry.IsOCI(repository):
		reference.Chart = strings.TrimSuffix(repository, "/") + "/" + dependency.Name
	case strings.HasPrefix(repository, "@"), strings.HasPrefix(repository, "alias:"):
		reference.Chart = strings.TrimPrefix(strings.TrimPrefix(repository, "@"), "alias:") + "/" + dependency.Name
	default:
		reference.Chart, reference.Repo = dependency.Name, repository
	}
	return fetch(reference, nesting+1)
}

func load(reference Reference) (*chart.Chart, error) {
	if reference.Repo != "" {
		return download(reference)
	}
	if _, err := os.Stat(reference.Chart); err == nil {
		c, err := recipe.LoadChart(reference.Chart, helmversion.Three)
		if err == nil && reference.Version != "" && !chartutil.IsCompatibleRange(reference.Version, c.Metadata.Version) {
			return nil, fmt.Errorf("it has version %s, not %s", c.Metadata.Version, reference.Version)
		}
		return c, err
	} else if filepath.IsAbs(reference.Chart) || strings.HasPrefix(reference.Chart, ".") || !strings.Contains(reference.Chart, "/") {
		return nil, err
	}
	c, err := download(reference)
	if err != nil && !strings.Contains(reference.Chart, "://") {
		return nil, fmt.Errorf("there is no such file, and as REPO/NAME: %w", err)
	}
	return c, err
}

func download(reference Reference) (*chart.Chart, error) {
	settings := cli.New()
	options := []registry.ClientOption{registry.ClientOptCredentialsFile(settings.RegistryConfig), registry.ClientOptWriter(io.Discard)}
	if reference.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	if registry.IsOCI(reference.Repo) {
		reference.Chart, reference.Repo = strings.TrimSuffix(reference.Repo, "/")+"/"+reference.Chart, ""
	}
	return inTempDir(func(dir string) (*chart.Chart, error) {
		pull := action.NewPullWithOpts(action.WithConfig(&action.Configuration{RegistryClient: client}))
		pull.Settings, pull.DestDir = settings, dir
		pull.RepoURL, pull.Version, pull.PlainHTTP = reference.Repo, reference.Version, reference.PlainHTTP
		if _, err := pull.Run(reference.Chart); err != nil {
			return nil, err
		}
		entries, err := os.ReadDir(dir)
		if err != nil || len(entries) != 1 {
			return nil, errors.Join(errors.New("the download did not give one archive"), err)
		}
		return recipe.LoadChart(filepath.Join(dir, entries[0].Name()), helmversion.Three)
	})
}

func inTempDir(work func(dir string) (*chart.Chart, error)) (*chart.Chart, error) {
	dir, err := os.MkdirTemp("", "skeg-sdk-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return work(dir)
}
