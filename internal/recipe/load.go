package recipe

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/skeg-operator/skeg/internal/helmversion"
)

// Limits on one chart, unpacked, with all of its subcharts. Helm adds its own of
// 5 MiB for each file.
const (
	MaxBytes          = 100 << 20
	MaxFiles          = 20_000
	MaxNestedArchives = 10
)

// LoadChart reads a chart from a directory or an archive. A chart that is over the
// limits is refused before any of it is held in memory.
func LoadChart(location string, helm helmversion.Version) (*chart.Chart, error) {
	if err := measure(location); err != nil {
		return nil, err
	}
	return helm.Read(location)
}

// measure exists because Helm bounds each archive on its own, but neither a
// directory nor the sum of the archives that hold subcharts.
func measure(location string) error {
	info, err := os.Stat(location)
	if err != nil {
		return err
	}
	var used usage
	if info.Mode().IsRegular() {
		return used.archiveFile(location)
	}
	if !info.IsDir() {
		return errors.New("it is neither a directory nor an archive")
	}
	if _, err := os.Stat(filepath.Join(location, "Chart.yaml")); err != nil {
		return errors.New("the directory has no readable Chart.yaml")
	}
	rules, err := ignore.ParseFile(filepath.Join(location, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		rules = ignore.Empty()
	} else if err != nil {
		return fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	return used.directory(location, "", rules)
}

type usage struct {
	bytes int64
	files int
}

func (u *usage) add(size int64) error {
	u.files++
	u.bytes += min(size, MaxBytes+1)
	if u.files > MaxFiles {
		return fmt.Errorf("the chart has more files than the limit of %d", MaxFiles)
	}
	if u.bytes > MaxBytes {
		return fmt.Errorf("the unpacked chart is larger than the limit of %d MiB", MaxBytes>>20)
	}
	return nil
}

// directory follows symbolic links, as Helm does.
func (u *usage) directory(root, dir string, rules *ignore.Rules) error {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		info, err := os.Stat(filepath.Join(root, name))
		if err != nil {
			return err
		}
		if rules.Ignore(name, info) {
			continue
		}
		if err := u.add(info.Size()); err != nil {
			return err
		}
		if info.IsDir() {
			err = u.directory(root, name, rules)
		} else if info.Mode().IsRegular() && isSubchartArchive(name) {
			err = u.archiveFile(filepath.Join(root, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *usage) archiveFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return u.archive(file, 1)
}

// archive stops quietly where an archive is damaged: Helm stops there too, and says why.
func (u *usage) archive(packed io.Reader, depth int) error {
	if depth > MaxNestedArchives {
		return fmt.Errorf("the chart's archives are nested deeper than the limit of %d", MaxNestedArchives)
	}
	for header, content := range archiveEntries(packed) {
		if err := u.add(header.Size); err != nil {
			return err
		}
		if isSubchartArchive(header.Name) {
			if err := u.archive(content, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func archiveEntries(packed io.Reader) func(yield func(*tar.Header, io.Reader) bool) {
	return func(yield func(*tar.Header, io.Reader) bool) {
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return
		}
		entries := tar.NewReader(unpacked)
		for {
			if header, err := entries.Next(); err != nil || !yield(header, entries) {
				return
			}
		}
	}
}

func isSubchartArchive(name string) bool {
	return path.Ext(name) == ".tgz"
}
