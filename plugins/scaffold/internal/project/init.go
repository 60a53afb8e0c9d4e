package project

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/gomod"
	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
)

// maxName leaves room for "-metrics" in the name of a Service.
const maxName = validation.DNS1035LabelMaxLength - len("-metrics")

// InitOptions describes a new project.
type InitOptions struct {
	Name, Domain string
	Hybrid       bool
	// BaseImage is empty for one with nothing but the programs.
	BaseImage string
	// Module and Replace are those of a hybrid project's go.mod.
	Module, Replace string
}

// Init writes a project that has no API yet.
func (p *Project) Init(options InitOptions) error {
	if err := options.validate(); err != nil {
		return err
	}
	data := struct {
		InitOptions
		Image, Skeg string
		Replaced    bool
	}{options, version.Image(), gomod.Skeg, options.Replace != ""}
	flavour := "helm"
	if options.Hybrid {
		flavour = "hybrid"
		if err := p.createModule(options); err != nil {
			return err
		}
	}
	p.create(csvFile(options.Name), []byte(part("csv", data)))
	return errors.Join(
		p.Config.SetProjectName(options.Name),
		p.Config.SetDomain(options.Domain),
		p.Config.SetRepository(options.Module),
		p.Config.EncodePluginConfig(Key, settings{Hybrid: options.Hybrid}),
		p.createAll("base", data),
		p.createAll(flavour, data),
		p.setRules(roleFile, "skeg", rbac.Own()...),
		p.setRules(clusterRoleFile, "skeg", rbac.OptionalInCluster()),
		p.ignore(".gitignore", "/bin/"),
		p.ignore(".dockerignore", "bin", ".git"),
	)
}

// KeepChartsDir makes sure that the directory which the Dockerfile copies exists, also in a clone.
func (p *Project) KeepChartsDir() {
	p.create(chartsDir+"/.gitkeep", nil)
}

func (o InitOptions) validate() error {
	if problems := validation.IsDNS1123Subdomain(o.Domain); len(problems) > 0 {
		return fmt.Errorf("invalid --domain %q: %s", o.Domain, problems[0])
	}
	if _, err := name.ParseReference(cmp.Or(o.BaseImage, "scratch")); err != nil {
		return fmt.Errorf("invalid --base-image: %w", err)
	}
	switch {
	case len(validation.IsDNS1035Label(o.Name)) > 0 || len(o.Name) > maxName:
		return fmt.Errorf("%q cannot name a project: set --project-name to at most %d lower-case letters, digits and dashes, starting with a letter", o.Name, maxName)
	case o.Hybrid && o.Module == "":
		return errors.New("--hybrid needs --repo, the path of the project's Go module")
	case !o.Hybrid && (o.Module != "" || o.Replace != ""):
		return fmt.Errorf("--repo and --%s only apply with --hybrid", gomod.Flag)
	}
	return nil
}

func (p *Project) createModule(options InitOptions) error {
	files, err := gomod.Files(gomod.Options{
		Module:  options.Module,
		Replace: options.Replace,
		Direct:  []string{"k8s.io/apimachinery", "k8s.io/client-go", "sigs.k8s.io/controller-runtime"},
		Tools: []string{
			gomod.Skeg + "/cmd/skeg-strategy-allow",
			gomod.Skeg + "/cmd/skeg-strategy-dry-run-hash",
			gomod.Skeg + "/cmd/skeg-strategy-semantic",
			gomod.Skeg + "/cmd/skeg-strategy-spec-hash",
		},
	})
	for name, content := range files {
		p.create(name, content)
	}
	return err
}

// ignore adds patterns to an ignore file. A new repository often has one already.
func (p *Project) ignore(name string, patterns ...string) error {
	if !p.Tree.Exists(name) {
		p.Tree.Write(name, nil)
	}
	return p.Tree.Edit(name, func(text string) (string, error) {
		for _, pattern := range patterns {
			if !slices.Contains(strings.Split(text, "\n"), pattern) {
				text = withNewline(text) + pattern + "\n"
			}
		}
		return text, nil
	})
}

func withNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
