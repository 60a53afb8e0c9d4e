// Package scaffold is Skeg's Operator SDK plugin: a kubebuilder plugin that writes Helm and hybrid
// operator projects, and converts those of operator-sdk's own Helm plugin.
//
// [Main] serves it as the skeg-sdk program, and to kubebuilder as an external plugin. Any other CLI
// that is built on kubebuilder's can offer it with
//
//	cli.WithPlugins(scaffold.Plugin{})
package scaffold

import (
	"sigs.k8s.io/kubebuilder/v4/pkg/config"
	configv3 "sigs.k8s.io/kubebuilder/v4/pkg/config/v3"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin"
)

// Plugin is the plugin skeg.dev/v1. It works in the current directory, and needs no other in its chain.
type Plugin struct {
	// layout, if set, is what PROJECT names in place of the plugin itself.
	layout string
}

var (
	_ plugin.Init      = Plugin{}
	_ plugin.CreateAPI = Plugin{}
	_ plugin.Edit      = Plugin{}
)

// Name implements [plugin.Plugin].
func (Plugin) Name() string { return "skeg.dev" }

// Version implements [plugin.Plugin].
func (Plugin) Version() plugin.Version { return plugin.Version{Number: 1} }

// SupportedProjectVersions implements [plugin.Plugin].
func (Plugin) SupportedProjectVersions() []config.Version { return []config.Version{configv3.Version} }

// Description implements [plugin.Describable].
func (Plugin) Description() string { return "Helm and hybrid operators that repair drift" }

// GetInitSubcommand implements [plugin.Init].
func (p Plugin) GetInitSubcommand() plugin.InitSubcommand {
	return &initCommand{command: command{layout: p.layout}}
}

// GetCreateAPISubcommand implements [plugin.CreateAPI].
func (p Plugin) GetCreateAPISubcommand() plugin.CreateAPISubcommand {
	return &apiCommand{command: command{layout: p.layout}}
}

// GetEditSubcommand implements [plugin.Edit].
func (p Plugin) GetEditSubcommand() plugin.EditSubcommand {
	return &editCommand{command: command{layout: p.layout}}
}
