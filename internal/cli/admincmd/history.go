// Package admincmd holds the commands for someone on call, who has nothing but a kubeconfig: history and hold.
package admincmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/operatorinfo"
)

// Commands returns all of the package's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{historyCommand(), holdCommand()}
}

type historyOptions struct {
	connection        connect.Flags
	format            show.Format
	operatorNamespace string
	allNamespaces     bool
	since, patch      string
}

func historyCommand() *cobra.Command {
	var o historyOptions
	command := &cobra.Command{
		Use:   "history [KIND/NAME | KIND [NAME]]",
		Short: "Show the edits that Skeg has undone, and make one again",
		Long: `Show the edits that Skeg has undone, with its pauses, holds and changes of mode, oldest first. Name a custom
resource, even one that has been deleted, or one of its objects. With no argument, the whole namespace is shown.
The operator need not be running. Values of Secrets are not kept.`,
		Example: `  # What has been undone in the last two days?
  skeg history -A --since 48h

  # Make the last edit again, under a hold
  skeg hold deploy/corner -n retail --for 4h --reason "incident 12"
  kubectl patch deploy/corner -n retail --type json -p "$(skeg history deploy/corner -n retail --patch last)"`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	o.connection.Add(command)
	o.connection.AddNamespace(command)
	o.format.AddFlag(command)
	flags := command.Flags()
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "take resources in every namespace")
	flags.StringVar(&o.operatorNamespace, "operator-namespace", "", "namespace of the operator, if no resource is there to name it")
	flags.StringVar(&o.since, "since", "", "show only what is newer than a duration such as 36h or 7d, or than a time such as 2030-01-31T18:00:00Z")
	flags.StringVar(&o.patch, "patch", "", "print the JSON patch that makes an edit again: that of an entry's number, or last")
	return command
}

func (o *historyOptions) run(command *cobra.Command, args []string) error {
	now := time.Now()
	since, badTime := parseSince(o.since, now)
	targets, err := connect.ParseTargets(args)
	if err := cmp.Or(badTime, err); err != nil {
		return err
	}
	if len(targets) > 1 {
		return errors.New("name one kind, and one object at most")
	}
	search, err := o.newSearch(targets)
	if err != nil {
		return err
	}
	items, err := search.run(command.Context(), now)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(i item) bool { return i.Time.Before(since) })
	if o.patch != "" {
		return printPatch(command, search, items, o.patch)
	}
	if len(items) == 0 && o.format.ForPeople() {
		command.PrintErrln("The history has no such entries.")
	}
	report := historyReport{Items: items}
	return o.format.Print(command.OutOrStdout(), report, report.text)
}

func (o *historyOptions) newSearch(targets []connect.Target) (*search, error) {
	client, namespace, err := o.connection.Client()
	if err != nil {
		return nil, err
	}
	s := &search{directory: &operatorinfo.Directory{Client: client, Namespace: o.operatorNamespace}, namespace: namespace}
	if o.allNamespaces {
		s.namespace = ""
	}
	if len(targets) > 0 {
		s.target = targets[0]
	}
	s.kinds, err = o.connection.Kinds()
	return s, err
}

// parseSince returns the zero time for no text.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	age, err := model.ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--since takes a duration such as 36h or 7d, or a time such as 2030-01-31T18:00:00Z, not %q", text)
	}
	return now.Add(-time.Duration(age)), nil
}
