package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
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

// hashKey is the operator's key. A temporary one lasts until the next restart.
type hashKey struct {
	secret    []byte
	temporary bool
	// unknown is set for a command that stands in for an operator whose key it does not have.
	unknown bool
}

func newKey() []byte {
	key := make([]byte, keyLength)
	_, _ = rand.Read(key)
	return key
}

// loadKey reads or creates the key, and reports false if ctx ends first. A key that cannot be kept costs
// only one more check of each record and object after a restart, so that does not stop the operator.
func (o *operator) loadKey(ctx context.Context) (key hashKey, loaded bool) {
	ref := object.Ref{Resource: object.Secrets, Namespace: o.namespace(), Name: keySecret}
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		secret, err := readKey(ctx, o.cluster.Operator, ref)
		if secret == nil && err == nil {
			secret = newKey()
			_, err = o.cluster.Operator.Create(ctx, ref, &corev1.Secret{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Data: map[string][]byte{keyField: secret},
			}, kube.Store)
		}
		switch {
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err), errors.Is(err, errNoKey):
			o.log.Error(err, "Cannot keep the hash key; using one that lasts until the next restart", "namespace", ref.Namespace)
			key = hashKey{secret: newKey(), temporary: true}
		case err != nil:
			o.log.Info("Cannot load the hash key yet", "cause", err.Error())
			return false, nil
		default:
			key = hashKey{secret: secret}
		}
		return true, nil
	})
	return key, err == nil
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

// namespace is the one given, else that of the pod's service account, else that of the kubeconfig's context.
func (o *operator) namespace() string {
	if o.options.OperatorNamespace != "" {
		return o.options.OperatorNamespace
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
