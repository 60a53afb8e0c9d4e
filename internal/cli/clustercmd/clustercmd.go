// Package clustercmd holds the commands that only read a cluster: diff, plan and rollout.
// They run the operator's own planner, strategies and drift engine.
package clustercmd

import (
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cli/project"
)

// Commands returns all of the package's commands.
func Commands() []*cobra.Command {
	return append(DiffAndPlan(nil), rolloutCommand())
}

// DiffAndPlan returns those two. The program is nil unless they are a hybrid operator's.
func DiffAndPlan(program func(*rest.Config) (project.Program, error)) []*cobra.Command {
	return []*cobra.Command{diffCommand(program), planCommand(program)}
}
