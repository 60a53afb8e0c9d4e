package scaffold

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/afero"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/catalog"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/stage"
)

func catalogCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "catalog",
		Short: "Put the bundle into its channels in the catalog",
		Long: `Put the version in bundle/ into the channels that the bundle names, in catalog/PACKAGE/package.yaml.
Other channels stay as they are. "make catalog" runs this.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			tree := stage.New(afero.NewOsFs())
			bundle, err := readBundle(tree)
			if err != nil {
				return fmt.Errorf("reading the bundle, which `make bundle` writes: %w", err)
			}
			name := path.Join("catalog", bundle.Package, "package.yaml")
			if !tree.Exists(name) {
				tree.Write(name, nil)
			}
			if err := tree.Edit(name, func(text string) (string, error) { return catalog.Add(text, bundle) }); err != nil {
				return err
			}
			_, err = tree.Commit()
			return err
		},
	}
}

func readBundle(tree *stage.Tree) (catalog.Bundle, error) {
	// This parser keeps the text of a channel such as 4.10, which operator-sdk writes with no quotes.
	var metadata struct{ Annotations map[string]string }
	content, err := tree.Read("bundle/metadata/annotations.yaml")
	if err := errors.Join(err, yaml.Unmarshal(content, &metadata)); err != nil {
		return catalog.Bundle{}, err
	}
	annotation := func(name string) string {
		return metadata.Annotations["operators.operatorframework.io.bundle."+name+".v1"]
	}
	bundle := catalog.Bundle{
		Package: annotation("package"), DefaultChannel: annotation("channel.default"),
		Channels: strings.Fields(strings.ReplaceAll(annotation("channels"), ",", " ")),
	}
	if len(bundle.Channels) == 0 {
		return bundle, errors.New("it names no channel")
	}
	var csv struct{ Spec struct{ Version string } }
	content, err = tree.Read("bundle/manifests/" + bundle.Package + ".clusterserviceversion.yaml")
	if err := errors.Join(err, yaml.Unmarshal(content, &csv)); err != nil {
		return bundle, err
	}
	bundle.Version, err = semver.StrictNewVersion(csv.Spec.Version)
	return bundle, err
}
