package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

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

// HashKey is the operator's key.
type HashKey struct {
	Secret []byte
	// Temporary is set if it lasts only until the next restart.
	Temporary bool
	// Unknown is set for a command that stands in for an operator whose key it does not have.
	Unknown bool
}

// UnknownKey returns a key for such a command. No memo is trusted under it, so each object is checked.
func UnknownKey() HashKey {
	return HashKey{Secret: newKey(), Unknown: true}
}

func newKey() []byte {
	key := make([]byte, keyLength)
	_, _ = rand.Read(key)
	return key
}

// LoadKey reads or creates the key, and reports false if ctx ends first. A key that cannot be kept costs
// only one more check of each record and object after a restart, so that does not stop the operator.
func (e *Engine) LoadKey(ctx context.Context) (key HashKey, loaded bool) {
	ref := e.keyRef()
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		secret, err := readKey(ctx, e.Cluster.Operator, ref)
		if secret == nil && err == nil {
			secret = newKey()
			_, err = e.Cluster.Operator.Create(ctx, ref, &corev1.Secret{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Data: map[string][]byte{keyField: secret},
			}, kube.Store)
		}
		switch {
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err), errors.Is(err, errNoKey):
			e.Log.Error(err, "Cannot keep the hash key; using one that lasts until the next restart", "namespace", ref.Namespace)
			key = HashKey{Secret: newKey(), Temporary: true}
		case err != nil:
			e.Log.Info("Cannot load the hash key yet", "cause", err.Error())
			return false, nil
		default:
			key = HashKey{Secret: secret}
		}
		return true, nil
	})
	return key, err == nil
}

// ReadKey returns the key of the operator in [Engine.Namespace]. It creates none.
func (e *Engine) ReadKey(ctx context.Context) (HashKey, error) {
	secret, err := readKey(ctx, e.Cluster.Operator, e.keyRef())
	if secret == nil {
		return HashKey{}, errors.Join(fmt.Errorf("the operator's Secret %s cannot be read in the namespace %s", keySecret, e.Namespace()), err)
	}
	return HashKey{Secret: secret}, nil
}

func (e *Engine) keyRef() object.Ref {
	return object.Ref{Resource: object.Secrets, Namespace: e.Namespace(), Name: keySecret}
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

// Namespace is the operator's own: the one given, else that of the pod's service account, else that of the kubeconfig's context.
func (e *Engine) Namespace() string {
	if e.Options.OperatorNamespace != "" {
		return e.Options.OperatorNamespace
	}
	if text, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err == nil && len(text) > 0 {
		return strings.TrimSpace(string(text))
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// controller-runtime registers this flag, and loads the manager's configuration by it.
	if given := flag.Lookup(config.KubeconfigFlagName); given != nil {
		rules.ExplicitPath = given.Value.String()
	}
	namespace, _, _ := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).Namespace()
	return cmp.Or(namespace, metav1.NamespaceDefault)
}
