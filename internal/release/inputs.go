package release

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// inputsAnnotation, on a release record, holds the revision's [inputs].
const inputsAnnotation = "skeg.dev/inputs"

const inputsFormat = 1

// discoveryPoll is how often discovery is read where definitions cannot be watched.
const discoveryPoll = time.Minute

// inputs is what a revision was rendered from, besides its values. Keeping it with
// the record is how a restarted operator knows, without a render, that nothing changed.
type inputs struct {
	Format int    `json:"format"`
	Chart  string `json:"chart"`
	// Capabilities is a digest, and empty if the render cannot have read them.
	Capabilities string `json:"capabilities,omitempty"`
	// Revision and Install are what .Release told the templates.
	Revision int      `json:"revision"`
	Install  bool     `json:"install,omitempty"`
	Lookups  []lookup `json:"lookups,omitempty"`
}

// lookup is one object or list that a render read.
type lookup struct {
	Path string `json:"path"`
	// Fingerprint is a keyed hash. It is empty if there was nothing but the release's own objects.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Missing is set if there was no such object.
	Missing bool `json:"missing,omitempty"`
	// own is set for an object of the revision's manifest, which is no input.
	own bool
}

// parseInputs returns nil for anything but this format. The release is then compared
// with the chart like one of the stock operator's, and recorded anew.
func parseInputs(annotation string) *inputs {
	var parsed inputs
	if json.Unmarshal([]byte(annotation), &parsed) != nil || parsed.Format != inputsFormat {
		return nil
	}
	return &parsed
}

func (in *inputs) String() string {
	if in == nil {
		return ""
	}
	text, _ := json.Marshal(in)
	return string(text)
}

func (in *inputs) markOwn(ref cluster.Ref) {
	for i := 0; in != nil && i < len(in.Lookups); i++ {
		in.Lookups[i].own = in.Lookups[i].own || in.Lookups[i].Path == ref.Path()
	}
}

// externalLookups leaves out what `confine` forbids too, in case the record is forged.
func (r *Release) externalLookups(in *inputs) iter.Seq2[cluster.Ref, lookup] {
	return func(yield func(cluster.Ref, lookup) bool) {
		for i := 0; in != nil && i < len(in.Lookups); i++ {
			l := in.Lookups[i]
			if ref, ok := cluster.ParsePath(l.Path); ok && !l.own && r.mayLookUp(ref) && !yield(ref, l) {
				return
			}
		}
	}
}

// watchLookups follows what the deployed revision read, and what a failed attempt did.
func (r *Release) watchLookups() {
	var interests []cluster.Interest
	add := func(in *inputs) {
		for ref := range r.externalLookups(in) {
			interests = append(interests, cluster.Versions(ref))
		}
	}
	if r.history.deployed != nil {
		add(r.history.deployed.inputs)
	}
	if r.failure != nil {
		add(r.failure.inputs)
	}
	r.lookupWatch.Set(interests...)
}

// fingerprint is that of a looked-up object, as of a stamp of its watch.
type fingerprint struct{ stamp, value string }

// changedSince reports whether the capabilities or a looked-up object differ from a render's.
func (r *Release) changedSince(ctx context.Context, in *inputs) (bool, error) {
	changed := false
	// All are read even after a change, so that the values of Secrets among them are masked.
	for ref, l := range r.externalLookups(in) {
		stamp, watched := r.cluster.Stamp(ctx, cluster.Versions(ref))
		current, known := r.fingerprints[l.Path]
		if !known || !watched || current.stamp != stamp {
			text, err := r.cluster.Read(ctx, ref)
			if err == nil {
				current.value, err = r.fingerprintOf(ref, text)
			}
			if err != nil {
				return false, fmt.Errorf("reading %s, which the chart looks up: %w", l.Path, err)
			}
			if current.stamp = stamp; r.fingerprints == nil {
				r.fingerprints = map[string]fingerprint{}
			}
			r.fingerprints[l.Path] = current
		}
		changed = changed || current.value != l.Fingerprint
	}
	if changed || in == nil || in.Capabilities == "" {
		return changed, nil
	}
	apis, err := r.cluster.APIs(discoveryPoll)
	if err != nil {
		return false, err
	}
	if apis.Digest == in.Capabilities {
		return false, nil
	}
	// The kinds of a group whose server is down are not gone.
	outage := slices.ContainsFunc(apis.Unreachable, func(group string) bool {
		return r.wanted.usesCapabilities || mentions(r.watch.Chart, group)
	})
	return !outage, nil
}
