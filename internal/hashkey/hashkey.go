// Package hashkey loads the operator's secret keys, with which all that it stores is hashed. With a
// plain hash, anyone who can read an annotation could guess a Secret's value offline, or forge a record.
package hashkey

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
)

// Each key is in a Secret of its own, so that one can be lost or rotated without the other.
const (
	hashSecret  = "skeg-hash-key"
	fleetSecret = "skeg-fleet-key"
	keyField    = "key"
	keyLength   = 32
)

var errNoKey = errors.New("it has no `" + keyField + "`; delete it, and a new one is made")

// Keys are the operator's keys.
type Keys struct {
	// Hash is for what can be checked anew if it is lost: the seals of records, memos and the fingerprints of lookups.
	Hash []byte
	// Fleet is for what cannot: rollout slots, failed attempts, the health gate and the seals of kept recipes.
	// It starts as a copy of Hash, which is what v0.2.0 used for those too.
	Fleet []byte
	// Unknown is set for a command that stands in for an operator whose keys it does not have.
	Unknown bool

	// stored is closed once the keys are in their Secrets.
	stored chan struct{}
}

// Unknown returns keys for such a command. No memo is trusted under them, so each object is checked.
func Unknown() Keys {
	keys := newKeys()
	keys.Unknown = true
	close(keys.stored)
	return keys
}

func newKeys() Keys {
	key := make([]byte, keyLength)
	_, _ = rand.Read(key)
	return Keys{Hash: key, Fleet: key, stored: make(chan struct{})}
}

// Stored returns a channel that is closed once the keys will outlast a restart.
func (k Keys) Stored() <-chan struct{} {
	return k.stored
}

// AreTemporary reports whether the keys would be lost at a restart.
func (k Keys) AreTemporary() bool {
	return !pool.IsClosed(k.stored)
}

// Store is the Secrets that hold the keys, in the operator's namespace.
type Store struct {
	Client    *kube.Client
	Namespace string
	Log       logr.Logger
}

// Load reads or creates the keys. If it may not, or ctx ends first, it returns temporary ones: see [Store.KeepLater].
// Those cost only one more check of each record and object after a restart, so they do not stop the operator.
func (s Store) Load(ctx context.Context) Keys {
	keys := newKeys()
	for {
		found, err := s.readOrCreate(ctx, keys)
		switch {
		case err == nil:
			close(found.stored)
			return found
		case isLasting(err):
			s.Log.Error(err, "Cannot keep the hash key; using one that lasts until the next restart, or until it can be kept", "namespace", s.Namespace)
			return keys
		}
		s.Log.Info("Cannot load the hash key yet", "cause", err.Error())
		if !backoff.Sleep(ctx, time.Second) {
			return keys
		}
	}
}

func isLasting(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || errors.Is(err, errNoKey)
}

var keepBackoff = backoff.Policy{First: 2 * time.Second, Max: 10 * time.Minute}

// ErrOtherKeys means that the operator has been working with temporary keys, and has now found the real ones.
var ErrOtherKeys = errors.New("the hash key can be read now, and is not the temporary one that has been in use")

// KeepLater stores temporary keys as soon as it may. It returns then, or when ctx ends. The only error is [ErrOtherKeys].
func (s Store) KeepLater(ctx context.Context, keys Keys) error {
	for failures := 1; keys.AreTemporary() && backoff.Sleep(ctx, keepBackoff.After(failures)); failures++ {
		found, err := s.readOrCreate(ctx, keys)
		switch {
		case err != nil:
		case !bytes.Equal(found.Hash, keys.Hash) || !bytes.Equal(found.Fleet, keys.Fleet):
			return ErrOtherKeys
		default:
			s.Log.Info("The hash key is kept now")
			close(keys.stored)
		}
	}
	return nil
}

// readOrCreate returns the stored keys. If there are none, it stores the given ones.
func (s Store) readOrCreate(ctx context.Context, keys Keys) (_ Keys, err error) {
	keys.Hash, err = s.readOrCreateKey(ctx, hashSecret, keys.Hash)
	if err != nil {
		return keys, err
	}
	keys.Fleet, err = s.readOrCreateKey(ctx, fleetSecret, keys.Hash)
	if apierrors.IsForbidden(err) {
		// A role or a quota may allow just the one Secret.
		keys.Fleet = keys.Hash
		return keys, nil
	}
	return keys, err
}

func (s Store) readOrCreateKey(ctx context.Context, name string, fresh []byte) ([]byte, error) {
	key, err := s.readKey(ctx, name)
	if key != nil || err != nil {
		return key, err
	}
	secret := &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: object.Secrets.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       map[string][]byte{keyField: fresh},
	}
	_, err = s.Client.Create(ctx, s.ref(name), secret, kube.Store)
	return fresh, err
}

// Read returns the keys of an operator. It creates none.
func (s Store) Read(ctx context.Context) (Keys, error) {
	keys := newKeys()
	close(keys.stored)
	var err error
	keys.Hash, err = s.readKey(ctx, hashSecret)
	if keys.Hash == nil {
		return keys, errors.Join(fmt.Errorf("the operator's Secret %s cannot be read in the namespace %s", hashSecret, s.Namespace), err)
	}
	keys.Fleet, err = s.readKey(ctx, fleetSecret)
	if keys.Fleet == nil && (err == nil || apierrors.IsForbidden(err)) {
		// The operator that is running may be v0.2.0.
		keys.Fleet = keys.Hash
		return keys, nil
	}
	return keys, err
}

func (s Store) ref(name string) object.Ref {
	return object.Ref{Resource: object.Secrets, Namespace: s.Namespace, Name: name}
}

// readKey returns nil if there is no such Secret.
func (s Store) readKey(ctx context.Context, name string) ([]byte, error) {
	text, err := s.Client.Read(ctx, s.ref(name))
	if text == nil {
		return nil, err
	}
	var secret corev1.Secret
	if jsonvalue.DecodeInto(text, &secret) != nil || len(secret.Data[keyField]) == 0 {
		return nil, fmt.Errorf("the Secret %s: %w", name, errNoKey)
	}
	return secret.Data[keyField], nil
}
