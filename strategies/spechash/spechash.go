// Package spechash is the strategy for objects that people may scale, and not
// otherwise change. It records hashes of the desired and the live object in an
// annotation, and needs no request while both still match.
package spechash

import (
	"fmt"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/strategies/dryrunhash"
)

// Annotation holds the record: "v1:", the hash of desired, ":", and the hash of live.
const Annotation = "skeg.dev/spec-hash"

// hashLength is the number of hexadecimal digits kept of each hash.
const hashLength = 32

// Strategy implements [strategy.Strategy].
type Strategy struct{}

// Describe takes the option `replicas`: `keep` (the default) or `enforce`.
func (Strategy) Describe(options strategy.Options) (strategy.Description, error) {
	description := strategy.Description{
		Summary:          "Reverts every edit and addition but scaling, found by a hash in an annotation",
		RecordAnnotation: Annotation,
		Leaves:           []string{"/spec/replicas"},
	}
	for name, value := range options {
		switch {
		case name != "replicas":
			return description, fmt.Errorf("unknown option %q: spec-hash has only replicas", name)
		case value == "enforce":
			description.Leaves = nil
		case value != "keep":
			return description, fmt.Errorf("the option replicas is %v: use keep or enforce", value)
		}
	}
	return description, nil
}

// Check trusts a record that matches both objects. Any other record proves nothing
// either way, so the object is verified by a dry run and then recorded anew.
func (Strategy) Check(request strategy.Request) (strategy.Answer, error) {
	// An object that is its own candidate has nothing in it that a dry run could tell from a default.
	verified := (request.Written || strategy.Equal(request.Candidate, request.Live)) && !request.OwnershipUnknown
	if !verified && request.Record == "" && len(request.DryRuns) == 0 {
		// There is no record to compare, and none to give yet.
		return dryrunhash.Strategy{}.Check(request)
	}
	current, err := record(request, request.Live)
	if err != nil {
		return strategy.Answer{}, err
	}
	if verified || request.Record == current {
		return strategy.Answer{Verdict: strategy.InSync, Record: current}, nil
	}
	answer, err := dryrunhash.Strategy{}.Check(request)
	switch {
	case err != nil:
	case answer.Verdict == strategy.InSync:
		answer.Record = current
	case answer.Verdict == strategy.Drifted && request.DryRuns[0].Result != nil && !request.OwnershipUnknown:
		answer.Record, err = record(request, request.DryRuns[0].Result)
	}
	return answer, err
}

// record binds the hash of live to desired too, so that halves of two genuine
// records do not make a third.
func record(request strategy.Request, live strategy.Object) (string, error) {
	desiredHash, err := strategy.Hash(request.Key, request.Desired)
	if err != nil {
		return "", err
	}
	liveHash, err := strategy.Hash(request.Key, []any{desiredHash, live})
	if err != nil {
		return "", err
	}
	return "v1:" + desiredHash[:hashLength] + ":" + liveHash[:hashLength], nil
}
