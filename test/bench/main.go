// Bench measures Skeg beside the stock helm-operator. Each subject gets a fresh control plane, and its
// strategy processes are counted with it. Run it with `make bench`, on Linux and on an idle machine.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

const stock = "helm-operator"

type settings struct {
	releases, bystanders int
	period               time.Duration
	rollout, small, rest bool
	// charts, if there are any, are measured instead of the fleet.
	charts []string
	// operatorArgs are added to Skeg's command line.
	operatorArgs []string
}

// A result is one subject's figures, in the order of the table's rows.
type result struct {
	Subject string   `json:"subject"`
	Figures []figure `json:"figures"`
}

// A figure is a cost: less is better.
type figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

func main() {
	var s settings
	flag.IntVar(&s.releases, "releases", 30, "the number of releases")
	flag.IntVar(&s.bystanders, "bystanders", 4000, "unrelated ConfigMaps and Secrets, of 20 KB each")
	flag.DurationVar(&s.period, "period", time.Minute, "the reconcile period")
	flag.BoolVar(&s.rollout, "rollout", false, "measure a rollout instead, which "+stock+" has not")
	flag.BoolVar(&s.rest, "rest", false, "measure only the installs, and Skeg at rest once every release has a history")
	flag.BoolVar(&s.small, "small", false, "give each release 3 objects and no pod, instead of 15 objects")
	flag.Func("chart", "measure the peak memory of one release of the chart in this `directory` instead; repeat it for several at once", func(dir string) error {
		s.charts = append(s.charts, dir)
		return nil
	})
	subjects := flag.String("subjects", stock+","+strings.Join(harness.Strategies, ","),
		"what to measure: "+stock+", or Skeg with the named strategy; ratios are to the first")
	jsonFile := flag.String("json", "", "also write the figures to this `file`")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: bench [flags] [-- flags for Skeg, such as --pprof-bind-address]")
		flag.PrintDefaults()
	}
	flag.Parse()
	s.operatorArgs = flag.Args()
	if err := run(s, strings.Split(*subjects, ","), *jsonFile); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(s settings, subjects []string, jsonFile string) error {
	if s.releases < 1 || s.bystanders < 0 || s.period <= 0 {
		return errors.New("--releases and --period must be above zero, and --bystanders not below it")
	}
	if s.rest && (s.rollout || len(s.charts) > 0) {
		return errors.New("--rest cannot be combined with --rollout or --chart")
	}
	if s.rollout || s.rest {
		subjects = slices.DeleteFunc(subjects, func(subject string) bool { return subject == stock })
	}
	if len(subjects) == 0 {
		return errors.New("--rollout and --rest need a strategy among --subjects")
	}
	harness.Patience = time.Hour
	measure, title := measureFleet, fmt.Sprintf("%d releases of 15 objects", s.releases)
	switch {
	case len(s.charts) > 0:
		measure, title = measureCharts, fmt.Sprintf("%d charts", len(s.charts))
	case s.small:
		title = fmt.Sprintf("%d releases of 3 objects", s.releases)
	}
	var results []result
	for _, subject := range subjects {
		err := harness.Run(func(t harness.T) { results = append(results, measure(t, s, subject)) })
		if err != nil {
			return fmt.Errorf("%s: %w", subject, err)
		}
	}
	fmt.Print(table(title, results))
	if jsonFile == "" {
		return nil
	}
	text, err := json.MarshalIndent(results, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(jsonFile, append(text, '\n'), 0o644)
}

// table prints Markdown. A ratio says how many times less a subject costs than the first one.
func table(title string, results []result) string {
	var text strings.Builder
	text.WriteString("| " + title)
	for _, r := range results {
		text.WriteString(" | " + r.Subject)
	}
	text.WriteString(" |\n" + strings.Repeat("|---", len(results)+1) + "|\n")
	for row, base := range results[0].Figures {
		text.WriteString("| " + base.Name)
		for column, r := range results {
			value := r.Figures[row].Value
			fmt.Fprintf(&text, " | %.1f", value)
			if column > 0 && value > 0 {
				fmt.Fprintf(&text, " (%.1fx)", base.Value/value)
			}
		}
		text.WriteString(" |\n")
	}
	return text.String()
}
