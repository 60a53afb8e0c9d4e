package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/skeg-operator/skeg/internal/helmversion"
)

// loadFS reads a chart as Helm reads a directory, which it can do only on disk. The files come with the program, so they are not measured.
func loadFS(root fs.FS, helm helmversion.Version) (*chart.Chart, error) {
	ignored, err := fs.ReadFile(root, ignore.HelmIgnore)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(ignored))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	var files []*chart.File
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch isIgnored := rules.Ignore(name, info); {
		case isIgnored && entry.IsDir():
			return fs.SkipDir
		case isIgnored, entry.IsDir():
			return nil
		}
		content, err := fs.ReadFile(root, name)
		files = append(files, &chart.File{Name: name, Data: bytes.TrimPrefix(content, []byte("\ufeff"))})
		return err
	})
	if err != nil {
		return nil, err
	}
	return helm.Load(files)
}
