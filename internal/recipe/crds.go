package recipe

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
)

// HasCRDs reports whether the chart or any subchart has a crds/ directory.
func (r *Recipe) HasCRDs() bool {
	return len(r.chart.CRDObjects()) > 0
}

// CRDFile is one file of a crds/ directory. Such files run to megabytes, so they are parsed only on demand.
type CRDFile struct {
	Path string
	text []byte
}

// Objects parses the file.
func (f CRDFile) Objects() ([]*unstructured.Unstructured, error) {
	objects, err := object.Parse(string(f.text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return objects, nil
}

// CRDs returns the files in crds/ of the chart, and of the subcharts that some values switch on.
func (r *Recipe) CRDs(values map[string]any) ([]CRDFile, error) {
	if !r.HasCRDs() {
		return nil, nil
	}
	c, err := r.ChartFor(values)
	if err != nil {
		return nil, err
	}
	return crdFiles(c), nil
}

// AllCRDs is [Recipe.CRDs] with every subchart switched on.
func (r *Recipe) AllCRDs() []CRDFile {
	return crdFiles(r.chart)
}

func crdFiles(c *chart.Chart) []CRDFile {
	var files []CRDFile
	for _, crd := range c.CRDObjects() {
		files = append(files, CRDFile{crd.Filename, crd.File.Data})
	}
	return files
}
