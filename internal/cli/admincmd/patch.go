package admincmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// printPatch prints the patch alone to the standard output, so that it can be handed to kubectl.
func printPatch(command *cobra.Command, s *search, items []item, which string) error {
	chosen, err := choose(items, which)
	if err != nil {
		return err
	}
	live, err := s.fetchNamed(command.Context(), chosen.Object)
	if live == nil {
		return cmp.Or(err, fmt.Errorf("%s no longer exists; -o json has the edit's values", chosen.Object))
	}
	patch, lost, err := chosen.Patch(live.Object)
	switch {
	case err != nil:
		return fmt.Errorf("entry %d cannot be made again: %w", chosen.Number, err)
	case len(lost) == len(chosen.Changes):
		return fmt.Errorf("entry %d cannot be made again: the values at %s were secret or too large, and are not kept", chosen.Number, strings.Join(lost, ", "))
	case len(lost) > 0:
		show.Warnf(command, "the patch leaves out %s, whose values were secret or too large", strings.Join(lost, ", "))
	}
	if chosen.Omitted > 0 {
		show.Warnf(command, "the patch leaves out %s, which did not fit into the history", show.Count(chosen.Omitted, "change"))
	}
	text, err := jsonvalue.Encode(patch)
	if err != nil {
		return err
	}
	command.PrintErrf("This is entry %d, for %s.\n", chosen.Number, show.Printable(chosen.Object.String()))
	_, err = fmt.Fprintln(command.OutOrStdout(), strings.TrimSpace(string(text)))
	return err
}

// choose returns the entry that --patch names. The last is the newest that has changed any field.
func choose(items []item, which string) (item, error) {
	if sources := sourcesOf(items); len(sources) > 1 {
		return item{}, fmt.Errorf("the namespaces %s each have such a history; choose one with --operator-namespace", strings.Join(sources, " and "))
	}
	if which == "last" {
		for _, i := range slices.Backward(items) {
			if len(i.Changes) > 0 {
				return i, nil
			}
		}
		return item{}, errors.New("the history has no such edit")
	}
	number, err := strconv.Atoi(strings.TrimPrefix(which, "#"))
	if err != nil {
		return item{}, fmt.Errorf("--patch takes an entry's number, or last, not %q", which)
	}
	found := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return i.Number != number })
	switch {
	case len(found) == 0:
		return item{}, fmt.Errorf("the history has no entry %d", number)
	case len(found) > 1:
		return item{}, fmt.Errorf("%s and %s both have an entry %d; name one as KIND/NAME", found[0].Resource, found[1].Resource, number)
	case len(found[0].Changes) == 0:
		return item{}, fmt.Errorf("entry %d has changed no field: %s", number, show.Printable(found[0].summary()))
	}
	return found[0], nil
}
