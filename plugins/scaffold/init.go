package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin"

	"github.com/skeg-operator/skeg/internal/gomod"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/project"
)

type initCommand struct {
	command
	options project.InitOptions
	gvk     resource.GVK
	api     apiFlags
}

func (c *initCommand) UpdateMetadata(cli plugin.CLIMetadata, meta *plugin.SubcommandMetadata) {
	meta.Description = `Write an operator project in the current directory: watches.yaml, config/, a Dockerfile and
a Makefile. With --helm-chart or --kind it also gets its first chart, with a CRD, a sample and
the permissions that the chart needs. With --hybrid it is a Go module too, in which charts and
Go controllers share one manager.
`
	meta.Examples = fmt.Sprintf(`  # An operator for a chart, with no Go code
  %[1]s init --domain example.com --helm-chart ./shop

  # From a repository, with permissions for the features that more.yaml switches on
  %[1]s init --domain example.com --helm-chart shop --helm-chart-repo https://charts.example.com --values more.yaml

  # Charts and Go controllers in one program
  %[1]s init --domain example.com --hybrid --repo example.com/shop-operator --helm-chart ./shop`, cli.CommandName)
}

func (c *initCommand) BindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.options.Domain, "domain", "my.domain", "the domain that API groups end in")
	flags.StringVar(&c.options.Name, "project-name", "", "the project's name (default: the directory's)")
	flags.StringVar(&c.options.BaseImage, "base-image", "", "an image to copy the programs into, such as UBI (default: none, so no shell)")
	flags.BoolVar(&c.options.Hybrid, "hybrid", false, "add a Go module and a main.go, for Go controllers beside the charts")
	flags.StringVar(&c.options.Module, "repo", "", "with --hybrid, the path of the Go module")
	flags.StringVar(&c.options.Replace, gomod.Flag, "", "with --hybrid, "+gomod.Usage)
	flags.BoolVar(&c.Force, "force", false, "overwrite files that are in the way")
	bindGVK(flags, &c.gvk)
	c.api.bind(flags)
}

func bindGVK(flags *pflag.FlagSet, gvk *resource.GVK) {
	flags.StringVar(&gvk.Group, "group", "", `the API's group, before the domain (default for a chart: "charts")`)
	flags.StringVar(&gvk.Version, "version", "", `the API's version (default: "v1alpha1")`)
	flags.StringVar(&gvk.Kind, "kind", "", "the API's kind (default: from the chart's name)")
}

func (c *initCommand) Scaffold(filesystem machinery.Filesystem) error {
	return c.run(filesystem, func() error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		c.options.Name = cmp.Or(c.options.Name, strings.ToLower(filepath.Base(dir)))
		if err := c.Init(c.options); err != nil {
			return err
		}
		if c.gvk == (resource.GVK{}) && c.api.isZero() {
			c.KeepChartsDir()
			c.next = "add an API with `skeg-sdk create api`."
			return nil
		}
		res := &resource.Resource{GVK: c.gvk}
		res.Domain = c.options.Domain
		if err := c.api.complete(&c.Project, res, true); err != nil {
			return err
		}
		c.next = adviceForAPI
		return c.api.addChart(&c.Project, *res)
	})
}
