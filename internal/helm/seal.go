package helm

import (
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// A seal shows that a record is as this operator wrote it, for this resource. It is kept in
// labels, because the Helm CLI keeps those when it writes a record again, as `helm test` does.
const (
	sealLabel   = "skeg.dev/seal"
	recipeLabel = "skeg.dev/recipe"
	// createsAnnotation lists, by keyed hashes, the objects that did not exist before a revision was begun.
	createsAnnotation = "skeg.dev/creates"
	// toPruneAnnotation is where format 2 has [WayBack.ToPrune].
	toPruneAnnotation = "skeg.dev/strays"

	// hashLength is the number of hexadecimal digits kept of each hash. A label holds at most 63.
	hashLength = 32
)

// seal is stored, so its form must not change. It leaves out what Helm changes in a record's
// life: the status, the order of the hooks, their last runs, and their default policy.
func (s *Store) seal(stored *helmrelease.Release, recipe string) string {
	var hooks []string
	for _, hook := range render.HooksOf(stored.Hooks) {
		if len(hook.DeletePolicies) == 0 {
			hook.DeletePolicies = []string{string(helmrelease.HookBeforeHookCreation)}
		}
		hooks = append(hooks, s.hash("hook", hook.Kind, hook.Name, hook.Manifest, hook.Events, hook.DeletePolicies, hook.Weight))
	}
	slices.Sort(hooks)
	return s.hash("seal", s.Owner.Kind.Group, s.Owner.Kind.Kind, s.Owner.Resource.Namespace, s.Owner.Resource.Name,
		stored.Namespace, stored.Version, recipe, values.RoundedDigest(stored.Config), stored.Manifest, hooks)
}

func (s *Store) hash(parts ...any) string {
	return hashWith(s.Key, parts...)
}

func hashWith(key []byte, parts ...any) string {
	// Text and numbers can always be encoded.
	hash, _ := jsonvalue.Hash(key, parts)
	return hash[:hashLength]
}

// listings returns the value of an annotation that lists objects, for the record with some content.
func (s *Store) listings(purpose, content string, keys []object.Key) string {
	hashes := make([]string, len(keys))
	for i, key := range keys {
		hashes[i] = s.listing(purpose, content, key)
	}
	return strings.Join(hashes, " ")
}

func (s *Store) listing(purpose, content string, key object.Key) string {
	return s.hash(purpose, content, key.String())[:hashLength/2]
}

// Created reports whether an object is known not to have existed before an unfinished revision was begun.
func (s *Store) Created(record *Record, key object.Key) bool {
	return record.Revision.Sealed && strings.Contains(record.secret.Annotations[createsAnnotation], s.listing("creates", record.Content, key))
}

// annotationsSeal keeps whoever can edit a record from lifting `drift.locked`. The seal itself cannot cover the inputs, since the Helm CLI drops them.
func (s *Store) annotationsSeal(stored *helmrelease.Release, inputs *release.Inputs) string {
	if !inputs.IsComplete() || !strings.Contains(stored.Manifest, "skeg.dev") {
		return ""
	}
	return s.hash("annotations", stored.Manifest, strings.Join(inputs.AnnotationsFromValues, " "))
}

// inputsText returns the value of a record's inputs annotation.
func (s *Store) inputsText(stored *helmrelease.Release, inputs *release.Inputs) string {
	sealed := *inputs
	sealed.AnnotationsSeal = s.annotationsSeal(stored, inputs)
	return sealed.String()
}

// inputsIn reverses [Store.inputsText]. Inputs that have been edited count as incomplete, so that a render finds them anew.
func (s *Store) inputsIn(stored *helmrelease.Release, text string) *release.Inputs {
	inputs := release.ParseInputs(text)
	if inputs != nil && !s.AcceptsAnySeal && inputs.AnnotationsSeal != s.annotationsSeal(stored, inputs) {
		inputs.Data = nil
	}
	return inputs
}
