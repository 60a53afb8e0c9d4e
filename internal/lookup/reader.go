// Package lookup deals with a release's lookups and capabilities: what its chart reads of the cluster, through
// `lookup` and `.Capabilities`. A [Recorder] answers a render and notes what it read. A [Follower]
// tells later whether any of that has changed.
package lookup

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
)

// Reader is how one release reads what its chart looks up. It remembers nothing.
type Reader struct {
	// Client has the release's own permissions. Nothing that a chart looks up comes from a cache.
	Client    *kube.Client
	Discovery *kube.Discovery
	Owner     object.Owner
	// Confine refuses what lies outside the release's namespace.
	Confine bool
	// Key is the operator's hash key.
	Key []byte
	// Masks is told the values of the Secrets that are read.
	Masks *mask.Set
}

func (r *Reader) allows(ref object.Ref) bool {
	namespace := r.Owner.Release.Namespace
	isOwnNamespace := ref.Group == "" && ref.Plural == object.Namespaces.Plural && ref.Name == namespace
	return !r.Confine || ref.Namespace == namespace || isOwnNamespace
}

// isOwn reports whether an item is one of the release's objects or hooks, which are no input to it.
func (r *Reader) isOwn(item any) bool {
	standing := r.Owner.Judge(&unstructured.Unstructured{Object: jsonvalue.Map(item)}).Standing
	return standing == object.Own || standing == object.Copied
}

// fingerprint hashes an object or list, less the release's own objects, and masks
// the values of Secrets in it. The hash is keyed, since it is stored where anyone
// could otherwise try guesses against it.
func (r *Reader) fingerprint(ref object.Ref, text []byte) (string, error) {
	if text == nil {
		return "", nil
	}
	content, err := jsonvalue.Decode(text)
	if err != nil {
		return "", err
	}
	items := []any{content}
	if ref.Name == "" {
		items, _ = content["items"].([]any)
	}
	// Records change with every note of a release's inputs, so two releases that
	// list Secrets would set each other off for ever.
	items = slices.DeleteFunc(items, func(item any) bool { return jsonvalue.Map(item)["type"] == "helm.sh/release.v1" })
	var secrets []string
	for _, item := range items {
		delete(jsonvalue.Map(item, "metadata"), "resourceVersion")
		delete(jsonvalue.Map(item, "metadata"), "managedFields")
		if ref.Group == "" && ref.Plural == object.Secrets.Plural {
			secrets = append(secrets, mask.SecretValues(jsonvalue.Map(item))...)
		}
	}
	r.Masks.Put("lookup "+ref.Path(), secrets)
	items = slices.DeleteFunc(items, r.isOwn)
	if len(items) == 0 {
		return "", nil
	}
	hash, err := jsonvalue.Hash(r.Key, []any{ref.Path(), items})
	return hash[:len(hash)/2], err
}
