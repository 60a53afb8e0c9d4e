// Package hashkey loads the operator's secret key, with which all that it stores is hashed.
package hashkey

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// The hash key is random, and kept in a Secret. With a plain hash, anyone who can
// read an annotation could guess a Secret's value offline, or forge a record.
const (
	keySecret = "skeg-hash-key"
	keyField  = "key"
	keyLength = 32
)

var errNoKey = errors.New("the Secret " + keySecret + " has no `" + keyField + "`; delete it, and a new one is made")

// Key is the operator's key.
type Key struct {
	Secret []byte
	// Temporary is set if it lasts only until the next restart.
	Temporary bool
	// Unknown is set for a command that stands in for an operator whose key it does not have.
	Unknown bool
}

// Unknown returns a key for such a command. No memo is trusted under it, so each object is checked.
func Unknown() Key {
	return Key{Secret: newKey(), Unknown: true}
}

func newKey() []byte {
	key := make([]byte, keyLength)
	_, _ = rand.Read(key)
	return key
}

// Store is the Secret that holds the key, in the operator's namespace.
type Store struct {
	Client    *kube.Client
	Namespace string
	Log       logr.Logger
}

// Load reads or creates the key, and reports false if ctx ends first. A key that cannot be kept costs
// only one more check of each record and object after a restart, so that does not stop the operator.
func (s Store) Load(ctx context.Context) (key Key, loaded bool) {
	ref := s.keyRef()
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		secret, err := readKey(ctx, s.Client, ref)
		if secret == nil && err == nil {
			secret = newKey()
			_, err = s.Client.Create(ctx, ref, &corev1.Secret{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Data: map[string][]byte{keyField: secret},
			}, kube.Store)
		}
		switch {
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err), errors.Is(err, errNoKey):
			s.Log.Error(err, "Cannot keep the hash key; using one that lasts until the next restart", "namespace", ref.Namespace)
			key = Key{Secret: newKey(), Temporary: true}
		case err != nil:
			s.Log.Info("Cannot load the hash key yet", "cause", err.Error())
			return false, nil
		default:
			key = Key{Secret: secret}
		}
		return true, nil
	})
	return key, err == nil
}

// Read returns the key of the operator. It creates none.
func (s Store) Read(ctx context.Context) (Key, error) {
	secret, err := readKey(ctx, s.Client, s.keyRef())
	if secret == nil {
		return Key{}, errors.Join(fmt.Errorf("the operator's Secret %s cannot be read in the namespace %s", keySecret, s.Namespace), err)
	}
	return Key{Secret: secret}, nil
}

func (s Store) keyRef() object.Ref {
	return object.Ref{Resource: object.Secrets, Namespace: s.Namespace, Name: keySecret}
}

// readKey returns nil if there is no Secret.
func readKey(ctx context.Context, client *kube.Client, ref object.Ref) ([]byte, error) {
	text, err := client.Read(ctx, ref)
	if text == nil {
		return nil, err
	}
	var secret struct {
		Data map[string][]byte `json:"data"`
	}
	if json.Unmarshal(text, &secret) != nil || len(secret.Data[keyField]) == 0 {
		return nil, errNoKey
	}
	return secret.Data[keyField], nil
}
