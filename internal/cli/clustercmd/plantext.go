package clustercmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/cli/show"
)

// maxNamed is how many releases with the same change are named.
const maxNamed = 5

// groups gathers the releases whose plans differ only in their own names, the rarest last. Those with nothing to say are left out.
func (r planReport) groups() [][]plannedRelease {
	var groups [][]plannedRelease
	places := map[string]int{}
	for _, item := range r.Items {
		if item.Action == noAction && item.Reason == "" && len(item.CRDs) == 0 {
			continue
		}
		likeness := item.likeness()
		at, known := places[likeness]
		if !known {
			at, places[likeness], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	slices.SortStableFunc(groups, func(a, b []plannedRelease) int { return len(b) - len(a) })
	return groups
}

// likeness is the plan with the release's name and namespace taken out, and only the changed lines of each diff.
func (r plannedRelease) likeness() string {
	change := r.plannedChange
	change.Objects = slices.Clone(change.Objects)
	for i := range change.Objects {
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(change.Objects[i].Diff)), func(line string) bool { return line[0] != '+' && line[0] != '-' })
		change.Objects[i].Diff = strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	}
	// Text, lists and Booleans can always be written.
	text, _ := json.Marshal(change)
	own := regexp.MustCompile(`\b(` + regexp.QuoteMeta(r.Name) + `|` + regexp.QuoteMeta(cmp.Or(r.Namespace, r.Name)) + `)\b`)
	return r.Kind + own.ReplaceAllString(string(text), "*")
}

func (r planReport) text(colours show.Palette) string {
	var sections []string
	for _, group := range r.groups() {
		sections = append(sections, group[0].text(group[1:], colours))
	}
	return strings.Join(sections, "\n")
}

func (r planReport) summary() string {
	text := fmt.Sprintf("Planned %s: %d would change", show.Count(len(r.Items), "release"), r.Changing)
	if r.Failing > 0 {
		text += fmt.Sprintf(", and %d would fail", r.Failing)
	}
	losses, retained := 0, 0
	for _, item := range r.Items {
		for _, o := range item.Objects {
			if o.LosesData {
				losses++
			}
			if o.Action == apply.Retained {
				retained++
			}
		}
	}
	if retained > 0 {
		text += fmt.Sprintf(". %s would be retained", show.Count(retained, "object"))
	}
	if losses > 0 {
		return text + fmt.Sprintf(". DATA WOULD BE LOST with %s.", show.Count(losses, "object"))
	}
	return text + "."
}

func (r plannedRelease) heading() string {
	action := map[string]string{"": "cannot be planned", noAction: "no change", "define": "update CRDs", "rollback": "roll back"}[r.Action]
	switch {
	case action != "":
	case r.From == "" || r.From == r.To:
		action = fmt.Sprintf("%s, chart version %s", r.Action, r.To)
	default:
		action = fmt.Sprintf("%s from chart version %s to %s", r.Action, r.From, r.To)
	}
	if r.Reason != "" && r.Action != "define" && r.From != "" {
		action += ", because " + r.Reason
	}
	return r.String() + ": " + show.Printable(action)
}

var actionLooks = map[apply.Action]struct{ sign, colour string }{
	apply.Created: {"+", show.Green}, apply.Changed: {"~", show.Yellow}, apply.Recreated: {"!", show.Red}, apply.Deleted: {"-", show.Red}, apply.Left: {"=", ""},
	apply.Retained: {"=", show.Yellow},
}

func (r plannedRelease) text(others []plannedRelease, colours show.Palette) string {
	var text strings.Builder
	line := func(colour, format string, args ...any) {
		text.WriteString("  " + colours.Paint(colour, show.Printable(fmt.Sprintf(format, args...))) + "\n")
	}
	text.WriteString(colours.Paint(show.Bold, r.heading()) + "\n")
	if len(others) > 0 {
		line(show.Bold, "The same for %s in all, with %s", show.Count(len(others)+1, "release"), namesOf(others))
	}
	if len(r.Stops) > 0 {
		line("", "Stops:    %s, each with its hooks and its gate. This is the first.", strings.Join(r.Stops, ", then "))
	}
	for _, o := range slices.Concat(r.CRDs, r.Objects) {
		look, note := actionLooks[o.Action], ""
		switch {
		case o.LosesData:
			look.colour, note = show.Bold+";"+show.Red, "   DATA LOSS: "+o.Note
		case o.Note != "":
			note = ": " + o.Note
		}
		line(look.colour, "%s %s %s%s", look.sign, o.Action, o.Within(r.Namespace), note)
		text.WriteString(show.IndentedDiff(o.Diff, colours))
	}
	for _, workload := range r.Rolling {
		line("", "Rolls:    %s", workload.Within(r.Namespace))
	}
	for _, hook := range r.Hooks {
		line("", "Hook:     %s/%s (%s)", hook.Kind, hook.Name, strings.Join(hook.Events, ", "))
	}
	for _, o := range r.Regenerated {
		line("", "Random:   %s gets new values at %s", o.Within(r.Namespace), strings.Join(o.Paths, ", "))
	}
	if len(r.Policy) > 0 {
		line("", "Policy:   %s", strings.Join(r.Policy, ", "))
	}
	for _, remarks := range []struct {
		label, colour string
		texts         []string
	}{{"Note:    ", "", r.Notes}, {"Warning: ", show.Yellow, r.Warnings}, {"Refused: ", show.Red, r.Refusals}, {"Error:   ", show.Red, []string{r.Error}}} {
		for _, remark := range remarks.texts {
			if remark != "" {
				line(remarks.colour, "%s %s", remarks.label, strings.Join(strings.Fields(remark), " "))
			}
		}
	}
	return text.String()
}

func namesOf(releases []plannedRelease) string {
	var names []string
	for _, r := range releases[:min(len(releases), maxNamed)] {
		names = append(names, path.Join(r.Namespace, r.Name))
	}
	if more := len(releases) - maxNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
