// Package project knows the files of an operator project, and stages each command's changes to them.
package project

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kubebuilder/v4/pkg/config"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/stage"
)

// Key is the plugin's key, under which PROJECT holds its settings.
const Key = "skeg.dev/v1"

const (
	watchesFile = "watches.yaml"
	roleFile    = "config/rbac/role.yaml"
	// A project that lacks clusterRoleFile has all its rules in roleFile.
	clusterRoleFile = "config/rbac/cluster_role.yaml"
	readerRoleFile  = "config/rbac/reader_role.yaml"
)

// Project is a project with the changes of one command.
type Project struct {
	Config config.Config
	Tree   *stage.Tree
	// Force lets new files replace those that are in their way.
	Force bool
	// Report and Warnings are what the user should know once the command has succeeded.
	Report, Warnings []string
}

// settings is the plugin's part of PROJECT.
type settings struct {
	Hybrid bool `json:"hybrid,omitempty"`
	// Typed are the kinds with both a chart and Go types.
	Typed []string `json:"typed,omitempty"`
	// Renders says, by kind, how its chart is rendered to derive permissions.
	Renders map[string]Renders `json:"rbac,omitempty"`
}

var errNotSkeg = errors.New("this is not a Skeg project yet: run `skeg-sdk edit` to convert it")

func (p *Project) settings() (settings, error) {
	var s settings
	err := p.Config.DecodePluginConfig(Key, &s)
	if _, missing := errors.AsType[config.PluginKeyNotFoundError](err); missing {
		return s, errNotSkeg
	}
	return s, err
}

// IsHybrid reports whether the project has Go code. It fails for a project that is not Skeg's.
func (p *Project) IsHybrid() (bool, error) {
	s, err := p.settings()
	return s.Hybrid, err
}

func (p *Project) create(name string, content []byte) {
	if p.Force {
		p.Tree.Write(name, content)
	} else {
		p.Tree.Create(name, content)
	}
}

func (p *Project) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}
