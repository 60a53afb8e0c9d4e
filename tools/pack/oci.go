package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// image is what one architecture's image is made of.
type image struct {
	arch   string
	config v1.Config
	layers [][]tree
}

// writeOCI writes an OCI archive. Its one reference is an image, or an index of several.
func writeOCI(w io.Writer, reference string, images ...image) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return fmt.Errorf("the image's reference: %w", err)
	}
	var all []mutate.IndexAddendum
	for _, i := range images {
		built, err := i.build()
		if err != nil {
			return err
		}
		all = append(all, mutate.IndexAddendum{
			Add:        built,
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: i.arch}},
		})
	}
	top := all[0]
	if len(all) > 1 {
		top = mutate.IndexAddendum{Add: mutate.AppendManifests(empty.Index, all...)}
	}
	top.Annotations = map[string]string{
		"org.opencontainers.image.ref.name": tag.TagStr(),
		"io.containerd.image.name":          reference,
	}

	dir, err := os.MkdirTemp("", "skeg-pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := layout.Write(dir, mutate.AppendManifests(empty.Index, top)); err != nil {
		return err
	}
	return writeTar(w, tree{from: dir})
}

func (i image) build() (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	built, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           "linux",
		Architecture: i.arch,
		Created:      v1.Time{Time: epoch},
		Config:       i.config,
		RootFS:       v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	for _, trees := range i.layers {
		l, err := newLayer(trees)
		if err != nil {
			return nil, err
		}
		built, err = mutate.Append(built, mutate.Addendum{Layer: l, History: v1.History{Created: v1.Time{Time: epoch}}})
		if err != nil {
			return nil, err
		}
	}
	return built, nil
}

func newLayer(trees []tree) (v1.Layer, error) {
	var content bytes.Buffer
	if err := writeTar(&content, trees...); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
