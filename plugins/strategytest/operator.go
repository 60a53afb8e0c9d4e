package strategytest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// session plays the operator's part towards a subject, for one check.
type session struct {
	ctx     context.Context
	open    opener
	subject subject
	note    string

	// Set by describe.
	options     strategy.Options
	description strategy.Description
	leaves      []pointer.Pattern

	// exchanges are all the requests so far, with their results.
	exchanges []exchange
}

type exchange struct {
	name    string
	request strategy.Request
	result  program.Result
}

// declinedError is an error that the strategy answered with, in good order.
type declinedError struct{ error }

func declined(err error) bool { return errors.As(err, new(declinedError)) }

func (s *session) describe(options strategy.Options) (err error) {
	s.options, s.leaves = options, nil
	s.description, err = s.subject.Describe(s.ctx, options)
	if broke(err) {
		return err
	} else if err != nil {
		return declinedError{fmt.Errorf("it refuses the options: %w", err)}
	}
	for _, leaf := range s.description.Leaves {
		pattern, err := pointer.Parse(leaf)
		if err != nil {
			return fmt.Errorf("it leaves an invalid %w", err)
		}
		s.leaves = append(s.leaves, pattern)
	}
	return nil
}

// request shows the strategy what the operator would of a scenario.
func (s *session) request(sc scenario) strategy.Request {
	view := s.view(sc)
	request := strategy.Request{
		Options:          s.options,
		Desired:          view.Of(sc.desired),
		Live:             view.Of(sc.live),
		OwnershipUnknown: sc.ownershipUnknown,
		Key:              []byte("a key for tests, 32 bytes long.."),
	}
	request.Candidate = request.Desired
	if sc.candidate != nil {
		request.Candidate = view.Of(sc.candidate)
	}
	if s.description.WantsSchema {
		request.Schema = sc.schema
	}
	if key := s.description.RecordAnnotation; key != "" {
		record, _ := jsonvalue.Map(sc.live, "metadata", "annotations")[key].(string)
		request.Record = cmp.Or(sc.record, record)
	}
	if s.description.WantsContext {
		request.Context = s.context(sc, request)
	}
	return request
}

// judge asks for a verdict, making the dry runs that the strategy wants.
func (s *session) judge(sc scenario, request strategy.Request) (strategy.Answer, error) {
	for {
		results, err := s.subject.Check(s.ctx, []strategy.Request{request})
		if err != nil {
			return strategy.Answer{}, err
		}
		s.exchanges = append(s.exchanges, exchange{sc.name, request, results[0]})
		answer, err := results[0].Answer, results[0].Err
		switch {
		case broke(err) || errors.Is(err, program.ErrBadAnswer):
			return answer, err
		case err != nil:
			return answer, declinedError{err}
		}
		if err := s.vetWishes(answer, request); err != nil || answer.Object == nil {
			return answer, err
		}
		err = s.view(sc).Vet(answer.Object)
		answer.Object = tolerating(answer, request, sc.schema)
		if err != nil || answer.Verdict == strategy.Drifted {
			return answer, err
		}
		if len(request.DryRuns) == strategy.MaxDryRuns {
			return answer, fmt.Errorf("it asks for more than %d dry runs", strategy.MaxDryRuns)
		}
		run := strategy.DryRun{Rejection: "the object is invalid"}
		if !sc.rejects {
			run = strategy.DryRun{Result: s.store(sc, answer.Object)}
		}
		request.DryRuns = append(slices.Clip(request.DryRuns), run)
	}
}

func identity(object strategy.Object) string {
	metadata := jsonvalue.Map(object, "metadata")
	return fmt.Sprintf("%v %v %v/%v", object["apiVersion"], object["kind"], metadata["namespace"], metadata["name"])
}

// store returns what the strategy sees of an object once the server has it.
func (s *session) store(sc scenario, object strategy.Object) strategy.Object {
	stored := strategy.Clone(object)
	fill(stored, sc.defaults)
	return s.view(sc).Of(stored)
}

// settle judges a scenario, does what the answer says, and requires the outcome to
// be in sync. It returns the first answer.
func (s *session) settle(sc scenario) (strategy.Answer, error) {
	request := s.request(sc)
	first, err := s.judge(sc, request)
	if err != nil || sc.rejects {
		return first, err
	}
	if first.Record != "" && s.description.RecordAnnotation == "" {
		return first, errors.New("it answers with a record, but describes no record annotation")
	}
	request.Record = cmp.Or(first.Record, request.Record)
	if first.Verdict == strategy.Drifted {
		request.Live, request.OwnershipUnknown = s.store(sc, first.Object), false
		if request.Context != nil {
			request.Context = s.context(sc, request)
		}
		if s.description.RecordAnnotation != "" {
			request.Written = true
			answer, err := s.judge(sc, request)
			if err != nil {
				return first, fmt.Errorf("when shown its own write: %s", err.Error())
			}
			request.Written = false
			if answer.Verdict == strategy.InSync {
				request.Record = cmp.Or(answer.Record, request.Record)
			}
		}
	}

	again, err := s.judge(sc, request)
	switch {
	case err != nil:
		return first, fmt.Errorf("when asked again: %s", err.Error())
	case again.Verdict == strategy.Drifted && first.Verdict == strategy.Drifted:
		return first, errors.New("its own repair is not in sync" + cause(again.Object, request.Live, sc.schema))
	case again.Verdict == strategy.Drifted:
		return first, errors.New("it finds the object in sync, and then drifted")
	case again.Record != "" && again.Record != request.Record:
		return first, errors.New("its record changes though the object does not, so the operator would write for ever")
	}
	return first, nil
}

func cause(repair, live strategy.Object, schema *strategy.Schema) string {
	if paths := differences(repair, live, schema); paths != "" {
		return ": it differs from the stored object, which has the server's defaults, at " + paths
	}
	return ": it wants to write what is already stored"
}
