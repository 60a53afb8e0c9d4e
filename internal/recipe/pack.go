package recipe

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/fxamacker/cbor/v2"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// packFormat is the format of a packed recipe. Fields may be added to it.
const packFormat = 1

// packed is a recipe as it is kept: CBOR, compressed with gzip.
type packed struct {
	Format    int
	Directory string
	Files     []packedFile
	// Settings is JSON.
	Settings []byte
}

type packedFile struct {
	Name string
	Data []byte
}

// Pack returns the recipe in the form in which it is kept, subcharts included.
func (r *Recipe) Pack() ([]byte, error) {
	settings, err := json.Marshal(r.settings)
	if err != nil {
		return nil, err
	}
	content := packed{Format: packFormat, Directory: r.Directory, Settings: settings}
	for _, file := range r.chart.Raw {
		content.Files = append(content.Files, packedFile(*file))
	}
	var text bytes.Buffer
	compressor := gzip.NewWriter(&text)
	err = errors.Join(cbor.NewEncoder(compressor).Encode(content), compressor.Close())
	return text.Bytes(), err
}

// Unpack reverses [Recipe.Pack]. It refuses content that is not that of the recipe with some ID.
func Unpack(id string, text []byte) (*Recipe, error) {
	plain, err := gzip.NewReader(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	var content packed
	if err := cbor.NewDecoder(io.LimitReader(plain, 2*MaxBytes)).Decode(&content); err != nil {
		return nil, err
	}
	if content.Format != packFormat {
		return nil, fmt.Errorf("it has the unknown format %d", content.Format)
	}
	var settings Settings
	if err := jsonvalue.DecodeInto(content.Settings, &settings); err != nil {
		return nil, err
	}
	files := make([]*chart.File, len(content.Files))
	for i := range content.Files {
		files[i] = (*chart.File)(&content.Files[i])
	}
	r, err := FromFiles(files, content.Directory, settings)
	if err != nil {
		return nil, err
	}
	if r.ID != id {
		return nil, errors.New("its content has been changed")
	}
	return r, nil
}
