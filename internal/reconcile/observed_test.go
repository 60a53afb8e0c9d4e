package reconcile

import (
	"errors"
	"net"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

var (
	now      = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	settings = object.Ref{Resource: object.ConfigMaps, Namespace: "shop", Name: "settings"}
	claim    = object.Ref{Resource: object.Claims, Namespace: "shop", Name: "data"}

	errNoAnswer = &net.OpError{Op: "request", Err: errors.New("no answer")}
	errNoSource = &values.UnusableError{Err: errors.New("no source")}
)

// change edits an observed state.
type change func(*observed)

// upToDate returns the observed state of a release that needs nothing, after some changes.
func upToDate(changes ...change) observed {
	watch := &config.Watch{Upgrade: config.Upgrade{Retries: -1}}
	latest := recipe.New(&chart.Chart{Metadata: &chart.Metadata{Name: "shop", Version: "1.0.0"}}, "shop", recipe.Settings{})
	own := &policy.Config{Watch: watch, Latest: latest}
	revision := &release.Revision{Number: 3, Sealed: true, Named: true, Owned: true, SameChart: true, Values: "values", ValuesUnderRecipe: "values", Inputs: &release.Inputs{Data: &release.Data{}}}
	o := observed{
		now:    now,
		config: policy.Effective{Kind: policy.None().Over(own), Config: own, Settings: policy.Settings{Ceiling: config.Correct}},
		way:    fleet.Itinerary{From: latest.Version, Wanted: latest.Version, Next: latest},
		target: fleet.Target{Recipe: latest},
		tools:  &engine.Tools{Watch: watch, Recipe: latest},
		values: valuesState{digest: "values", inputs: "inputs"},
		records: &records{
			history:  release.History{Deployed: revision},
			versions: "7",
			origin:   &fleet.Origin{Recipe: latest.ID},
			deployed: &deployedRevision{number: 3, content: "content", refs: []object.Ref{settings}},
		},
	}
	for _, apply := range changes {
		apply(&o)
	}
	return o
}

func with(changes ...change) []change { return changes }

func newValues(o *observed)      { o.values = valuesState{digest: "other", inputs: "other inputs"} }
func missingSource(o *observed)  { o.values = valuesState{err: errNoSource, inputs: "no inputs"} }
func unreadSource(o *observed)   { o.values = valuesState{err: errNoAnswer, inputs: "no inputs"} }
func unreadRecords(o *observed)  { o.records, o.recordsErr = nil, errNoAnswer }
func noRecords(o *observed)      { o.records = &records{} }
func lostRecords(o *observed)    { o.records, o.recordsLost = &records{}, true }
func unsealed(o *observed)       { o.records.history.Deployed.Sealed = false }
func changedLookups(o *observed) { o.lookups.change = release.Changed }
func unreadLookups(o *observed)  { o.lookups.err = errNoAnswer }
func paused(o *observed)         { o.config.Pause = &status.Pause{} }
func noPolicy(o *observed) {
	o.config.Kind = policy.Policy{Fault: errors.New("no policy")}.Over(o.config.Config)
}
func notAdmitted(o *observed) { o.target.Reason = rollout.NotAdmitted }
func queued(o *observed)      { o.target.Queued = true }

func decisionFor(o observed) release.Decision {
	return release.Plan(o.planTarget(), o.planHistory(), nil, now)
}

func TestWhatAnObservedStateCallsFor(t *testing.T) {
	needsPruning := func(o *observed) { o.records.history.NeedsPruning = true }
	for name, c := range map[string]struct {
		changes []change
		step    release.Step
		hold    release.Hold
	}{
		"nothing has changed":               {nil, release.None, release.Due},
		"new values":                        {with(newValues), release.Upgrade, release.Due},
		"new values under a pause":          {with(newValues, paused), release.Upgrade, release.Paused},
		"new values with no slot":           {with(newValues, queued), release.Upgrade, release.Queued},
		"new values, and unread records":    {with(newValues, unreadRecords), release.None, release.Due},
		"a request for new passwords":       {with(func(o *observed) { o.config.Regeneration = "new" }), release.Upgrade, release.Due},
		"changed lookups":                   {with(changedLookups), release.Rerender, release.Due},
		"that are known to matter":          {with(changedLookups, func(o *observed) { o.past.renderDiffers = true }), release.Upgrade, release.Due},
		"that have changed back":            {with(func(o *observed) { o.past.renderDiffers = true }), release.None, release.Due},
		"an unsealed record":                {with(unsealed), release.TakeOver, release.Due},
		"one that has been verified":        {with(unsealed, func(o *observed) { o.past.review = release.Verified }), release.None, release.Due},
		"no record":                         {with(noRecords), release.Install, release.Due},
		"no record while a halt is unknown": {with(noRecords, func(o *observed) { o.mayBeHalted = true }), release.Install, release.Queued},
		"lost records":                      {with(lostRecords), release.Protect, release.Due},
		"whose data is protected":           {with(lostRecords, func(o *observed) { o.past.protected = true }), release.Install, release.Due},
		"dropped data":                      {with(needsPruning), release.Prune, release.Due},
		"that a later recipe may want":      {with(needsPruning, notAdmitted), release.None, release.Due},
		"CRDs that are not compared":        {with(func(o *observed) { o.crdsPending = true }), release.ApplyCRDs, release.Due},
		"a deletion":                        {with(unreadRecords, paused, func(o *observed) { o.deleting = true }), release.Uninstall, release.Due},
	} {
		if d := decisionFor(upToDate(c.changes...)); d.Step != c.step || d.Hold != c.hold {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestWhatTheStatusIsTold(t *testing.T) {
	type told struct{ deployed, outdated, lost, unusable, unreadable, settled bool }
	for name, c := range map[string]struct {
		changes []change
		want    told
	}{
		"up to date":                         {nil, told{deployed: true, settled: true}},
		"paused":                             {with(paused), told{deployed: true}},
		"new values":                         {with(newValues), told{deployed: true, outdated: true}},
		"changed lookups":                    {with(changedLookups), told{deployed: true}},
		"a source is missing":                {with(missingSource), told{deployed: true, outdated: true, unusable: true}},
		"a source cannot be read":            {with(unreadSource), told{deployed: true, outdated: true, unreadable: true}},
		"a lookup cannot be read":            {with(unreadLookups), told{deployed: true, unreadable: true, settled: true}},
		"which an upgrade may not need":      {with(unreadLookups, newValues), told{deployed: true, outdated: true}},
		"the records cannot be read":         {with(unreadRecords), told{unreadable: true}},
		"the records are lost":               {with(lostRecords), told{lost: true}},
		"a pin cannot be followed":           {with(func(o *observed) { o.way.Fault = errors.New("not kept") }), told{deployed: true, unusable: true, settled: true}},
		"a new spec waits for a recipe":      {with(notAdmitted, queued, newValues), told{deployed: true, outdated: true}},
		"a recipe stands in for one unknown": {with(notAdmitted, queued, func(o *observed) { o.records.history.Deployed.SameChart = false }), told{deployed: true, settled: true}},
	} {
		o := upToDate(c.changes...)
		f := factsOf(o, decisionFor(o), nil, &results{}, nil)
		if got := (told{f.Deployed, f.Outdated, f.Lost, f.Unusable != nil, f.Unreadable != nil, isSettled(f)}); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatTheRolloutIsTold(t *testing.T) {
	type told struct{ known, arrived, unhealthy, outage bool }
	healthy := &checked{}
	unhealthy := func(state health.State) *checked {
		return &checked{readiness: readiness.Report{Unhealthy: []readiness.Unhealthy{{State: state}}}}
	}
	for name, c := range map[string]struct {
		changes []change
		checked *checked
		want    told
	}{
		"at rest":                    {nil, healthy, told{known: true, arrived: true}},
		"on an older recipe":         {with(func(o *observed) { o.records.origin.Recipe = "older" }), healthy, told{known: true}},
		"not checked":                {nil, nil, told{known: true, arrived: true, unhealthy: true}},
		"an object has failed":       {nil, unhealthy(health.State{Verdict: health.Failed}), told{known: true, arrived: true, unhealthy: true}},
		"an object cannot be read":   {nil, unhealthy(health.State{Outage: true}), told{known: true, arrived: true, unhealthy: true, outage: true}},
		"a source is missing":        {with(missingSource), healthy, told{known: true, arrived: true, unhealthy: true}},
		"a source cannot be read":    {with(unreadSource), healthy, told{known: true, arrived: true, unhealthy: true, outage: true}},
		"the records cannot be read": {with(unreadRecords), nil, told{outage: true}},
	} {
		o := upToDate(c.changes...)
		r := fleetReport(o, decisionFor(o), c.checked)
		if got := (told{r.Known, r.Arrived, r.Unhealthy, r.Outage}); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhichMissingObjectsAreNotRestored(t *testing.T) {
	blocked := release.Decision{Attempts: release.Attempts{Failure: release.Failure{Blockers: []release.Blocker{{Ref: claim}}}}}
	resource := &unstructured.Unstructured{}
	limits := limitsOf(upToDate(), blocked, false, resource)
	if !limits.Withheld(claim.Key()) || limits.Withheld(settings.Key()) {
		t.Error("only an object that has blocked the upgrade is to stay deleted")
	}
	if !limitsOf(upToDate(), blocked, true, resource).Withheld(settings.Key()) {
		t.Error("a queued upgrade is what puts an object back")
	}
	if got := limitsOf(upToDate(func(o *observed) { o.accountErr = errNoSource }), blocked, false, resource).Ceiling; got != config.Warn {
		t.Errorf("without its service account, the release has the mode %s", got)
	}
}

func TestOnlyAKnownPolicyAsksForDataToBeDeleted(t *testing.T) {
	deletes := func(o *observed) { o.config.Watch.Data.DeleteWhenDeleted = true }
	request := func(changes ...change) action.Request {
		return requestOf(upToDate(changes...), planned{}, nil, status.Status{})
	}
	if !request(deletes).Data.DeleteWhenDeleted || request(deletes, noPolicy).Data.DeleteWhenDeleted {
		t.Error("the policy that cannot be read may have said retain")
	}
}

func TestWhichAnnotationsMakeANewAttempt(t *testing.T) {
	for name, want := range map[string]bool{
		helm.StockPrefix + "upgrade-force": true,
		config.ReconcileNowAnnotation:      true,
		config.RegenerateAnnotation:        true,
		"example.com/hybrid":               true,
		policy.PeriodAnnotation:            false,
		config.PausedAnnotation:            false,
		"example.com/note":                 false,
	} {
		if got := len(attemptAnnotations(map[string]string{name: "x"}, []string{"example.com/hybrid"})) > 0; got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
