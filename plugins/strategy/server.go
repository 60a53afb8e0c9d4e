package strategy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	kjson "sigs.k8s.io/json"

	"github.com/skeg-operator/skeg/plugins/internal/protocol"
)

// server translates between the protocol's messages and a Strategy.
type server struct {
	protocol.UnimplementedStrategyServer
	strategy Strategy

	// They are called around each call.
	before func()
	after  func(callBytes int)
}

func (s *server) Describe(_ context.Context, in *protocol.DescribeRequest) (*protocol.DescribeResponse, error) {
	s.before()
	defer s.after(proto.Size(in))
	out, err := s.describe(in)
	if err != nil {
		out = &protocol.DescribeResponse{Error: errorText(err)}
	}
	return out, nil
}

func (s *server) describe(in *protocol.DescribeRequest) (_ *protocol.DescribeResponse, err error) {
	defer catch(&err)
	options, err := protocol.Decode(in.GetOptions())
	if err != nil {
		return nil, fmt.Errorf("decoding the options: %w", err)
	}
	description, err := s.strategy.Describe(options)
	if err != nil {
		return nil, err
	}
	out := &protocol.DescribeResponse{
		Summary:          protocol.Text(description.Summary),
		Leaves:           texts(description.Leaves),
		RecordAnnotation: protocol.Text(description.RecordAnnotation),
		WantsSchema:      description.WantsSchema,
		WantsContext:     description.WantsContext,
	}
	for _, successor := range description.HandsOverTo {
		encoded, err := encodeSuccessor(successor)
		if err != nil {
			return nil, err
		}
		out.HandsOverTo = append(out.HandsOverTo, encoded)
	}
	return out, nil
}

func encodeSuccessor(successor Successor) (*protocol.Successor, error) {
	options, err := protocol.Encode(successor.Options)
	if err != nil {
		return nil, fmt.Errorf("encoding the options of %s: %w", successor.Name, err)
	}
	return &protocol.Successor{Name: protocol.Text(successor.Name), Options: options}, nil
}

func (s *server) Check(ctx context.Context, in *protocol.CheckRequest) (*protocol.CheckResponse, error) {
	s.before()
	defer s.after(proto.Size(in))
	out := &protocol.CheckResponse{Answers: make([]*protocol.Answer, len(in.GetRequests()))}
	room := protocol.MaxContentBytes
	for i, request := range in.GetRequests() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answer, err := s.check(request)
		if err != nil {
			answer = &protocol.Answer{Error: errorText(err)}
		}
		if size := proto.Size(answer); size <= room {
			room -= size
		} else {
			answer = &protocol.Answer{Error: fmt.Sprintf("the answer is too large to send: %d bytes", size)}
		}
		out.Answers[i] = answer
	}
	return out, nil
}

func (s *server) check(in *protocol.Request) (_ *protocol.Answer, err error) {
	defer catch(&err)
	request, err := decodeRequest(in)
	if err != nil {
		return nil, fmt.Errorf("decoding the request: %w", err)
	}
	answer, err := s.strategy.Check(request)
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(answer.Record) {
		return nil, errors.New("the record is not UTF-8 text; encode it, in hexadecimal for example")
	}
	out := &protocol.Answer{
		Verdict: verdicts[answer.Verdict], Paths: texts(answer.Paths), Record: answer.Record,
		Reason: protocol.Text(answer.Reason), Warning: protocol.Text(answer.Warning), Tolerated: texts(answer.Tolerated),
	}
	if !answer.RecheckAt.IsZero() {
		out.RecheckAt = answer.RecheckAt.UTC().Format(time.RFC3339Nano)
	}
	switch answer.Verdict {
	case InSync:
	case HandOver:
		out.Successor, err = encodeSuccessor(answer.Successor)
	default:
		out.Object, err = protocol.Encode(answer.Object)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding the answer's object: %w", err)
	}
	return out, nil
}

var verdicts = map[Verdict]protocol.Verdict{
	InSync:      protocol.Verdict_VERDICT_IN_SYNC,
	Drifted:     protocol.Verdict_VERDICT_DRIFTED,
	NeedsDryRun: protocol.Verdict_VERDICT_NEEDS_DRY_RUN,
	HandOver:    protocol.Verdict_VERDICT_HAND_OVER,
}

func decodeRequest(in *protocol.Request) (Request, error) {
	var failure error
	decode := func(data []byte) Object {
		object, err := protocol.Decode(data)
		failure = cmp.Or(failure, err)
		return object
	}
	request := Request{
		Options:          decode(in.GetOptions()),
		Desired:          decode(in.GetDesired()),
		Live:             decode(in.GetLive()),
		Candidate:        decode(in.GetCandidate()),
		OwnershipUnknown: in.GetOwnershipUnknown(),
		Record:           in.GetRecord(),
		Key:              in.GetKey(),
		Written:          in.GetWritten(),
	}
	if request.Candidate == nil {
		request.Candidate = Clone(request.Desired)
	}
	for _, run := range in.GetDryRuns() {
		request.DryRuns = append(request.DryRuns, DryRun{Result: decode(run.GetResult()), Rejection: run.GetRejection()})
	}
	if len(in.GetSchema()) > 0 {
		failure = cmp.Or(failure, kjson.UnmarshalCaseSensitivePreserveInts(in.GetSchema(), &request.Schema))
	}
	if in.GetContext() != nil && failure == nil {
		request.Context, failure = decodeContext(in.GetContext())
	}
	return request, failure
}

func decodeContext(in *protocol.Context) (*Context, error) {
	now, err := time.Parse(time.RFC3339Nano, in.GetTime())
	r := in.GetResource()
	c := &Context{
		Time: now, Labels: in.GetLabels(), Annotations: in.GetAnnotations(),
		Resource: Resource{r.GetApiVersion(), r.GetKind(), r.GetNamespace(), r.GetName(), r.GetLabels(), r.GetAnnotations()},
	}
	for _, change := range in.GetChanges() {
		c.Changes = append(c.Changes, Change{change.GetPath(), change.GetManagers()})
	}
	return c, err
}

// catch turns a panic into an error, and prints its stack for the operator's log.
func catch(err *error) {
	if cause := recover(); cause != nil {
		fmt.Fprintf(os.Stderr, "recovered from a panic: %v\n%s", cause, debug.Stack())
		*err = fmt.Errorf("%s%v", protocol.PanicPrefix, cause)
	}
}

// errorText is never empty, since an empty text means success.
func errorText(err error) string {
	return cmp.Or(protocol.Text(fmt.Sprint(err)), "the strategy returned an error with no text")
}

func texts(values []string) []string {
	valid := make([]string, len(values))
	for i, value := range values {
		valid[i] = protocol.Text(value)
	}
	return valid
}
