package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// maxLookups keeps a revision's inputs inside an annotation.
const maxLookups = 1000

// Recorder answers the lookups of one render, and notes them.
type Recorder struct {
	Reader *Reader
	APIs   *kube.APIs
	// Replay, if set, hides the release's own objects where they did not exist for that
	// render. Otherwise a checksum of a generated password would differ.
	Replay *release.Inputs
	// Check, if set, may refuse a lookup.
	Check func(ctx context.Context, ref object.Ref) error
	// Restore, if set, is called before each read. It puts back those of the release's objects at
	// that address that have been deleted, since a render that finds no password makes a new one.
	// It may return what to answer in place of an object that it has left missing.
	Restore func(ctx context.Context, ref object.Ref) ([]byte, error)

	// Lookups are those made so far. Unserved are the API versions that were asked for in vain.
	Lookups  []release.Lookup
	Unserved []string
	// MissedKind is set if a lookup was for a kind that its API version does not have. Helm does not say which that was.
	MissedKind bool
	// Failure is the last error given to the chart. Helm keeps only its text.
	Failure error
}

// Answer is the Lookup function of a render's request.
func (r *Recorder) Answer(ctx context.Context, path string) ([]byte, error) {
	ref, isObject := object.ParsePath(path)
	if !isObject {
		return r.discover(path)
	}
	text, err := r.read(ctx, ref)
	if err != nil {
		r.Failure = err
	}
	return text, err
}

// discover answers Helm's question of which kinds an API version has.
func (r *Recorder) discover(path string) ([]byte, error) {
	if path != "/api/v1" && !strings.HasPrefix(path, "/apis/") {
		// For a kind that it has not found, Helm goes on to ask with no group, version or resource.
		r.MissedKind = true
		return nil, nil
	}
	_, name, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	version, err := schema.ParseGroupVersion(name)
	if err != nil {
		return nil, err
	}
	if slices.Contains(r.APIs.Unreachable, version.Group) {
		r.Failure = fmt.Errorf("%s: %w", version.Group, kube.ErrUnreachable)
		return nil, r.Failure
	}
	if !r.APIs.Has(name) {
		r.Unserved = append(r.Unserved, name)
		return nil, nil
	}
	list := metav1.APIResourceList{GroupVersion: name}
	for _, resource := range r.APIs.Resources(version) {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: resource.Plural, Kind: resource.Kind, Namespaced: resource.Namespaced})
	}
	return jsonvalue.Encode(list)
}

func (r *Recorder) read(ctx context.Context, ref object.Ref) (text []byte, err error) {
	if !r.Reader.allows(ref) {
		return nil, fmt.Errorf("the lookup is %w", object.ErrConfined)
	}
	if r.Check != nil {
		if err := r.Check(ctx, ref); err != nil {
			return nil, err
		}
	}
	if r.Restore != nil {
		text, err = r.Restore(ctx, ref)
	}
	if text == nil && err == nil {
		text, err = r.Reader.Client.Read(ctx, ref)
	}
	if err != nil {
		return nil, err
	}
	read := release.Lookup{Path: ref.Path()}
	read.Fingerprint, err = r.Reader.fingerprint(ref, text)
	switch {
	case err != nil, text == nil, !hidesOwn(r.Replay, ref):
	case ref.Name == "":
		text, err = r.withoutOwn(text)
	case read.Fingerprint == "":
		text = nil
	}
	if err != nil {
		return nil, err
	}
	read.Missing = text == nil
	return text, r.note(read)
}

// hidesOwn reports whether the render that is replayed found none of the release's own objects at an address.
// An install finds none, unless it has noted otherwise: it may have taken back a Secret that was retained.
func hidesOwn(replay *release.Inputs, ref object.Ref) bool {
	if replay == nil {
		return false
	}
	at := slices.IndexFunc(replay.Lookups, func(earlier release.Lookup) bool { return earlier.Path == ref.Path() })
	if at >= 0 && ref.Name != "" {
		return replay.Lookups[at].Missing
	}
	return replay.Install
}

func (r *Recorder) withoutOwn(text []byte) ([]byte, error) {
	list, err := jsonvalue.Decode(text)
	if err != nil {
		return nil, err
	}
	items, _ := list["items"].([]any)
	list["items"] = slices.DeleteFunc(items, r.Reader.isOwn)
	return jsonvalue.Encode(list)
}

func (r *Recorder) note(read release.Lookup) error {
	if slices.ContainsFunc(r.Lookups, func(earlier release.Lookup) bool { return earlier.Path == read.Path }) {
		return nil
	}
	if len(r.Lookups) == maxLookups {
		return fmt.Errorf("the chart looks up more than %d objects", maxLookups)
	}
	r.Lookups = append(r.Lookups, read)
	return nil
}
