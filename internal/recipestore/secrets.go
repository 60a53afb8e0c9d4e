package recipestore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// A recipe is packed, and cut into parts that each fit a Secret. All have the labels. The first
// has the annotations too, and is written last and deleted first: without it there is no recipe.
const (
	secretType = "skeg.dev/recipe"
	partField  = "part"
	partSize   = 900 << 10

	kindLabel     = "skeg.dev/recipe-of"
	operatorLabel = "skeg.dev/kept-by"
	idLabel       = "skeg.dev/recipe"

	versionAnnotation  = "skeg.dev/chart-version"
	fromAnnotation     = "skeg.dev/upgrade-from"
	partsAnnotation    = "skeg.dev/parts"
	sequenceAnnotation = "skeg.dev/sequence"
	goodAnnotation     = "skeg.dev/rolled-out"
	failedAnnotation   = "skeg.dev/failed"
	sealAnnotation     = "skeg.dev/seal"
)

// Secrets is the Secrets that hold the recipes of one kind. It remembers nothing.
type Secrets struct {
	Client    *kube.Client
	Namespace string
	Kind      schema.GroupKind
	// Operator tells apart the operators that share the namespace and the kind: see [OperatorID].
	Operator string
	// Key is the operator's fleet key.
	Key []byte
}

// AnyOperator is for a command that only reads, and cannot know which operator it stands in for.
const AnyOperator = ""

// OperatorID names an operator by the resources of a kind that it manages.
func OperatorID(kind schema.GroupKind, namespaces []string, selector string) string {
	return shortDigest(kind.String(), append([]string{selector}, namespaces...))
}

func shortDigest(parts ...any) string {
	// Text can always be encoded.
	digest, _ := jsonvalue.Digest(parts)
	return digest[:10]
}

// Entry is what is known of a kept recipe without reading it.
type Entry struct {
	ID, Version string
	// from is its `upgrade.from`. No seal covers this copy, so it serves only to say which versions can be reached.
	from string

	// operator is the ID of the operator that has stored it.
	operator string
	// whole is set if it is sealed, and all its parts are there. Secrets are the names of those that are.
	whole   bool
	secrets []string
	// sequence counts up with each recipe that becomes the operator's latest. It is 0 for any other.
	sequence int
	// good and failed are as in [Mark].
	good, failed bool
}

func (e Entry) canBePinned() bool {
	return e.sequence > 0 && (e.good || !e.failed)
}

func (e Entry) is(other Entry) bool {
	return e.ID == other.ID && e.operator == other.operator
}

func (s Secrets) selector() string {
	return kindLabel + "=" + shortDigest(s.Kind.String())
}

func (e Entry) secretName(part int) string {
	return fmt.Sprintf("skeg-recipe-%s-%s-%d", e.operator, e.ID, part)
}

func (s Secrets) ref(name string) object.Ref {
	return object.Ref{Resource: object.Secrets, Namespace: s.Namespace, Name: name}
}

// seal keeps whoever can only create Secrets from giving the operator a chart. The ID covers the content.
func (s Secrets) seal(e Entry) string {
	// Text can always be encoded.
	hash, _ := jsonvalue.Hash(s.Key, []any{"recipe", s.Kind.String(), e.ID, e.Version})
	return hash
}

func (s Secrets) annotations(e Entry) map[string]string {
	return map[string]string{
		versionAnnotation: e.Version, fromAnnotation: e.from, partsAnnotation: strconv.Itoa(len(e.secrets)), sealAnnotation: s.seal(e),
		sequenceAnnotation: strconv.Itoa(e.sequence), goodAnnotation: strconv.FormatBool(e.good), failedAnnotation: strconv.FormatBool(e.failed),
	}
}

func (s Secrets) list(ctx context.Context) ([]Entry, error) {
	secrets, err := s.Client.ListMetadata(ctx, s.ref(""), s.selector())
	if err != nil {
		return nil, fmt.Errorf("listing the kept recipes: %w", err)
	}
	var entries []Entry
	for _, secret := range secrets {
		found := Entry{ID: secret.Labels[idLabel], operator: secret.Labels[operatorLabel]}
		at := slices.IndexFunc(entries, found.is)
		if at < 0 {
			at, entries = len(entries), append(entries, found)
		}
		entries[at].secrets = append(entries[at].secrets, secret.Name)
	}
	for i := range entries {
		e := &entries[i]
		if at := slices.IndexFunc(secrets, func(secret metav1.PartialObjectMetadata) bool { return secret.Name == e.secretName(0) }); at >= 0 {
			noted := secrets[at].Annotations
			e.Version = noted[versionAnnotation]
			e.from = noted[fromAnnotation]
			e.good = noted[goodAnnotation] == "true"
			e.failed = noted[failedAnnotation] == "true"
			e.sequence, _ = strconv.Atoi(noted[sequenceAnnotation])
			e.whole = noted[sealAnnotation] == s.seal(*e) && noted[partsAnnotation] == strconv.Itoa(len(e.secrets))
		}
	}
	return entries, nil
}

// LostError is a kept recipe that turns out to be damaged or deleted.
type LostError struct {
	Entry Entry
	Err   error
}

func (e *LostError) Error() string {
	return fmt.Sprintf("the kept recipe of version %s is lost: %v", e.Entry.Version, e.Err)
}

func isLost(err error) bool {
	_, lost := errors.AsType[*LostError](err)
	return lost
}

func (s Secrets) read(ctx context.Context, e Entry) (*recipe.Recipe, error) {
	var packed []byte
	for part := range len(e.secrets) {
		text, err := s.Client.Read(ctx, s.ref(e.secretName(part)))
		if err != nil {
			return nil, fmt.Errorf("reading the kept recipe of version %s: %w", e.Version, err)
		}
		var secret corev1.Secret
		if text == nil || jsonvalue.DecodeInto(text, &secret) != nil {
			return nil, &LostError{e, fmt.Errorf("the Secret %s is gone", e.secretName(part))}
		}
		packed = append(packed, secret.Data[partField]...)
	}
	r, err := recipe.Unpack(e.ID, packed)
	if err != nil {
		return nil, &LostError{e, err}
	}
	return r, nil
}

// write returns the entry as it then is.
func (s Secrets) write(ctx context.Context, e Entry, r *recipe.Recipe) (Entry, error) {
	packed, err := r.Pack()
	if err != nil {
		return e, err
	}
	parts := slices.Collect(slices.Chunk(packed, partSize))
	e.whole, e.secrets = true, make([]string, len(parts))
	for part, content := range slices.Backward(parts) {
		e.secrets[part] = e.secretName(part)
		secret := &corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: object.Secrets.Kind}, Type: secretType, Data: map[string][]byte{partField: content},
			ObjectMeta: metav1.ObjectMeta{
				Name: e.secrets[part], Labels: map[string]string{kindLabel: shortDigest(s.Kind.String()), operatorLabel: e.operator, idLabel: e.ID},
			},
		}
		if part == 0 {
			secret.Annotations = s.annotations(e)
		}
		_, err := s.Client.Create(ctx, s.ref(secret.Name), secret, kube.Store)
		if apierrors.IsAlreadyExists(err) {
			// It is left from a write that was cut short.
			_, err = s.Client.Update(ctx, s.ref(secret.Name), secret, kube.Store)
		}
		if err != nil {
			return e, fmt.Errorf("keeping the recipe of version %s: %w", e.Version, err)
		}
	}
	return e, nil
}

func (s Secrets) annotate(ctx context.Context, e Entry) error {
	if _, err := s.Client.PatchMetadata(ctx, s.ref(e.secretName(0)), kube.Metadata{Annotations: kube.Set(s.annotations(e))}); err != nil {
		return fmt.Errorf("marking the kept recipe of version %s: %w", e.Version, err)
	}
	return nil
}

func (s Secrets) remove(ctx context.Context, e Entry) error {
	// The first part's name sorts before the others.
	for _, name := range slices.Sorted(slices.Values(e.secrets)) {
		if err := s.Client.Delete(ctx, s.ref(name), metav1.Preconditions{}, ""); err != nil {
			return fmt.Errorf("deleting the kept recipe of version %s: %w", e.Version, err)
		}
	}
	return nil
}
