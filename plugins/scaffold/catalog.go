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
Other channels stay as they are. An upgrade that would leave a release with no upgrade path is refused. "make catalog" runs this.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			tree := stage.New(afero.NewOsFs())
			r, err := readRelease(tree)
			if err != nil {
				return err
			}
			name := path.Join("catalog", r.Package, "package.yaml")
			if !tree.Exists(name) {
				tree.Write(name, nil)
			}
			err = tree.Edit(name, func(text string) (string, error) { return catalog.Add(text, r.Bundle, r.shipped) })
			if _, isStep := errors.AsType[*catalog.StepError](err); isStep {
				return fmt.Errorf("%w. Ship the charts on the way under olderCharts, or correct %s", err, shippedFile)
			}
			if err != nil {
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
	var csv struct {
		Metadata struct{ Annotations map[string]string }
		Spec     struct{ Version string }
	}
	content, err = tree.Read(csvInBundle(bundle.Package))
	if err := errors.Join(err, yaml.Unmarshal(content, &csv)); err != nil {
		return bundle, err
	}
	bundle.SkipRange = csv.Metadata.Annotations[skipRangeAnnotation]
	bundle.Version, err = semver.StrictNewVersion(csv.Spec.Version)
	return bundle, err
}

func csvInBundle(name string) string {
	return "bundle/manifests/" + name + ".clusterserviceversion.yaml"
}
