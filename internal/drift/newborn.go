package drift

import (
	"context"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Newborn is an object that is about to be created, and whose drift will be repaired.
type Newborn struct {
	Object apply.Object
	Policy config.Policy
	Schema *strategy.Schema
}

// FirstMemo is the memo that an object is to be created with.
type FirstMemo struct {
	apply.Annotation
	// foretold is the fingerprint of the request that the strategy has judged in sync, with the memo in it. If the
	// first check comes to that very request, it has its verdict. It is zero if the strategy had more to say.
	foretold jsonvalue.Fingerprint
}

// memoPatience is how long a release waits for the server, and then for the strategies, to give
// its first memos. It can do without them.
const memoPatience = time.Second

// forecast is a newborn as the server is expected to store it, on its way to its strategy.
type forecast struct {
	object object.Key
	// annotation is where the strategy keeps its memo.
	annotation string
	request    strategy.Request
	schema     *strategy.Schema
}

// FirstMemos returns the memos that objects will get if the server stores them as expected. Creating each with
// its memo saves a write. If the server does otherwise, the memo is stale, and the first check replaces it.
func (s *Strategies) FirstMemos(ctx context.Context, release *apply.Release, operatorKey []byte, newborns []Newborn) map[object.Key]FirstMemo {
	byStrategy := s.forecasts(ctx, release, operatorKey, newborns)
	ctx, cancel := context.WithTimeout(ctx, memoPatience)
	defer cancel()
	memos := map[object.Key]FirstMemo{}
	for name, asking := range byStrategy {
		for len(asking) > 0 {
			asking = s.askForMemos(ctx, name, asking, memos)
		}
	}
	return memos
}

// forecasts returns, for each strategy, the newborns that may get a memo from it.
func (s *Strategies) forecasts(ctx context.Context, release *apply.Release, operatorKey []byte, newborns []Newborn) map[string][]*forecast {
	ctx, cancel := context.WithTimeout(ctx, memoPatience)
	defer cancel()
	made := make([]*forecast, len(newborns))
	pool.Each(len(newborns), laneWidth, func(i int) {
		// The create, or else the first check, reports whatever fails here.
		_ = pool.Safely(ctx, func() (err error) {
			made[i], err = s.forecast(ctx, release, newborns[i])
			return err
		})
	})
	byStrategy := map[string][]*forecast{}
	for i, f := range made {
		if name := newborns[i].Policy.Strategy; f != nil {
			f.request.Key = strategyKey(operatorKey, name, "")
			byStrategy[name] = append(byStrategy[name], f)
		}
	}
	return byStrategy
}

// forecast returns nil if no memo would come of it.
func (s *Strategies) forecast(ctx context.Context, release *apply.Release, n Newborn) (*forecast, error) {
	h := newHearing(s, n.Policy, strategy.Resource{}, time.Time{})
	leaves, err := h.leaves(ctx)
	if err != nil || h.description.memoAnnotation == "" || h.description.wantsContext || object.IsCompletedAtCreation(n.Object.Ref.GroupKind()) {
		return nil, err
	}
	live, err := expected(ctx, release, n.Object)
	if err != nil {
		return nil, err
	}
	pair, err := object.NewPair(n.Object.Ref, n.Object.Body.Object, live, n.Schema, object.Sharing{Ignore: n.Policy.Ignore, Leaves: leaves})
	if err != nil {
		return nil, err
	}
	request, _ := h.request(pair)
	// What a webhook injects may differ each time, and a stale memo on such a workload could never be replaced.
	if request.Record != "" || hasInjectedPods(request) {
		return nil, nil
	}
	request.Schema = h.schema(pair, request)
	return &forecast{object: n.Object.Ref.Key(), annotation: h.description.memoAnnotation, request: request, schema: n.Schema}, nil
}

// expected returns what the server will probably store. It always adds to a pod template, so it is asked about a
// workload. That takes the place of the dry run that a later write of the memo would need.
func expected(ctx context.Context, release *apply.Release, o apply.Object) (object.Live, error) {
	if fields.Get(o.Body.Object, podTemplate, nil) == nil {
		return object.Live{Object: object.WithSecretType(o.Body.Object), Managers: []object.Manager{{Name: object.FieldManager}}}, nil
	}
	stored, err := release.Create(ctx, o, kube.DryRun)
	if err != nil {
		return object.Live{}, err
	}
	return stored.Decode()
}

// memo returns what comes of an answer that the object is in sync.
func (f *forecast) memo(answer strategy.Answer) FirstMemo {
	memo := FirstMemo{Annotation: apply.Annotation{Name: f.annotation, Value: answer.Record}}
	if answer.Warning == "" && answer.RecheckAt.IsZero() {
		judged := f.request
		judged.Record = answer.Record
		memo.foretold = fingerprintOf(judged)
	}
	return memo
}

// askForMemos adds to memos those that a strategy gives. It returns the forecasts about which it is to be asked again.
func (s *Strategies) askForMemos(ctx context.Context, name string, asking []*forecast, memos map[object.Key]FirstMemo) (again []*forecast) {
	questions := make([]strategy.Request, len(asking))
	for i, f := range asking {
		questions[i] = f.request
	}
	// The first check reports a strategy that fails.
	results, _ := s.ask(ctx, name, questions)
	for i, result := range results {
		switch f, answer := asking[i], result.Answer; {
		case result.Err != nil:
		case answer.Verdict == strategy.InSync && answer.Record != "":
			memos[f.object] = f.memo(answer)
		case answer.Verdict == strategy.NeedsDryRun && len(f.request.DryRuns) == 0 && creationShows(f.request, answer.Object, f.schema):
			f.request.DryRuns = []strategy.DryRun{{Result: f.request.Live}}
			again = append(again, f)
		}
	}
	return again
}
