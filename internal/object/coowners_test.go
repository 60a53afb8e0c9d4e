package object

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualShowsTheCoOwners(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Kind | Field | When | Why |\n|---|---|---|---|\n")
	for _, row := range CoOwners {
		if row.Source == "" {
			t.Errorf("the row for %s has no source", row.Path)
		}
		kinds := []string{"any"}
		if len(row.Kinds) > 0 {
			kinds = nil
		}
		for _, kind := range row.Kinds {
			name, _, _ := strings.Cut(kind, ".")
			kinds = append(kinds, name)
		}
		fmt.Fprintf(&table, "| %s | `%s` | %s | %s |\n", strings.Join(kinds, ", "), row.Path, row.When.Text, row.Reason)
	}
	table.WriteString("\n")
	manual, err := os.ReadFile("../../docs/strategies.md")
	if err != nil || !strings.Contains(string(manual), table.String()) {
		t.Errorf("docs/strategies.md (%v) should have this table:\n%s", err, &table)
	}
}
