package strategytest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func conformance(options strategy.Options) []check {
	described := func(run func(*session) error) func(*session) error {
		return func(s *session) error {
			if err := s.describe(options); err != nil {
				return err
			}
			return run(s)
		}
	}
	return []check{
		{name: "description", vital: true, run: described(describesItself)},
		{name: "bad options", run: described(refusesBadOptions)},
		{name: "repairs settle", run: described(repairsSettle)},
		{name: "determinism", run: described(isDeterministic)},
		{name: "large objects", run: described(takesLargeObjects)},
	}
}

var annotationKey = regexp.MustCompile(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`)

func describesItself(s *session) error {
	if key := s.description.RecordAnnotation; key != "" && !annotationKey.MatchString(key) {
		return fmt.Errorf("its record annotation %q is not a valid key", key)
	}
	if s.description.Summary == "" {
		s.note = "It has no summary for `skeg strategy list`."
	}
	again, err := s.subject.Describe(s.ctx, s.options)
	if err == nil && !reflect.DeepEqual(again, s.description) {
		err = fmt.Errorf("it describes itself as %+v, and then as %+v", s.description, again)
	}
	return err
}

func refusesBadOptions(s *session) error {
	describe := func(key string, value any) error {
		options := strategy.Options{}
		maps.Copy(options, s.options)
		options[key] = value
		_, err := s.subject.Describe(s.ctx, options)
		return err
	}
	const unknown = "noSuchOption"
	switch err := describe(unknown, true); {
	case err == nil:
		return fmt.Errorf("it accepts the unknown option %q, so a typing mistake in watches.yaml would go unnoticed", unknown)
	case broke(err):
		return fmt.Errorf("given an unknown option: %w", err)
	case !strings.Contains(err.Error(), unknown):
		s.note = fmt.Sprintf("Its error for an unknown option does not name it: %v", err)
	}
	for _, key := range slices.Sorted(maps.Keys(s.options)) {
		for _, value := range []any{nil, "text", int64(-1), []any{nil}, map[string]any{"a": 0.5}} {
			if err := describe(key, value); broke(err) {
				return fmt.Errorf("given %v for the option %q: %w", value, key, err)
			}
		}
	}
	return nil
}

// settleAll settles scenarios, and returns the first answer to each that did. A
// strategy may decline a kind, by answering its untouched sample with an error.
func (s *session) settleAll(scenarios []scenario) (answers map[string]strategy.Answer, declinedKinds []string, _ error) {
	answers = map[string]strategy.Answer{}
	var failures []error
	for _, sc := range scenarios {
		kind := fmt.Sprint(sc.desired["kind"])
		answer, err := s.settle(sc)
		switch {
		case err == nil:
			answers[sc.name] = answer
		case declined(err) && strings.HasSuffix(sc.name, " untouched"):
			declinedKinds = append(declinedKinds, kind)
		case declined(err) && (sc.mayDecline() || slices.Contains(declinedKinds, kind)):
		case errors.As(err, new(*program.EndedError)):
			return nil, nil, fmt.Errorf("%s: %w", sc.name, err)
		default:
			failures = append(failures, fmt.Errorf("%s: %w", sc.name, err))
		}
	}
	return answers, declinedKinds, firstFew(failures)
}

func repairsSettle(s *session) error {
	scenarios := samples()
	answers, declinedKinds, err := s.settleAll(scenarios)
	if err != nil {
		return err
	}
	if len(answers) == 0 {
		return fmt.Errorf("it answers every sample with an error, the first being: %w", s.exchanges[0].result.Err)
	}
	edited, repaired, handedOver := 0, 0, 0
	for _, sc := range scenarios {
		if sc.edited {
			edited++
			if answers[sc.name].Verdict == strategy.Drifted {
				repaired++
			}
			if answers[sc.name].Verdict == strategy.HandOver {
				handedOver++
			}
		}
	}
	s.note = fmt.Sprintf("It finds drift in %d of %d edited samples.", repaired, edited)
	if handedOver > 0 {
		s.note += fmt.Sprintf(" It hands %d over.", handedOver)
	}
	if len(declinedKinds) > 0 {
		s.note += " It declines these kinds: " + strings.Join(declinedKinds, ", ") + "."
	}
	return nil
}

func takesLargeObjects(s *session) error {
	scenarios := []scenario{sample("ConfigMap", "untouched", untouched), sample("Deployment", "untouched", untouched)}
	_, _, err := s.settleAll(append(scenarios, largeSamples()...))
	return err
}

func isDeterministic(s *session) error {
	// What else is wrong with the answers is for another check to report.
	if _, _, err := s.settleAll(samples()); errors.As(err, new(*program.EndedError)) {
		return err
	}
	return s.repeat()
}

// repeat sends all of the session's requests again, backwards, in concurrent batches,
// to a fresh process that has had no Describe call. It requires the same results.
func (s *session) repeat() error {
	fresh, err := s.open(s.ctx)
	if err != nil {
		return err
	}
	defer fresh.Stop()
	var requests []strategy.Request
	exchanges := slices.Clone(s.exchanges)
	slices.Reverse(exchanges)
	for _, e := range exchanges {
		requests = append(requests, e.request)
	}

	failures := make([]error, 4)
	var callers sync.WaitGroup
	for caller := range failures {
		callers.Go(func() {
			results, err := fresh.Check(s.ctx, requests)
			failures[caller] = err
			for i, result := range results {
				if difference := differ(exchanges[i].result, result); difference != "" {
					failures[caller] = fmt.Errorf("%s: the same request got %s", exchanges[i].name, difference)
				}
			}
		})
	}
	callers.Wait()
	for _, failure := range failures {
		if failure != nil {
			return failure
		}
	}
	return nil
}

// differ says how two results differ, if they do.
func differ(a, b program.Result) string {
	switch {
	case a.Err != nil && b.Err != nil && (broke(a.Err) || a.Err.Error() == b.Err.Error()):
		return ""
	case a.Err != nil || b.Err != nil:
		return fmt.Sprintf("the error %v, and then %v", a.Err, b.Err)
	case a.Answer.Verdict != b.Answer.Verdict:
		return fmt.Sprintf("the verdict %s, and then %s", verdictNames[a.Answer.Verdict], verdictNames[b.Answer.Verdict])
	case !strategy.Equal(a.Answer.Object, b.Answer.Object):
		return "objects that differ at " + differences(a.Answer.Object, b.Answer.Object, nil)
	case !slices.Equal(a.Answer.Paths, b.Answer.Paths):
		return fmt.Sprintf("the paths %q, and then %q", a.Answer.Paths, b.Answer.Paths)
	case a.Answer.Record != b.Answer.Record:
		return fmt.Sprintf("the record %q, and then %q", a.Answer.Record, b.Answer.Record)
	case !slices.Equal(a.Answer.Tolerated, b.Answer.Tolerated):
		return fmt.Sprintf("the tolerated paths %q, and then %q", a.Answer.Tolerated, b.Answer.Tolerated)
	case !a.Answer.RecheckAt.Equal(b.Answer.RecheckAt):
		return "two different times to ask again; go by the context's time, and not by a clock"
	case a.Answer.Reason != b.Answer.Reason || a.Answer.Warning != b.Answer.Warning:
		return fmt.Sprintf("the remarks %q, and then %q", a.Answer.Reason+a.Answer.Warning, b.Answer.Reason+b.Answer.Warning)
	case !reflect.DeepEqual(a.Answer.Successor, b.Answer.Successor):
		return fmt.Sprintf("the successor %v, and then %v", a.Answer.Successor, b.Answer.Successor)
	}
	return ""
}

var verdictNames = map[strategy.Verdict]string{strategy.InSync: "InSync", strategy.Drifted: "Drifted", strategy.NeedsDryRun: "NeedsDryRun", strategy.HandOver: "HandOver"}

// firstFew keeps one mistake, made on every sample, from filling the screen.
func firstFew(failures []error) error {
	const shown = 3
	if more := len(failures) - shown; more > 0 {
		failures = append(failures[:shown], fmt.Errorf("and %d more", more))
	}
	return errors.Join(failures...)
}
