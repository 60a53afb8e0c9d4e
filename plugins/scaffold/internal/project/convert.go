package project

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/dockerfile"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

var (
	runRule    = regexp.MustCompile(`(?m)^(run:[^#\n]*?) helm-operator( |$)`)
	ownCommand = regexp.MustCompile(`(?m)^[ -]+command:`)
	runRecipe  = regexp.MustCompile(`\$[({]HELM_OPERATOR[)}] run\b`)
)

// Convert turns a project of operator-sdk's Helm or hybrid plugin into one of Skeg's. It changes single lines
// and adds a few, and does nothing to a project that is Skeg's already.
func (p *Project) Convert() error {
	if _, err := p.settings(); !errors.Is(err, errNotSkeg) {
		return err
	}
	hasLayout := func(name string) bool {
		return slices.ContainsFunc(p.Config.GetPluginChain(), func(key string) bool { return strings.HasPrefix(key, name+"/") })
	}
	hybrid, convert := hasLayout(OldHybridLayout), p.convertHelm
	if hybrid {
		convert = p.convertHybrid
	}
	if !p.Tree.Exists(watchesFile) || !hybrid && !hasLayout(HelmLayout) {
		return errors.New("only a project with a watches.yaml, made by operator-sdk's helm or hybrid plugin, can be converted")
	}
	resources, err := p.Config.GetResources()
	if err := errors.Join(err, convert(), p.Tree.Edit(watchesFile, suggestSettings), p.Config.EncodePluginConfig(Key, settings{Hybrid: hybrid})); err != nil {
		return err
	}
	// The operator works without the rest, so a file that was moved or reshaped is no reason to stop.
	sections := []rbac.Section{rbac.Optional(), rbac.OptionalInCluster()}
	if hybrid {
		sections = append(rbac.Own(), rbac.OptionalInCluster())
	}
	p.try("the role lacks Skeg's own permissions", p.setRules(roleFile, "skeg", sections...))
	for _, res := range resources {
		if res.Path == "" {
			p.try(res.Kind+" has no printer columns", p.Tree.Edit(api{Resource: res}.crdFile(), addColumns))
			p.try("the next chart of "+res.Kind+" must not be put over this one", p.outlinePresentChart(api{Resource: res}))
		}
	}
	return nil
}

func (p *Project) convertHelm() error {
	p.try("`make run` does not start Skeg", p.Tree.Edit("Makefile", runSkeg))
	if manager, _ := p.Tree.Read("config/manager/manager.yaml"); ownCommand.Match(manager) {
		p.warn("config/manager/manager.yaml sets a command: unless that is /usr/local/bin/helm-operator, Skeg does not run")
	}
	return p.Tree.Edit("Dockerfile", func(text string) (string, error) {
		text, warnings, err := dockerfile.Convert(text, version.Image())
		p.Warnings = append(p.Warnings, warnings...)
		return text, err
	})
}

func (p *Project) try(consequence string, err error) {
	if err != nil {
		p.warn("%s: %v", consequence, err)
	}
}

func runSkeg(makefile string) (string, error) {
	if !runRecipe.MatchString(makefile) {
		return "", errors.New("it has no `$(HELM_OPERATOR) run` to change to `skeg run`")
	}
	makefile = runRecipe.ReplaceAllLiteralString(runRule.ReplaceAllString(makefile, "$1$2"), "$(SKEG) run")
	return withNewline(makefile) + "\n# The operator that `make run` starts.\nSKEG ?= skeg\n", nil
}

// suggestSettings offers each watch, as comments, the sections that it lacks. Switching them on would change how it upgrades.
func suggestSettings(text string) (string, error) {
	roots, err := yamledit.Documents(text)
	if err != nil || len(roots) == 0 || !yamledit.IsBlock(roots[0], yaml.SequenceNode) {
		return text, err
	}
	for _, watch := range slices.Backward(roots[0].Content) {
		var offered string
		for _, section := range []struct{ key, lines string }{
			{"upgrade", commented(part("upgrade", nil))}, {"rollout", commented(part("rollout", nil))}, {"drift", part("drift", nil)},
		} {
			if found, _ := yamledit.Field(watch, section.key); found == nil {
				offered += section.lines
			}
		}
		if yamledit.IsBlock(watch, yaml.MappingNode) {
			text = yamledit.AddToMapping(text, watch, offered)
		}
	}
	return text, nil
}

func commented(lines string) string {
	return "# " + strings.ReplaceAll(strings.TrimSuffix(lines, "\n"), "\n", "\n# ") + "\n"
}

func addColumns(text string) (string, error) {
	roots, err := yamledit.Documents(text)
	if err != nil || len(roots) == 0 {
		return text, err
	}
	_, spec := yamledit.Field(roots[0], "spec")
	_, versions := yamledit.Field(spec, "versions")
	if !yamledit.IsBlock(versions, yaml.SequenceNode) {
		return "", errors.New("spec.versions is not a list with one dash to a line")
	}
	return addWhereMissing(text, versions.Content, "additionalPrinterColumns", part("columns", nil)), nil
}

func addWhereMissing(text string, mappings []*yaml.Node, key, lines string) string {
	for _, mapping := range slices.Backward(mappings) {
		if found, _ := yamledit.Field(mapping, key); found == nil && yamledit.IsBlock(mapping, yaml.MappingNode) {
			text = yamledit.AddToMapping(text, mapping, lines)
		}
	}
	return text
}
