package strategycmd

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/plugins/host"
)

func newList() *cobra.Command {
	var dirs []string
	var format show.Format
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
			report := listReport{Items: make([]listedStrategy, len(files)), Searched: h.Dirs()}
			var asking sync.WaitGroup
			for i, file := range files {
				asking.Go(func() { report.Items[i] = listedStrategy{file.Name, file.Path, summary(command.Context(), h, file)} })
			}
			asking.Wait()
			return format.Print(command.OutOrStdout(), report, report.text)
		},
	}
	command.Flags().StringArrayVar(&dirs, "strategy-dir", nil, "a directory to search before skeg's own; may be repeated")
	format.AddFlag(command)
	return command
}

type listReport struct {
	Items    []listedStrategy `json:"items"`
	Searched []string         `json:"searched"`
}

type listedStrategy struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Summary string `json:"summary"`
}

func (r listReport) text() string {
	rows := [][]string{{"NAME", "PATH", "SUMMARY"}}
	for _, item := range r.Items {
		rows = append(rows, []string{item.Name, item.Path, strings.Join(strings.Fields(item.Summary), " ")})
	}
	if len(r.Items) == 0 {
		rows = [][]string{{"No strategies found."}}
	}
	return show.Table(rows) + "\nSearched: " + strings.Join(r.Searched, ", ") + "\n"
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
