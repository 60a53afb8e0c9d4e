package project

import (
	"errors"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/gomod"
	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/dockerfile"
)

// The names of operator-sdk's Helm plugin, and of the hybrid one that it has dropped.
const (
	HelmLayout      = "helm.sdk.operatorframework.io"
	OldHybridLayout = "hybrid." + HelmLayout
)

// convertHybrid does all but the change to the manager's own code, which it asks for first.
func (p *Project) convertHybrid() error {
	usesSkeg := slices.ContainsFunc([]string{"main.go", mainFile}, func(name string) bool {
		code, _ := p.Tree.Read(name)
		return strings.Contains(string(code), `"`+gomod.Skeg+`"`)
	})
	if !usesSkeg {
		return errors.New(strings.TrimSpace(part("old_hybrid", struct{ Skeg, Version string }{gomod.Skeg, version.Version()})))
	}
	return errors.Join(
		p.Tree.Edit("Dockerfile", func(text string) (string, error) { return dockerfile.AddStrategies(text, version.Image()), nil }),
		// No present version of operator-sdk opens a project with the old layout.
		p.Config.SetPluginChain([]string{HelmLayout + "/v1"}),
	)
}
