package scaffold

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/project"
)

type editCommand struct {
	command
	rbac    bool
	kind    string
	renders project.Renders
}

func (c *editCommand) UpdateMetadata(cli plugin.CLIMetadata, meta *plugin.SubcommandMetadata) {
	meta.Description = `Convert a project made by "operator-sdk init --plugins=helm" to Skeg, keeping your changes to
it. A project that is converted already is left as it is.

With --rbac, also derive the charts' permissions again, into config/rbac/, and their images.
`
	meta.Examples = fmt.Sprintf(`  # Move to Skeg
  %[1]s edit

  # Let the operator create what ingress.yaml switches on
  %[1]s edit --rbac --values ingress.yaml`, cli.CommandName)
}

func (c *editCommand) BindFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&c.rbac, "rbac", false, "derive the charts' permissions again")
	flags.StringVar(&c.kind, "kind", "", "with --rbac, only those of this kind")
	bindRenders(flags, &c.renders)
}

func (c *editCommand) Scaffold(filesystem machinery.Filesystem) error {
	if !c.rbac && (c.kind != "" || !c.renders.IsZero()) {
		return errors.New("--kind, --values and --api-versions only apply with --rbac")
	}
	return c.run(filesystem, func() error {
		if err := c.Convert(); err != nil || !c.rbac {
			return err
		}
		return c.RefreshRules(c.kind, c.renders)
	})
}
