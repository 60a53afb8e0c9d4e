package release

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// maxLookups keeps a revision's inputs inside an annotation.
const maxLookups = 1000

// lookupRecorder is the transport of the `lookup` template function. Helm's engine
// takes only a REST configuration, so this is where reads are seen and confined.
type lookupRecorder struct {
	release *Release
	next    http.RoundTripper
	// prefix is the path of the API server's own URL.
	prefix string
	// replay, if set, hides the release's own objects where they did not exist for
	// that render. Otherwise a checksum of a generated password would differ.
	replay *inputs

	mu      sync.Mutex
	lookups []lookup
}

func (r *Release) mayLookUp(ref cluster.Ref) bool {
	return !r.watch.Confine || ref.Namespace == r.namespace || ref.Plural == "namespaces" && ref.Group == "" && ref.Name == r.namespace
}

// RoundTrip implements [http.RoundTripper].
func (l *lookupRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	at := strings.TrimPrefix(request.URL.Path, l.prefix)
	ref, isObject := cluster.ParsePath(at)
	if isObject && !l.release.mayLookUp(ref) {
		return nil, fmt.Errorf("the lookup is %w", errConfined)
	}
	response, err := l.next.RoundTrip(request)
	if err != nil || !isObject || response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		return response, err
	}
	text, err := io.ReadAll(response.Body)
	if _ = response.Body.Close(); err != nil {
		return nil, err
	}
	read := lookup{Path: at, Missing: response.StatusCode == http.StatusNotFound}
	if !read.Missing {
		if read.Fingerprint, err = l.release.fingerprintOf(ref, text); err != nil {
			return nil, err
		}
	}
	if !read.Missing && l.replays(at) {
		if ref.Name == "" {
			text, err = l.withoutOwn(text)
		} else if read.Missing = read.Fingerprint == ""; read.Missing {
			response.StatusCode, text = http.StatusNotFound, nil
		}
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(text)), int64(len(text))
	if err == nil {
		err = l.record(read)
	}
	return response, err
}

func (l *lookupRecorder) replays(path string) bool {
	return l.replay != nil && (l.replay.Install ||
		slices.ContainsFunc(l.replay.Lookups, func(earlier lookup) bool { return earlier.Path == path && earlier.Missing }))
}

func (l *lookupRecorder) withoutOwn(text []byte) ([]byte, error) {
	list, err := jsonvalue.Decode(text)
	if err != nil {
		return nil, err
	}
	items, _ := list["items"].([]any)
	list["items"] = slices.DeleteFunc(items, l.release.isOwnItem)
	return jsonvalue.Encode(list)
}

func (l *lookupRecorder) record(read lookup) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.lookups, func(earlier lookup) bool { return earlier.Path == read.Path }) {
		return nil
	}
	if len(l.lookups) == maxLookups {
		return fmt.Errorf("the chart looks up more than %d objects", maxLookups)
	}
	l.lookups = append(l.lookups, read)
	return nil
}

func (l *lookupRecorder) recorded() []lookup {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lookups)
}

func (r *Release) isOwnItem(item any) bool {
	return r.isOwn(&unstructured.Unstructured{Object: objectOf(item)})
}

func objectOf(item any) map[string]any {
	object, _ := item.(map[string]any)
	return object
}

// fingerprintOf hashes an object or list, less the release's own objects, and masks
// the values of Secrets in it. The hash is keyed, since it is stored where anyone
// could otherwise try guesses against it.
func (r *Release) fingerprintOf(ref cluster.Ref, text []byte) (string, error) {
	if text == nil {
		return "", nil
	}
	object, err := jsonvalue.Decode(text)
	if err != nil {
		return "", err
	}
	items := []any{object}
	if ref.Name == "" {
		items, _ = object["items"].([]any)
	}
	// Records change with every note of a release's inputs, so two releases that
	// list Secrets would set each other off for ever.
	items = slices.DeleteFunc(items, func(item any) bool { return objectOf(item)["type"] == "helm.sh/release.v1" })
	var secrets []string
	for _, item := range items {
		fields := objectOf(item)
		unstructured.RemoveNestedField(fields, "metadata", "resourceVersion")
		unstructured.RemoveNestedField(fields, "metadata", "managedFields")
		if ref.Group == "" && ref.Plural == cluster.Secrets.Plural {
			secrets = append(secrets, mask.SecretValues(fields)...)
		}
	}
	r.masks.Put("lookup "+ref.Path(), secrets)
	if items = slices.DeleteFunc(items, r.isOwnItem); len(items) == 0 {
		return "", nil
	}
	hash, err := strategy.Hash(r.options.Key, []any{ref.Path(), items})
	return hash[:len(hash)/2], err
}

// reset prepares for a render that sees everything as it is.
func (l *lookupRecorder) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replay, l.lookups = nil, nil
}
