package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/afero"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/catalog"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/descriptors"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/stage"
)

// shippedFile notes the charts of each version of the operator that has been bundled.
const shippedFile = "config/manifests/shipped-charts.yaml"

const shippedHeader = "# The charts of each version of the operator, by which skeg-sdk checks its upgrades. Remove a version that was never published.\n"

const skipRangeAnnotation = "olm.skipRange"

func bundleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bundle",
		Short: "Add descriptors and a skipRange to the bundle",
		Long: `Add descriptors for each kind's spec and outputs to the ClusterServiceVersion in bundle/, and a skipRange of the versions
whose releases have an upgrade path. What it has already stays. "make bundle" runs this.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			tree := stage.New(afero.NewOsFs())
			r, err := readRelease(tree)
			if err != nil {
				return err
			}
			if err := r.completeCSV(tree); err != nil {
				return err
			}
			_, err = tree.Commit()
			return err
		},
	}
}

// release is the version of the operator that is in bundle/.
type release struct {
	catalog.Bundle
	watches []config.Watch
	// shipped has this version too.
	shipped catalog.Shipped
}

// readRelease also notes the release's charts in shippedFile.
func readRelease(tree *stage.Tree) (release, error) {
	bundle, err := readBundle(tree)
	if err != nil {
		return release{}, fmt.Errorf("reading the bundle, which `make bundle` writes: %w", err)
	}
	watches, book, problems := recipe.Read(config.Input{Path: "watches.yaml"})
	// A hybrid operator may have a chart in its program.
	hasEmbeddedChart := slices.ContainsFunc(watches, func(w config.Watch) bool { return w.Chart == "" })
	if problems.Worst() == yamlfile.Fatal && !hasEmbeddedChart {
		return release{}, problems
	}
	charts := catalog.Charts{}
	for kind, latest := range book {
		charts[kind.Kind] = recipe.Waypoints(latest.Shipped())
	}
	shipped, err := noteShipped(tree, bundle.Version.String(), charts)
	bundle.SkipRange = cmp.Or(bundle.SkipRange, shipped.SkipRange(bundle.Version.String()))
	return release{bundle, watches, shipped}, err
}

func noteShipped(tree *stage.Tree, version string, charts catalog.Charts) (catalog.Shipped, error) {
	content, err := tree.Read(shippedFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	shipped, err := catalog.ParseShipped(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shippedFile, err)
	}
	shipped[version] = charts
	content, err = yaml.Marshal(shipped)
	tree.Write(shippedFile, append([]byte(shippedHeader), content...))
	return shipped, err
}

func (r release) completeCSV(tree *stage.Tree) error {
	manifests, err := readManifests(tree)
	if err != nil {
		return err
	}
	return tree.Edit(csvInBundle(r.Package), func(text string) (string, error) {
		var csv unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(text), &csv); err != nil {
			return "", err
		}
		if r.SkipRange != "" {
			csv.SetAnnotations(labels.Merge(csv.GetAnnotations(), labels.Set{skipRangeAnnotation: r.SkipRange}))
		}
		for _, watch := range r.watches {
			if err := describeKind(&csv, watch, manifests); err != nil {
				return "", err
			}
		}
		encoded, err := yaml.Marshal(csv.Object)
		return string(encoded), err
	})
}

func readManifests(tree *stage.Tree) ([]*unstructured.Unstructured, error) {
	names, err := tree.List("bundle/manifests")
	var all []*unstructured.Unstructured
	for _, name := range names {
		content, err := tree.Read(name)
		if err != nil {
			return nil, err
		}
		objects, err := object.Parse(string(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, objects...)
	}
	return all, err
}

func describeKind(csv *unstructured.Unstructured, watch config.Watch, manifests []*unstructured.Unstructured) error {
	spec, err := crdschema.SpecIn(manifests, watch.GVK)
	if err != nil {
		return err
	}
	var outputs []string
	for _, output := range watch.Outputs {
		outputs = append(outputs, output.Name)
	}
	descriptors.AddTo(csv, watch.GVK, descriptors.OfSpec(ptr.Deref(spec, crdschema.Schema{})), descriptors.OfStatus(outputs))
	return nil
}
