package authorcmd

import (
	"cmp"
	"strings"

	"github.com/skeg-operator/skeg/internal/cli/show"
)

type helmReport struct {
	Items []helmComparison `json:"items"`
}

type helmComparison struct {
	show.Identity
	// Defaults is set for the render with no resource's values.
	Defaults bool `json:"defaults,omitempty"`
	// Failure says which version cannot render it, if one cannot.
	Failure string            `json:"failure,omitempty"`
	Objects []differingObject `json:"objects,omitempty"`
}

type differingObject struct {
	show.Identity
	// Diff is a unified diff from Helm 3's object to Helm 4's.
	Diff string `json:"diff"`
}

func (c helmComparison) differs() bool {
	return c.Failure != "" || len(c.Objects) > 0
}

func (r helmReport) text(colours show.Palette) string {
	var text strings.Builder
	for _, item := range r.Items {
		subject := item.String()
		if item.Defaults {
			subject = item.Kind + " with its defaults"
		}
		verdict := "the same under Helm 3 and 4"
		if item.differs() {
			verdict = cmp.Or(item.Failure, "differs under Helm 4")
		}
		text.WriteString(colours.Paint(show.Bold, subject+": "+show.Printable(verdict)) + "\n")
		for _, o := range item.Objects {
			text.WriteString("  ~ " + o.Within(item.Namespace) + "\n" + show.IndentedDiff(o.Diff, colours))
		}
	}
	return text.String()
}
