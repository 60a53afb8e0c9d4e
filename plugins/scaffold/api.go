package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/project"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/source"
)

const adviceForAPI = "`make install run`, then `kubectl apply -k config/samples`."

type apiCommand struct {
	command
	api               apiFlags
	types, controller bool
	resource          *resource.Resource
	inGo              bool
}

func (c *apiCommand) UpdateMetadata(cli plugin.CLIMetadata, meta *plugin.SubcommandMetadata) {
	meta.Description = `Add a kind to the project. With --helm-chart, that chart implements it. Without, a hybrid
project gets Go types and a controller, and any other a new chart to start from.
`
	meta.Examples = fmt.Sprintf(`  # Another chart
  %[1]s create api --helm-chart oci://registry.example.com/charts/cache --helm-chart-version 1.2.3

  # A newer version of it, with a list of what changes
  %[1]s create api --helm-chart oci://registry.example.com/charts/cache --force

  # The same, but releases can stay on the present version, and have to come by way of it
  %[1]s create api --helm-chart ../cache --keep-previous --upgrade-from ">=1.2.3"

  # A kind with fields of your own, in place of the chart's values
  %[1]s create api --helm-chart ../cache --schema spec.yaml

  # A Go API, in a hybrid project
  %[1]s create api --group ops --version v1alpha1 --kind Backup`, cli.CommandName)
}

func (c *apiCommand) BindFlags(flags *pflag.FlagSet) {
	c.api.bind(flags)
	flags.BoolVar(&c.types, "resource", true, "for a Go API, write its types and CRD")
	flags.BoolVar(&c.controller, "controller", true, "for a Go API, write its controller")
	flags.BoolVar(&c.api.keepPrevious, "keep-previous", false, "as --force, and go on shipping the kind's present chart, under olderCharts")
	flags.BoolVar(&c.Force, "force", false, "overwrite files that are in the way, and move a kind that exists to this chart")
}

// InjectResource fetches the chart, because kubebuilder then validates the kind, which may come from it.
func (c *apiCommand) InjectResource(res *resource.Resource) error {
	hybrid, err := c.IsHybrid()
	if err != nil {
		return err
	}
	c.resource, c.inGo = res, hybrid && c.api.source.Chart == "" && !c.api.typed && c.api.schemaFile == ""
	res.Domain = cmp.Or(res.Domain, c.Config.GetDomain())
	c.Force = c.Force || c.api.keepPrevious
	if !c.inGo && (!c.types || !c.controller) {
		return errors.New("--resource and --controller only apply to a Go API")
	}
	return c.api.complete(&c.Project, res, !c.inGo)
}

func (c *apiCommand) Scaffold(filesystem machinery.Filesystem) error {
	c.next = adviceForAPI
	return c.run(filesystem, func() error {
		if c.inGo {
			return c.AddGoAPI(*c.resource, c.types, c.controller)
		}
		err := c.api.addChart(&c.Project, *c.resource)
		if len(c.Report) > 0 {
			c.next = "`skeg plan -A` shows what this chart would do to running releases."
		}
		return err
	})
}

// apiFlags describes an API, for `init` and `create api`.
type apiFlags struct {
	source            source.Reference
	renders           project.Renders
	plural            string
	namespaced, typed bool
	schemaFile        string
	upgradeFrom       string
	keepPrevious      bool

	chart *chart.Chart
}

func (f *apiFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.source.Chart, "helm-chart", "", "a chart's directory, archive, URL, oci:// reference, REPO/NAME, or name in --helm-chart-repo")
	flags.StringVar(&f.source.Repo, "helm-chart-repo", "", "the URL of the chart's repository")
	flags.StringVar(&f.source.Version, "helm-chart-version", "", "the chart's version, or a range (default: the latest)")
	flags.BoolVar(&f.source.PlainHTTP, "plain-http", false, "talk to OCI registries without TLS")
	flags.StringVar(&f.plural, "plural", "", "the kind's plural, if it is irregular")
	flags.BoolVar(&f.namespaced, "namespaced", true, "whether the kind's resources live in namespaces")
	flags.BoolVar(&f.typed, "typed", false, "in a hybrid project, give the chart's kind Go types and a translator")
	flags.StringVar(&f.schemaFile, "schema", "", "a file with the OpenAPI schema of the spec, which then is your own and not the chart's values")
	flags.StringVar(&f.upgradeFrom, "upgrade-from", "", "the range of chart versions from which this one may be reached")
	bindRenders(flags, &f.renders)
}

func bindRenders(flags *pflag.FlagSet, renders *project.Renders) {
	flags.StringSliceVar(&renders.Values, "values", nil, "also derive permissions from a render with this values file (repeatable)")
	flags.StringSliceVar(&renders.APIVersions, "api-versions", nil, "add these to .Capabilities.APIVersions when deriving permissions (repeatable)")
}

func (f *apiFlags) isZero() bool {
	return f.source == (source.Reference{}) && f.renders.IsZero() && f.plural == "" && f.namespaced && !f.typed && f.schemaFile == "" && f.upgradeFrom == ""
}

// complete loads the chart, and fills in what the flags left out: from the project if it has
// the kind already, else with operator-sdk's defaults.
func (f *apiFlags) complete(p *project.Project, res *resource.Resource, withChart bool) (err error) {
	switch {
	case f.source.Chart != "":
		f.chart, err = source.Fetch(f.source)
		if err != nil {
			return err
		}
		res.Kind = cmp.Or(res.Kind, kindFor(f.chart.Name()))
	case f.source != source.Reference{} || !withChart && (!f.renders.IsZero() || f.keepPrevious || f.upgradeFrom != ""):
		return errors.New("--helm-chart is missing, though other flags describe a chart")
	case res.Kind == "":
		return errors.New("either --helm-chart or --kind is needed")
	}
	old, err := p.Existing(res.Kind)
	switch {
	case err != nil:
		return err
	case old != nil && withChart && f.chart == nil:
		return fmt.Errorf("the API %s exists already; to update it, pass --helm-chart and --force", old.Kind)
	case old != nil:
		res.Group, res.Version, f.plural = cmp.Or(res.Group, old.Group), cmp.Or(res.Version, old.Version), cmp.Or(f.plural, old.Plural)
		f.namespaced = f.namespaced && old.API.Namespaced
	case withChart:
		res.Group = cmp.Or(res.Group, "charts")
	}
	res.Version = cmp.Or(res.Version, "v1alpha1")
	res.Plural = cmp.Or(f.plural, resource.RegularPlural(res.Kind))
	res.API = &resource.API{CRDVersion: "v1", Namespaced: f.namespaced}
	if err := project.Validate(*res); err != nil || !withChart || f.chart != nil {
		return err
	}
	f.chart, err = source.Starter(strings.ToLower(res.Kind))
	return err
}

func (f *apiFlags) addChart(p *project.Project, res resource.Resource) error {
	return p.AddChart(res, project.Chart{
		Chart:        f.chart,
		Origin:       f.source.Chart,
		Renders:      f.renders,
		Typed:        f.typed,
		SchemaFile:   f.schemaFile,
		KeepPrevious: f.keepPrevious,
		UpgradeFrom:  f.upgradeFrom,
	})
}

// kindFor turns ingress-nginx into IngressNginx.
func kindFor(chartName string) string {
	var kind []rune
	for _, word := range strings.FieldsFunc(chartName, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		kind = append(append(kind, unicode.ToUpper(letters[0])), letters[1:]...)
	}
	return string(kind)
}
