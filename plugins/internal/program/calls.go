package program

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/internal/protocol"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// A batch is sent once it reaches either size, which bounds the memory on both
// sides and the work done under one deadline.
const batchBytes, batchRequests = 512 << 10, 128

// Result is the outcome of one request: an answer, or why there is none.
type Result struct {
	Answer strategy.Answer
	Err    error
}

// Describe asks the program about options. An error that is neither an [*EndedError]
// nor the context's is a refusal of the options.
func (p *Program) Describe(ctx context.Context, options strategy.Options) (strategy.Description, error) {
	encoded, err := EncodeOptions(options)
	if err != nil {
		return strategy.Description{}, err
	}
	out, err := call(ctx, p, p.client.Describe, &protocol.DescribeRequest{Options: encoded})
	if err != nil {
		return strategy.Description{}, err
	}
	if out.GetError() != "" {
		return strategy.Description{}, errors.New(p.config.Redact(out.GetError()))
	}
	description := strategy.Description{
		Summary:          out.GetSummary(),
		Leaves:           out.GetLeaves(),
		RecordAnnotation: out.GetRecordAnnotation(),
		WantsSchema:      out.GetWantsSchema(),
		WantsContext:     out.GetWantsContext(),
	}
	for _, encoded := range out.GetHandsOverTo() {
		successor, err := decodeSuccessor(encoded)
		if err != nil {
			return strategy.Description{}, fmt.Errorf("it hands over to %s with invalid options: %w", successor.Name, err)
		}
		description.HandsOverTo = append(description.HandsOverTo, successor)
	}
	return description, nil
}

// EncodeOptions returns options as they are sent. Equal options give equal bytes.
func EncodeOptions(options strategy.Options) ([]byte, error) {
	if len(options) == 0 {
		return nil, nil
	}
	encoded, err := protocol.Encode(options)
	if err != nil {
		return nil, fmt.Errorf("the options are not JSON values: %w", err)
	}
	if len(encoded) > protocol.MaxContentBytes {
		return nil, fmt.Errorf("the options are too large: %d bytes", len(encoded))
	}
	return encoded, nil
}

// Check returns one result for each request, in order, making as many calls as
// that takes. Its error is an [*EndedError] or the context's.
func (p *Program) Check(ctx context.Context, requests []strategy.Request) ([]Result, error) {
	results := make([]Result, len(requests))
	var next batch
	for i := range requests {
		request, err := encodeRequest(&requests[i])
		size := proto.Size(request)
		if err == nil && size > protocol.MaxContentBytes {
			err = fmt.Errorf("it is too large: %d bytes", size)
		}
		if err != nil {
			results[i].Err = fmt.Errorf("the object cannot be sent to the strategy: %w", err)
			continue
		}
		if next.size+size > batchBytes || len(next.requests) == batchRequests {
			if err := p.send(ctx, next); err != nil {
				return nil, err
			}
			next = batch{}
		}
		next = batch{append(next.requests, request), append(next.results, &results[i]), next.size + size}
	}
	if err := p.send(ctx, next); err != nil {
		return nil, err
	}
	for i, result := range results {
		if result.Err == nil {
			results[i].Answer, results[i].Err = Vet(result.Answer, &requests[i])
		}
	}
	return results, nil
}

type batch struct {
	requests []*protocol.Request
	results  []*Result
	size     int
}

func (p *Program) send(ctx context.Context, b batch) error {
	if len(b.requests) == 0 {
		return nil
	}
	out, err := call(ctx, p, p.client.Check, &protocol.CheckRequest{Requests: b.requests})
	if err != nil {
		return err
	}
	if len(out.GetAnswers()) != len(b.requests) {
		p.process.stop(fmt.Errorf("it gave %d answers to %d requests", len(out.GetAnswers()), len(b.requests)))
		return p.Wait()
	}
	for i, answer := range out.GetAnswers() {
		b.results[i].Answer, b.results[i].Err = p.decodeAnswer(answer)
	}
	return nil
}

func encodeRequest(request *strategy.Request) (*protocol.Request, error) {
	options, failure := EncodeOptions(request.Options)
	encode := func(object strategy.Object) []byte {
		data, err := protocol.Encode(object)
		failure = cmp.Or(failure, err)
		return data
	}
	out := &protocol.Request{
		Options:          options,
		Desired:          encode(request.Desired),
		OwnershipUnknown: request.OwnershipUnknown,
		Record:           protocol.Text(request.Record),
		Key:              request.Key,
		Written:          request.Written,
		Context:          encodeContext(request.Context),
	}
	out.Live = out.GetDesired()
	if !reflect.DeepEqual(request.Live, request.Desired) {
		out.Live = encode(request.Live)
	}
	if !reflect.DeepEqual(request.Candidate, request.Desired) {
		out.Candidate = encode(request.Candidate)
	}
	for _, run := range request.DryRuns {
		out.DryRuns = append(out.DryRuns, &protocol.DryRun{Result: encode(run.Result), Rejection: protocol.Text(run.Rejection)})
	}
	if request.Schema != nil && failure == nil {
		out.Schema, failure = json.Marshal(request.Schema)
	}
	return out, failure
}

var verdicts = map[protocol.Verdict]strategy.Verdict{
	protocol.Verdict_VERDICT_IN_SYNC:       strategy.InSync,
	protocol.Verdict_VERDICT_DRIFTED:       strategy.Drifted,
	protocol.Verdict_VERDICT_NEEDS_DRY_RUN: strategy.NeedsDryRun,
	protocol.Verdict_VERDICT_HAND_OVER:     strategy.HandOver,
}

func (p *Program) decodeAnswer(in *protocol.Answer) (strategy.Answer, error) {
	if in.GetError() != "" {
		return strategy.Answer{}, errors.New(p.config.Redact(in.GetError()))
	}
	object, err := protocol.Decode(in.GetObject())
	if err != nil {
		return strategy.Answer{}, fmt.Errorf("%w: it has an invalid object: %s", ErrBadAnswer, p.config.Redact(err.Error()))
	}
	answer := strategy.Answer{
		Verdict: verdicts[in.GetVerdict()], Object: object, Paths: in.GetPaths(), Record: in.GetRecord(),
		Reason: in.GetReason(), Warning: in.GetWarning(), Tolerated: in.GetTolerated(),
	}
	answer.Successor, err = decodeSuccessor(in.GetSuccessor())
	if err == nil && in.GetRecheckAt() != "" {
		answer.RecheckAt, err = time.Parse(time.RFC3339Nano, in.GetRecheckAt())
	}
	if err != nil {
		return strategy.Answer{}, fmt.Errorf("%w: its successor's options or its time to recheck: %s", ErrBadAnswer, p.config.Redact(err.Error()))
	}
	return answer, nil
}

// Vet returns an answer to a request that has an object exactly if its verdict needs one.
func Vet(answer strategy.Answer, request *strategy.Request) (strategy.Answer, error) {
	if err := vetContextual(answer, request); err != nil {
		return strategy.Answer{}, fmt.Errorf("%w: %w", ErrBadAnswer, err)
	}
	switch {
	case answer.Verdict == strategy.InSync, answer.Verdict == strategy.HandOver:
		answer.Object = nil
	case answer.Verdict != strategy.Drifted && answer.Verdict != strategy.NeedsDryRun:
		return strategy.Answer{}, fmt.Errorf("%w: it has no valid verdict", ErrBadAnswer)
	case answer.Object == nil:
		return strategy.Answer{}, fmt.Errorf("%w: it has no object to write or dry-run", ErrBadAnswer)
	}
	return answer, nil
}

// CloneRequest copies a request's objects. The schema and the key stay shared.
func CloneRequest(r strategy.Request) strategy.Request {
	r.Options = jsonvalue.Clone(strategy.Object(r.Options))
	r.Desired, r.Live, r.Candidate = jsonvalue.Clone(r.Desired), jsonvalue.Clone(r.Live), jsonvalue.Clone(r.Candidate)
	r.DryRuns, r.Context = slices.Clone(r.DryRuns), cloneContext(r.Context)
	for i := range r.DryRuns {
		r.DryRuns[i].Result = jsonvalue.Clone(r.DryRuns[i].Result)
	}
	return r
}
