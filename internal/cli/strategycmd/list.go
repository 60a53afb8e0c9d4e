package strategycmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/plugins/host"
)

func newList() *cobra.Command {
	var dirs []string
	command := &cobra.Command{
		Use:   "list",
		Short: "Show the strategies that the operator would find, and where",
		Long: `Show the strategies that the operator would find, and where.

A strategy named N is the executable skeg-strategy-N, in a --strategy-dir, in SKEG_STRATEGY_DIR
or beside skeg itself. Each one is started, to ask for its summary.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			h, err := host.New(host.Options{Dirs: append(dirs, host.DirsFromEnv()...)})
			if err != nil {
				return err
			}
			defer h.Close()
			files := h.List()
			summaries := make([]string, len(files))
			var asking sync.WaitGroup
			for i, file := range files {
				asking.Go(func() { summaries[i] = summary(command.Context(), h, file) })
			}
			asking.Wait()

			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			if len(files) == 0 {
				fmt.Fprintln(table, "No strategies found.")
			} else {
				fmt.Fprintln(table, "NAME\tPATH\tSUMMARY")
			}
			for i, file := range files {
				fmt.Fprintf(table, "%s\t%s\t%s\n", file.Name, file.Path, strings.Join(strings.Fields(summaries[i]), " "))
			}
			fmt.Fprintf(table, "\nSearched: %s\n", strings.Join(h.Dirs(), ", "))
			return table.Flush()
		},
	}
	command.Flags().StringArrayVar(&dirs, "strategy-dir", nil, "a directory to search before skeg's own; may be repeated")
	return command
}

func summary(ctx context.Context, h *host.Host, file host.Executable) string {
	if file.Problem != "" {
		return "(not used: " + file.Problem + ")"
	}
	description, err := h.Describe(ctx, file.Name, nil)
	switch {
	case errors.Is(err, host.ErrUnavailable):
		return "(" + err.Error() + ")"
	case err != nil:
		return "(needs options: " + err.Error() + ")"
	}
	return description.Summary
}
