package project

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

var (
	// stockImage matches the image of helm-operator, or of a vendor's build of it, in a FROM or ARG.
	stockImage = regexp.MustCompile(`(?im)^([ \t]*(?:FROM[ \t]+(?:--\S+[ \t]+)*|ARG[ \t]+\w+=["']?))` +
		`(?:[^\s"']*/)?(?:ose-)?helm(?:-rhel\d+)?-operator[:@][^\s"']+`)
	runRule   = regexp.MustCompile(`(?m)^(run:[^#\n]*?) helm-operator( |$)`)
	runRecipe = regexp.MustCompile(`\$[({]HELM_OPERATOR[)}] run\b`)
)

// Convert turns a project of operator-sdk's Helm plugin into one of Skeg's. It changes single lines
// and adds a few, and does nothing to a project that is Skeg's already.
func (p *Project) Convert() error {
	if _, err := p.settings(); !errors.Is(err, errNotSkeg) {
		return err
	}
	if !p.Tree.Exists(watchesFile) || !slices.ContainsFunc(p.Config.GetPluginChain(), func(key string) bool { return strings.HasPrefix(key, "helm.") }) {
		return errors.New("only a project made by `operator-sdk init --plugins=helm` can be converted")
	}
	resources, err := p.Config.GetResources()
	if err := errors.Join(err,
		p.Tree.Edit("Dockerfile", replaceImage),
		p.Tree.Edit(watchesFile, suggestSettings),
		p.Config.EncodePluginConfig(Key, settings{}),
	); err != nil {
		return err
	}
	// The operator works without the rest, so a file that was moved or reshaped is no reason to stop.
	p.try("`make run` does not start Skeg", p.Tree.Edit("Makefile", runSkeg))
	p.try("the role lacks Skeg's optional permissions", p.setRules("skeg", rbac.Optional()))
	for _, res := range resources {
		p.try(res.Kind+" has no printer columns", p.Tree.Edit(api{Resource: res}.crdFile(), addColumns))
	}
	return nil
}

func (p *Project) try(consequence string, err error) {
	if err != nil {
		p.warn("%s: %v", consequence, err)
	}
}

func replaceImage(dockerfile string) (string, error) {
	repository := version.Image()[:strings.LastIndex(version.Image(), ":")]
	if !stockImage.MatchString(dockerfile) && !strings.Contains(dockerfile, repository) {
		return "", fmt.Errorf("no FROM names a helm-operator image: change the base image to %s yourself, and try again", version.Image())
	}
	return stockImage.ReplaceAllString(dockerfile, "${1}"+version.Image()), nil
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
