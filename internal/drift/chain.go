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
		APIVersion: resource.GetAPIVersion(), Kind: resource.GetKind(), Namespace: resource.GetNamespace(), Name: resource.GetName(),
		Labels: resource.GetLabels(), Annotations: annotations,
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

// chain is one version of an object before its strategy, and before those that it hands over to. It makes no request to a cluster.
type chain struct {
	strategies *Strategies
	resource   strategy.Resource
	now        time.Time

	// chain ends with the strategy that is to judge now, and description is that one's.
	chain       []strategy.Successor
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
	return chain{strategies: strategies, resource: resource, now: now, chain: []strategy.Successor{{Name: policy.Strategy, Options: policy.Options}}}
}

func (h *chain) judge() strategy.Successor {
	return h.chain[len(h.chain)-1]
}

// leaves returns all that is to be hidden from the present strategy, besides what is ignored or co-owned.
func (h *chain) leaves(ctx context.Context) (_ []pointer.Pattern, err error) {
	h.description, err = h.strategies.describe(ctx, h.judge())
	h.isContextual = h.isContextual || h.description.wantsContext
	return slices.Concat(h.hidden, h.description.leaves), err
}

// request lacks the key and the schema. Spare are the candidates to fall back on if the server refuses the first.
func (h *chain) request(pair *object.Pair) (request strategy.Request, spare []map[string]any) {
	view := pair.View
	request = strategy.Request{Options: h.judge().Options, Desired: view.Of(view.Desired), Live: view.Of(view.Live), OwnershipUnknown: pair.OwnershipUnknown()}
	candidates := pair.Candidates(request.Desired, request.Live)
	request.Candidate = candidates[0]
	request.Record, _ = jsonvalue.Map(view.Live, "metadata", "annotations")[h.description.memoAnnotation].(string)
	if h.description.wantsContext {
		live := &unstructured.Unstructured{Object: view.Live}
		changedBy := func(path fields.Path) []string { return pair.ChangedBy([]fields.Path{path}) }
		request.Context = &strategy.Context{
			Time: h.now, Resource: h.resource, Labels: live.GetLabels(), Annotations: live.GetAnnotations(),
			Changes: fields.Changes(request.Desired, request.Live, view.Schema, request.OwnershipUnknown, changedBy),
		}
	}
	return request, candidates[1:]
}

// schema returns the part of a kind's schema that the present strategy has asked for.
func (h *chain) schema(pair *object.Pair, request strategy.Request) *strategy.Schema {
	switch {
	case !h.description.wantsSchema:
		return nil
	case h.description.wantsContext:
		// A change may lie in a list that only the live object has.
		return fields.Prune(pair.View.Schema, fields.Merge(nil, request.Desired, request.Live, pair.View.Schema))
	}
	return fields.Prune(pair.View.Schema, request.Desired)
}

// hear takes in an answer, and returns it with the tolerated fields as they are live. After a
// hand-over, the successor is the one to judge.
func (h *chain) hear(answer strategy.Answer, pair *object.Pair, request strategy.Request) (strategy.Answer, error) {
	h.remarks, h.tolerated = h.earlier, nil
	listed := len(h.remarks.Tolerated)
	for _, path := range answer.Tolerated {
		// The host has checked it.
		pattern, _ := pointer.Parse(path)
		h.tolerated = append(h.tolerated, pattern)
		for _, field := range fields.FormatAll(pair.View.Expand(pattern)) {
			isChanged := slices.ContainsFunc(request.Context.Changes, func(change strategy.Change) bool { return pointer.Overlap(change.Path, field) })
			if isChanged && !slices.Contains(h.remarks.Tolerated, field) {
				h.remarks.Tolerated = append(slices.Clip(h.remarks.Tolerated), field)
			}
		}
	}
	h.remarks.add(answer, len(h.remarks.Tolerated) > listed)
	if answer.Verdict != strategy.HandOver {
		if answer.Object == nil {
			return answer, nil
		}
		if err := pair.View.Vet(answer.Object); err != nil {
			return answer, fmt.Errorf("the strategy's answer was refused: %w", err)
		}
		answer.Object = h.tolerating(answer.Object, pair, request)
		return answer, nil
	}
	chain, err := extend(h.chain, answer.Successor)
	if err == nil {
		h.chain, h.earlier, h.hidden, h.tolerated = chain, h.remarks, slices.Concat(h.hidden, h.description.leaves, h.tolerated), nil
	}
	return answer, err
}

// tolerating gives the visible part of an object the live values of what the present strategy tolerates.
func (h *chain) tolerating(visible map[string]any, pair *object.Pair, request strategy.Request) map[string]any {
	return fields.Tolerating(visible, request.Desired, request.Live, pair.View.Schema, h.tolerated)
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

// Query is what a hearing outside a check needs of an object, and of the server.
type Query struct {
	Policy   config.Policy
	Resource strategy.Resource
	Now      time.Time
	// Pair returns the object with some more of it hidden.
	Pair func(leaves []pointer.Pattern) (*object.Pair, error)
	// DryRun returns the visible part of what the server would store.
	DryRun func(pair *object.Pair, visible map[string]any) (map[string]any, error)
	// OnlyLeaves ends the hearing at the first strategy that cannot tolerate anything.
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
func (s *Strategies) Try(ctx context.Context, t Query) (Result, error) {
	h := newChain(s, t.Policy, t.Resource, t.Now)
	for {
		leaves, err := h.leaves(ctx)
		if err != nil || t.OnlyLeaves && !h.description.wantsContext {
			return Result{Leaves: leaves, Remarks: h.remarks}, err
		}
		pair, err := t.Pair(leaves)
		if err != nil {
			return Result{}, err
		}
		answer, err := h.converse(ctx, pair, t)
		if err != nil {
			return Result{}, err
		}
		if answer.Verdict == strategy.HandOver {
			continue
		}
		result := Result{Leaves: slices.Concat(leaves, h.tolerated), Remarks: h.remarks}
		if answer.Verdict == strategy.Drifted {
			result.Repaired = pair.View.Whole(answer.Object)
		}
		return result, nil
	}
}

// converse asks the present strategy until it needs no more dry runs.
func (h *chain) converse(ctx context.Context, pair *object.Pair, t Query) (strategy.Answer, error) {
	request, _ := h.request(pair)
	request.Record, request.Key, request.Schema = "", strategyKey(nil, h.judge().Name, ""), h.schema(pair, request)
	for {
		results, err := h.strategies.ask(ctx, h.judge().Name, []strategy.Request{request})
		if err == nil {
			err = results[0].Err
		}
		if err != nil {
			return strategy.Answer{}, err
		}
		answer, err := h.hear(results[0].Answer, pair, request)
		if err != nil || answer.Verdict != strategy.NeedsDryRun {
			return answer, err
		}
		if len(request.DryRuns) == strategy.MaxDryRuns {
			return answer, errTooManyDryRuns
		}
		result, err := t.DryRun(pair, answer.Object)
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
