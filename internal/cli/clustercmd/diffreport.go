package clustercmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
)

type diffReport struct {
	// Checked and Drifted count objects, under the policy of the watches file.
	Checked int                `json:"checked"`
	Drifted int                `json:"drifted"`
	Items   []comparedResource `json:"items"`
}

type comparedResource struct {
	show.Identity
	// Revision is the deployed release's. UpgradeDue is set if the chart or the values have changed since.
	Revision   int  `json:"revision,omitempty"`
	UpgradeDue bool `json:"upgradeDue,omitempty"`
	// Policy is where the policy's entries that apply start.
	Policy []string `json:"policy,omitempty"`
	// Skipped says why there is nothing to check, and Error why nothing could be.
	Skipped string           `json:"skipped,omitempty"`
	Error   string           `json:"error,omitempty"`
	Objects []comparedObject `json:"objects"`
}

type comparedObject struct {
	show.Identity
	Strategy string `json:"strategy"`
	// From is where the strategy was chosen.
	From string `json:"from"`
	outcome
	// Changes are the fields that a repair would change, each with its own managers.
	Changes []changedField `json:"changes,omitempty"`
	// HeldUntil is when the object's hold ends, if it has one.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Diff is a unified diff from the live object to the repaired one.
	Diff string `json:"diff,omitempty"`
	// Compare has the outcome under the strategy in use, and each of the three to compare with.
	Compare map[string]outcome `json:"compare,omitempty"`
}

type changedField struct {
	Path     string   `json:"path"`
	Managers []string `json:"managers,omitempty"`
}

type outcome struct {
	Verdict  verdict  `json:"verdict"`
	Reason   string   `json:"reason,omitempty"`
	Message  string   `json:"message,omitempty"`
	Paths    []string `json:"paths,omitempty"`
	Managers []string `json:"managers,omitempty"`
	// Tolerated are the changes that the strategy leaves, and Remark is its own reason.
	Tolerated []string `json:"tolerated,omitempty"`
	Remark    string   `json:"remark,omitempty"`
}

type verdict string

const (
	verdictInSync  verdict = "InSync"
	verdictDrifted verdict = "Drifted"
	verdictMissing verdict = "Missing"
	// verdictHeld is drift that a hold tolerates for now.
	verdictHeld     verdict = "Held"
	verdictDisabled verdict = "Disabled"
	verdictFailed   verdict = "Failed"
)

func (v verdict) isDrift() bool {
	return v == verdictDrifted || v == verdictMissing
}

func (v verdict) words() string {
	if v == verdictInSync {
		return "in sync"
	}
	return strings.ToLower(string(v))
}

func newDiffReport(items []comparedResource) diffReport {
	report := diffReport{Items: items}
	for _, item := range items {
		for _, object := range item.Objects {
			if object.Verdict.isDrift() {
				report.Drifted++
			}
			if object.Verdict.isDrift() || object.Verdict == verdictInSync || object.Verdict == verdictHeld {
				report.Checked++
			}
		}
	}
	return report
}

// failures gathers what could not be checked.
func (r diffReport) failures() error {
	var faults []error
	for _, item := range r.Items {
		if item.Error != "" {
			faults = append(faults, fmt.Errorf("%s: %s", item.Identity, show.Printable(item.Error)))
		}
		for _, object := range item.Objects {
			outcomes := map[string]outcome{}
			maps.Copy(outcomes, object.Compare)
			if object.Verdict == verdictFailed {
				outcomes[object.Strategy] = object.outcome
			}
			for _, name := range slices.Sorted(maps.Keys(outcomes)) {
				if outcomes[name].Verdict == verdictFailed {
					faults = append(faults, fmt.Errorf("%s could not be checked with %s: %s", object.Identity, show.Printable(name), show.Printable(outcomes[name].Message)))
				}
			}
		}
	}
	return errors.Join(faults...)
}

func (r diffReport) summary() string {
	var text strings.Builder
	inspected := 0
	for _, item := range r.Items {
		if item.UpgradeDue {
			fmt.Fprintf(&text, "With this chart and these values, %s would be upgraded. It was compared with its deployed revision %d.\n", item.Identity, item.Revision)
		}
		for _, object := range item.Objects {
			if len(object.Tolerated) > 0 {
				fmt.Fprintf(&text, "%s tolerates %s of %s. %s\n", show.Printable(object.Strategy), show.Printable(strings.Join(object.Tolerated, ", ")), object.Identity, show.Printable(object.Remark))
			}
		}
		if item.Skipped != "" {
			fmt.Fprintf(&text, "Skipped %s: %s.\n", item.Identity, show.Printable(item.Skipped))
		} else if item.Error == "" {
			inspected++
		}
	}
	fmt.Fprintf(&text, "Checked %s of %s: %d drifted.", show.Count(r.Checked, "object"), show.Count(inspected, "resource"), r.Drifted)
	return text.String()
}

// text is empty if nothing has drifted, unless strategies are compared.
func (r diffReport) text(colours show.Palette) string {
	var sections []string
	for _, item := range r.Items {
		if len(item.Objects) > 0 && item.Objects[0].Compare != nil {
			sections = append(sections, item.comparison(colours))
			continue
		}
		for _, object := range item.Objects {
			if object.Verdict.isDrift() || object.Verdict == verdictHeld {
				sections = append(sections, object.text(item.Identity, colours))
			}
		}
	}
	return strings.Join(sections, "\n")
}

func (o comparedObject) text(owner show.Identity, colours show.Palette) string {
	var text strings.Builder
	heading := fmt.Sprintf("%s is %s", o.Identity, o.Verdict.words())
	if o.Verdict == verdictDrifted {
		heading = o.String() + " has drifted"
	}
	if o.Verdict == verdictHeld {
		heading += " until " + o.HeldUntil.UTC().Format(time.RFC3339) + ", and will then be repaired"
	}
	text.WriteString(colours.Paint(show.Bold, heading) + "\n")
	for _, detail := range [][2]string{
		{"resource", owner.String()},
		{"strategy", project.WithOrigin(o.Strategy, o.From)},
		{"reason", o.Remark},
		{"changed by", strings.Join(o.Managers, ", ")},
		{"paths", strings.Join(o.Paths, ", ")},
		{"problem", o.Message},
	} {
		if detail[1] != "" {
			fmt.Fprintf(&text, "  %-11s %s\n", detail[0]+":", show.Printable(detail[1]))
		}
	}
	text.WriteString(show.PaintedDiff(o.Diff, colours))
	return text.String()
}

// comparison has a row for each object, and below it one for each path that any strategy would revert.
func (r comparedResource) comparison(colours show.Palette) string {
	names := config.BuiltInStrategies()
	for _, object := range r.Objects {
		if !slices.Contains(names, object.Strategy) {
			names = append(names, object.Strategy)
		}
	}
	rows := [][]string{append([]string{"OBJECT", "IN USE"}, strings.Fields(strings.ToUpper(strings.Join(names, " ")))...)}
	for _, object := range r.Objects {
		row := []string{object.Within(r.Namespace), object.Strategy}
		if object.Verdict == verdictDisabled {
			row[1] = "none"
		}
		var paths []string
		for _, name := range names {
			row = append(row, cmp.Or(object.Compare[name].Verdict.words(), "-"))
			paths = slices.Concat(paths, object.Compare[name].Paths, object.Compare[name].Tolerated)
		}
		rows = append(rows, row)
		slices.Sort(paths)
		for _, path := range slices.Compact(paths) {
			row := []string{"  " + path, ""}
			for _, name := range names {
				row = append(row, object.Compare[name].action(path))
			}
			rows = append(rows, row)
		}
	}
	return colours.Paint(show.Bold, r.String()) + "\n" + show.Table(rows)
}

// action says what a strategy does about a path. Strategies may report one edit at different depths.
func (o outcome) action(path string) string {
	switch {
	case o.Verdict != verdictDrifted && o.Verdict != verdictInSync:
		return "-"
	case slices.ContainsFunc(o.Tolerated, func(own string) bool { return strings.HasPrefix(path+"/", own+"/") }):
		return "tolerates"
	case slices.ContainsFunc(o.Paths, func(own string) bool { return strings.HasPrefix(path+"/", own+"/") }):
		return "reverts"
	case slices.ContainsFunc(o.Paths, func(own string) bool { return strings.HasPrefix(own, path+"/") }):
		return "reverts part"
	}
	return "leaves"
}
