package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/spelling"
)

// chart looks in the working directory, as helm-operator does, and then beside the file.
func (r *reader) chart(node *yaml.Node, location string) string {
	places := []string{location}
	if beside := filepath.Join(filepath.Dir(r.File), location); !filepath.IsAbs(location) && beside != filepath.Clean(location) {
		places = append(places, beside)
	}
	for i, place := range places {
		places[i], _ = filepath.Abs(place)
		if r.image != nil {
			places[i] = r.image.Locate(filepath.ToSlash(place))
		}
		resolved, err := filepath.EvalSymlinks(places[i])
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			r.Fail(node, "cannot load the chart %q: %v", location, err)
		}
		return resolved
	}
	r.Fail(node, "the chart %q is not found: there is no %s%s", location, strings.Join(places, " and no "), chartAdvice(location, places))
	return ""
}

func chartAdvice(location string, places []string) string {
	if strings.Contains(location, "://") {
		return "; a chart is a local directory or archive, so fetch it first with helm pull"
	}
	if strings.Contains(location, `\`) {
		return "; write the path with forward slashes"
	}
	for _, place := range places {
		siblings, _ := os.ReadDir(filepath.Dir(place))
		names := make([]string, len(siblings))
		for i, sibling := range siblings {
			names[i] = sibling.Name()
		}
		if nearest := spelling.Nearest(filepath.Base(place), names); nearest != "" {
			return fmt.Sprintf("; did you mean %q?", filepath.Join(filepath.Dir(location), nearest))
		}
	}
	return ""
}
