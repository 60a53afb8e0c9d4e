package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// ResourceOf returns what a strategy is told of a custom resource.
func ResourceOf(resource *unstructured.Unstructured) strategy.Resource {
	annotations := resource.GetAnnotations()
	// It repeats the whole spec, which is no business of a strategy's, and changes with it.
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return strategy.Resource{
		APIVersion:  resource.GetAPIVersion(),
		Kind:        resource.GetKind(),
		Namespace:   resource.GetNamespace(),
		Name:        resource.GetName(),
		Labels:      resource.GetLabels(),
		Annotations: annotations,
	}
}

// Remarks are what the strategies have said of an object, beside their verdict. Their texts may quote Secrets.
type Remarks struct {
	// Tolerated are the changed paths that are left as they are, and Toleration is why.
	Tolerated  []string
	Toleration string
	// Reason is that of the verdict.
	Reason, Warning string
	RecheckAt       time.Time
}

// chain takes one version of an object to its strategy, and then to those that it hands over to. It makes no request to a cluster.
type chain struct {
	strategies *Strategies
	resource   strategy.Resource
	now        time.Time

	// links ends with the strategy that is to judge now, and description is that one's.
	links       []strategy.Successor
	description description
	// hidden is what the earlier ones leave or tolerate, and earlier what else they have said.
	hidden  []pointer.Pattern
	earlier Remarks
	// remarks and tolerated also cover the last answer of the present one.
	remarks   Remarks
	tolerated []pointer.Pattern
	// isContextual is set once any of them has asked for the context.
	isContextual bool
}

func newChain(strategies *Strategies, policy config.Policy, resource strategy.Resource, now time.Time) chain {
	return chain{
		strategies: strategies,
		resource:   resource,
		now:        now,
		links:      []strategy.Successor{{Name: policy.Strategy, Options: policy.Options}},
	}
}

func (c *chain) judge() strategy.Successor {
	return c.links[len(c.links)-1]
}

// leaves returns all that is to be hidden from the present strategy, besides what is ignored or co-owned.
func (c *chain) leaves(ctx context.Context) (_ []pointer.Pattern, err error) {
	c.description, err = c.strategies.describe(ctx, c.judge())
	c.isContextual = c.isContextual || c.description.wantsContext
	return slices.Concat(c.hidden, c.description.leaves), err
}

// request builds all of a request but the key and the schema. The fallbacks are the candidates to try if the server refuses the first.
func (c *chain) request(pair *object.Pair) (request strategy.Request, fallbacks []map[string]any) {
	view := pair.View
	request = strategy.Request{
		Options:          c.judge().Options,
		Desired:          view.Of(view.Desired),
		Live:             view.Of(view.Live),
		OwnershipUnknown: pair.OwnershipUnknown(),
	}
	candidates := pair.Candidates(request.Desired, request.Live)
	request.Candidate = candidates[0]
	request.Record, _ = jsonvalue.Map(view.Live, "metadata", "annotations")[c.description.memoAnnotation].(string)
	if c.description.wantsContext {
		live := &unstructured.Unstructured{Object: view.Live}
		changedBy := func(path fields.Path) []string { return pair.ChangedBy([]fields.Path{path}) }
		request.Context = &strategy.Context{
			Time:        c.now,
			Resource:    c.resource,
			Labels:      live.GetLabels(),
			Annotations: live.GetAnnotations(),
			Changes:     fields.Changes(request.Desired, request.Live, view.Schema, request.OwnershipUnknown, changedBy),
		}
	}
	return request, candidates[1:]
}

// schema returns the part of a kind's schema that the present strategy has asked for.
func (c *chain) schema(pair *object.Pair, request strategy.Request) *strategy.Schema {
	switch {
	case !c.description.wantsSchema:
		return nil
	case c.description.wantsContext:
		// A change may lie in a list that only the live object has.
		return fields.Prune(pair.View.Schema, fields.Merge(nil, request.Desired, request.Live, pair.View.Schema))
	}
	return fields.Prune(pair.View.Schema, request.Desired)
}

// takeAnswer notes an answer, and returns it with the tolerated fields as they are live. After a
// hand-over, the successor is the one to judge.
func (c *chain) takeAnswer(answer strategy.Answer, pair *object.Pair, request strategy.Request) (strategy.Answer, error) {
	c.remarks = c.earlier
	c.tolerated = nil
	listed := len(c.remarks.Tolerated)
	for _, path := range answer.Tolerated {
		// The host has checked it.
		pattern, _ := pointer.Parse(path)
		c.tolerated = append(c.tolerated, pattern)
		for _, field := range fields.FormatAll(pair.View.Expand(pattern)) {
			isChanged := slices.ContainsFunc(request.Context.Changes, func(change strategy.Change) bool { return pointer.Overlap(change.Path, field) })
			if isChanged && !slices.Contains(c.remarks.Tolerated, field) {
				c.remarks.Tolerated = append(slices.Clip(c.remarks.Tolerated), field)
			}
		}
	}
	c.remarks.add(answer, len(c.remarks.Tolerated) > listed)
	if answer.Verdict != strategy.HandOver {
		if answer.Object == nil {
			return answer, nil
		}
		if err := pair.View.Vet(answer.Object); err != nil {
			return answer, fmt.Errorf("the strategy's answer was refused: %w", err)
		}
		answer.Object = c.tolerating(answer.Object, pair, request)
		return answer, nil
	}
	links, err := extend(c.links, answer.Successor)
	if err != nil {
		return answer, err
	}
	c.links = links
	c.earlier = c.remarks
	c.hidden = slices.Concat(c.hidden, c.description.leaves, c.tolerated)
	c.tolerated = nil
	return answer, nil
}

// tolerating gives the visible part of an object the live values of what the present strategy tolerates.
func (c *chain) tolerating(visible map[string]any, pair *object.Pair, request strategy.Request) map[string]any {
	return fields.Tolerating(visible, request.Desired, request.Live, pair.View.Schema, c.tolerated)
}

func (r *Remarks) add(answer strategy.Answer, tolerates bool) {
	joined := func(a, b string) string {
		return strings.Join(slices.DeleteFunc([]string{a, b}, func(text string) bool { return text == "" }), "; ")
	}
	if tolerates {
		r.Toleration = joined(r.Toleration, answer.Reason)
	}
	if !tolerates || answer.Verdict == strategy.Drifted {
		r.Reason = joined(r.Reason, answer.Reason)
	}
	r.Warning = joined(r.Warning, answer.Warning)
	if at := answer.RecheckAt; !at.IsZero() && (r.RecheckAt.IsZero() || at.Before(r.RecheckAt)) {
		r.RecheckAt = at
	}
}

// Query is what it takes to ask a strategy chain about an object outside a check.
type Query struct {
	Policy   config.Policy
	Resource strategy.Resource
	Now      time.Time
	// Pair returns the object with some more of it hidden.
	Pair func(leaves []pointer.Pattern) (*object.Pair, error)
	// DryRun returns the visible part of what the server would store.
	DryRun func(pair *object.Pair, visible map[string]any) (map[string]any, error)
	// OnlyLeaves ends the chain at the first strategy that cannot tolerate anything.
	OnlyLeaves bool
}

// Result is the outcome of a [Query].
type Result struct {
	// Leaves are all the paths that the strategies leave or tolerate.
	Leaves  []pointer.Pattern
	Remarks Remarks
	// Repaired is the whole object as a repair would leave it, or nil if it is in sync.
	Repaired map[string]any
}

// Try asks an object's strategies for their verdict, and acts on none. Their memos are not trusted.
func (s *Strategies) Try(ctx context.Context, query Query) (Result, error) {
	c := newChain(s, query.Policy, query.Resource, query.Now)
	for {
		leaves, err := c.leaves(ctx)
		if err != nil || query.OnlyLeaves && !c.description.wantsContext {
			return Result{Leaves: leaves, Remarks: c.remarks}, err
		}
		pair, err := query.Pair(leaves)
		if err != nil {
			return Result{}, err
		}
		answer, err := c.converse(ctx, pair, query)
		if err != nil {
			return Result{}, err
		}
		if answer.Verdict == strategy.HandOver {
			continue
		}
		result := Result{Leaves: slices.Concat(leaves, c.tolerated), Remarks: c.remarks}
		if answer.Verdict == strategy.Drifted {
			result.Repaired = pair.View.Whole(answer.Object)
		}
		return result, nil
	}
}

// converse asks the present strategy until it needs no more dry runs.
func (c *chain) converse(ctx context.Context, pair *object.Pair, query Query) (strategy.Answer, error) {
	request, _ := c.request(pair)
	request.Record = ""
	request.Key = strategyKey(nil, c.judge().Name, "")
	request.Schema = c.schema(pair, request)
	for {
		results, err := c.strategies.ask(ctx, c.judge().Name, []strategy.Request{request})
		if err == nil {
			err = results[0].Err
		}
		if err != nil {
			return strategy.Answer{}, err
		}
		answer, err := c.takeAnswer(results[0].Answer, pair, request)
		if err != nil || answer.Verdict != strategy.NeedsDryRun {
			return answer, err
		}
		if len(request.DryRuns) == strategy.MaxDryRuns {
			return answer, errTooManyDryRuns
		}
		result, err := query.DryRun(pair, answer.Object)
		run := strategy.DryRun{Result: result}
		switch {
		case isVerdict(err):
			run.Rejection = err.Error()
		case err != nil:
			return answer, err
		}
		request.DryRuns = append(request.DryRuns, run)
	}
}
