package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/afero"
	"sigs.k8s.io/kubebuilder/v4/pkg/config"
	yamlstore "sigs.k8s.io/kubebuilder/v4/pkg/config/store/yaml"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/project"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/stage"
)

// sideFile stands in for PROJECT under kubebuilder, which lets no external plugin write that.
const sideFile = "PROJECT.skeg"

// command is what the subcommands share: the project, and the one step that writes to it.
type command struct {
	project.Project
	layout   string
	external bool
	// next is the advice to print after success.
	next string
}

func (c *command) base() *command { return c }

// InjectConfig takes the project's configuration, from sideFile if there is one.
func (c *command) InjectConfig(cfg config.Config) error {
	c.Config = cfg
	if err := readSideFile(cfg); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", sideFile, err)
	}
	if c.layout == "" {
		return nil
	}
	// operator-sdk refuses a PROJECT that names a plugin, or has a field, which it does not know.
	chain := slices.Clone(cfg.GetPluginChain())
	if i := slices.Index(chain, project.Key); i >= 0 {
		chain[i] = c.layout
		return errors.Join(cfg.SetPluginChain(slices.Compact(chain)), cfg.SetCliVersion(""))
	}
	return nil
}

func readSideFile(cfg config.Config) error {
	// Without a PROJECT, it is left over from another project.
	if _, err := os.Stat(yamlstore.DefaultPath); err != nil {
		return err
	}
	content, err := os.ReadFile(sideFile)
	if err != nil {
		return err
	}
	return cfg.UnmarshalYAML(content)
}

// run stages a command's changes, and writes them only if all of it succeeds.
func (c *command) run(filesystem machinery.Filesystem, stageChanges func() error) error {
	c.Tree = stage.New(filesystem.FS)
	if err := errors.Join(stageChanges(), c.stageConfig(filesystem.FS)); err != nil {
		return err
	}
	changes, err := c.Tree.Commit()
	if err != nil {
		return err
	}
	c.report(changes)
	return nil
}

func (c *command) stageConfig(disk afero.Fs) error {
	// kubebuilder saves PROJECT after the plugin has finished, too late to undo anything.
	if file, err := disk.OpenFile(yamlstore.DefaultPath, os.O_WRONLY, 0); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !c.external {
		return c.Tree.Remove(sideFile)
	}
	content, err := c.Config.MarshalYAML()
	c.Tree.Write(sideFile, append([]byte("# What kubebuilder left out of PROJECT. `skeg-sdk edit` moves it there.\n"), content...))
	return err
}

// report goes to standard error, because an external plugin's standard output is its response.
func (c *command) report(changes []stage.Change) {
	var lines []string
	for _, change := range changes {
		verb, name := "updated", change.Name
		if change.Before == nil {
			verb = "created"
		} else if change.After == nil {
			verb = "removed"
		}
		if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == "helm-charts" {
			verb, name = "copied ", parts[0]+"/"+parts[1]+"/"
		}
		lines = append(lines, verb+" "+name)
	}
	if len(changes) == 0 {
		lines = append(lines, "Nothing to change.")
	}
	lines = append(lines, c.Report...)
	for _, warning := range c.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if c.next != "" && len(changes) > 0 {
		lines = append(lines, "Next: "+c.next)
	}
	fmt.Fprintln(os.Stderr, strings.Join(slices.Compact(lines), "\n"))
}
