// Package operatorimage reads the watches and the charts of an operator's image. It runs nothing from the image.
package operatorimage

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/spf13/pflag"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// Bounds on what is unpacked. A file that is too large for a chart, such as a program, is passed over.
const (
	maxFileBytes = 32 << 20
	maxBytes     = 1 << 30
)

// Unpack pulls an image with the user's own credentials, and writes its files to an empty directory, none of them executable.
func Unpack(ctx context.Context, reference, root string) (config.Input, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return config.Input{}, err
	}
	image, err := remote.Image(parsed, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return config.Input{}, err
	}
	return unpack(image, root)
}

func unpack(image v1.Image, root string) (config.Input, error) {
	settings, err := image.ConfigFile()
	if err != nil {
		return config.Input{}, err
	}
	content := mutate.Extract(image)
	defer content.Close()
	if err := extract(tar.NewReader(content), root); err != nil {
		return config.Input{}, err
	}
	input := config.Input{
		Path:  watchesFileOf(settings.Config),
		Image: &config.Image{Root: root, WorkingDir: settings.Config.WorkingDir, Env: map[string]string{}},
	}
	for _, variable := range settings.Config.Env {
		key, value, _ := strings.Cut(variable, "=")
		input.Image.Env[key] = value
	}
	input.Content, err = yamlfile.ReadFile("watches", input.Image.Locate(input.Path))
	if err != nil {
		return input, fmt.Errorf("it has no %s; is it the operator's image, and not its bundle?", path.Join("/", settings.Config.WorkingDir, input.Path))
	}
	return input, nil
}

// watchesFileOf returns the path that the image's own command line gives.
func watchesFileOf(settings v1.Config) string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	file := flags.String("watches-file", "watches.yaml", "")
	// A command line that cannot be read leaves the default.
	_ = flags.Parse(slices.Concat(settings.Entrypoint, settings.Cmd))
	return *file
}

func extract(archive *tar.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Links come last, so that no file is written through one.
	var links []*tar.Header
	for room := int64(maxBytes); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			link(root, links)
			return nil
		case err != nil:
			return err
		case header.Typeflag == tar.TypeSymlink, header.Typeflag == tar.TypeLink:
			links = append(links, header)
		case header.Typeflag == tar.TypeReg && header.Size <= maxFileBytes:
			if room -= header.Size; room < 0 {
				return fmt.Errorf("its files are larger than the limit of %d MiB", maxBytes>>20)
			}
			if err := write(root, within(header.Name), archive); err != nil {
				return err
			}
		}
	}
}

// within returns a path of the image as one below the root.
func within(location string) string {
	return filepath.FromSlash("." + path.Join("/", location))
}

func write(root *os.Root, file string, content io.Reader) error {
	text, err := io.ReadAll(content)
	if err == nil {
		err = root.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err != nil {
		return err
	}
	return root.WriteFile(file, text, 0o600)
}

// link makes each link lead to a place below the root. It passes over one that cannot be made, as the base image's may not be.
func link(root *os.Root, links []*tar.Header) {
	for _, header := range links {
		target := header.Linkname
		if header.Typeflag == tar.TypeSymlink && !path.IsAbs(target) {
			target = path.Join(path.Dir(header.Name), target)
		}
		if root.MkdirAll(filepath.Dir(within(header.Name)), 0o700) == nil {
			_ = root.Symlink(filepath.Join(root.Name(), within(target)), within(header.Name))
		}
	}
}
