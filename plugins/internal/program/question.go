package program

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/internal/protocol"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Question is a request, with the dry runs that the program may use without asking for them.
type Question struct {
	Request strategy.Request
	Known   []KnownDryRun
}

// KnownDryRun is what the caller would answer if it were asked to dry-run an object.
type KnownDryRun struct{ Object, Result strategy.Object }

// Questions returns requests as they are asked where no dry run is known.
func Questions(requests ...strategy.Request) []Question {
	questions := make([]Question, len(requests))
	for i, request := range requests {
		questions[i].Request = request
	}
	return questions
}

// Clone copies a question's objects.
func (q Question) Clone() Question {
	q.Request, q.Known = CloneRequest(q.Request), slices.Clone(q.Known)
	for i, known := range q.Known {
		q.Known[i] = KnownDryRun{Object: jsonvalue.Clone(known.Object), Result: jsonvalue.Clone(known.Result)}
	}
	return q
}

func encodeQuestion(q *Question) (*protocol.Request, error) {
	out, err := encodeRequest(&q.Request)
	if err != nil {
		return nil, err
	}
	for _, known := range q.Known {
		object, err := encodeUnlessSame(known.Object, q.Request.Candidate)
		if err != nil {
			return nil, err
		}
		result, err := encodeUnlessSame(known.Result, known.Object)
		if err != nil {
			return nil, err
		}
		out.KnownDryRuns = append(out.KnownDryRuns, &protocol.KnownDryRun{Object: object, Result: result})
	}
	return out, nil
}

// encodeUnlessSame returns nothing for an object that is the one which an empty field stands for.
func encodeUnlessSame(object, implied strategy.Object) ([]byte, error) {
	if jsonvalue.Identical(object, implied) {
		return nil, nil
	}
	return protocol.Encode(object)
}
