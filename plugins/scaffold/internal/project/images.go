package project

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// relatedImage is an image of a chart, and the variable of the operator that replaces it. OLM's tools
// take variables so named for images to mirror, and to pin by their digests.
type relatedImage struct{ Variable, Image string }

func (a api) imagesFile() string {
	return "config/manager/" + a.Lower() + "_images.yaml"
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// relatedImages keeps the variables that a watch has for unchanged images, since admins set them, and those that people have added.
func relatedImages(kind string, images []string, listed *yaml.Node) []relatedImage {
	variableOf := func(words string) string {
		return notInVariable.ReplaceAllString(strings.ToUpper("related_image_"+kind+"_"+words), "_")
	}
	var related []relatedImage
	for i := 0; listed != nil && i+1 < len(listed.Content); i += 2 {
		old := relatedImage{listed.Content[i].Value, listed.Content[i+1].Value}
		if slices.Contains(images, old.Image) || !strings.HasPrefix(old.Variable, variableOf("")) {
			related = append(related, old)
		}
	}
	for _, image := range images {
		reference, err := name.ParseReference(image)
		// A custom resource may mean something else by `image`.
		if err != nil || slices.ContainsFunc(related, func(r relatedImage) bool { return r.Image == image }) {
			continue
		}
		stem := variableOf(path.Base(reference.Context().RepositoryStr()))
		variable := stem
		for i := 2; slices.ContainsFunc(related, func(r relatedImage) bool { return r.Variable == variable }); i++ {
			variable = fmt.Sprint(stem, "_", i)
		}
		related = append(related, relatedImage{variable, image})
	}
	return related
}

// addImagesFile makes a kind one whose images are kept up to date.
func (p *Project) addImagesFile(a api) error {
	err := p.Tree.Edit("config/manager/kustomization.yaml", func(kustomization string) (string, error) {
		return yamledit.Append(kustomization, "patches", "- path: "+path.Base(a.imagesFile())+"\n")
	})
	if err == nil {
		p.create(a.imagesFile(), []byte(part("image_variables", nil)))
	}
	return err
}

// setImages writes a chart's images into the operator's Deployment and into its watch, unless the project has done away with that.
func (p *Project) setImages(a api, images []string) error {
	if !p.Tree.Exists(a.imagesFile()) {
		return nil
	}
	var related []relatedImage
	err := p.Tree.Edit(watchesFile, func(text string) (string, error) {
		roots, err := yamledit.Documents(text)
		for _, root := range roots {
			for _, watch := range root.Content {
				if _, kind := yamledit.Field(watch, "kind"); kind != nil && kind.Value == a.Kind && yamledit.IsBlock(watch, yaml.MappingNode) {
					_, listed := yamledit.Field(watch, "relatedImages")
					related = relatedImages(a.Kind, images, listed)
					return yamledit.SetField(text, watch, "relatedImages", part("related_images", related)), nil
				}
			}
		}
		return "", errors.Join(err, fmt.Errorf("write the watch of %s with one key to a line, so that its relatedImages can be kept up to date", a.Kind))
	})
	p.Tree.Write(a.imagesFile(), []byte(part("image_variables", related)))
	return err
}
