package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	kubeauthn "github.com/google/go-containerregistry/pkg/authn/kubernetes"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

var selfReviews = object.Resource{GroupVersionKind: authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), Plural: "selfsubjectreviews"}

// pullSecrets returns the image pull secrets of the operator's pod and service account, as far as it may read
// them, and after them the Docker configuration of whoever runs it.
func (e *Engine) pullSecrets(ctx context.Context) (authn.Keychain, error) {
	var review authenticationv1.SelfSubjectReview
	review.TypeMeta = metav1.TypeMeta{APIVersion: selfReviews.GroupVersion().String(), Kind: selfReviews.Kind}
	// A review is never stored, and a dry run waits for no lease.
	answer, err := e.Cluster.Operator.Create(ctx, object.Ref{Resource: selfReviews}, review, kube.DryRun)
	if err == nil {
		err = jsonvalue.DecodeInto(answer.JSON, &review)
	}
	if err != nil {
		return nil, fmt.Errorf("asking who the operator is: %w", err)
	}
	user := review.Status.UserInfo
	namespace, accountName, notAnAccount := serviceaccount.SplitUsername(user.Username)
	if notAnAccount != nil {
		return authn.DefaultKeychain, nil //nolint:nilerr // a person has no pull secrets
	}
	var pod corev1.Pod
	var account corev1.ServiceAccount
	err = e.readIfAllowed(ctx, object.Ref{Resource: object.ServiceAccounts, Namespace: namespace, Name: accountName}, &account)
	for _, name := range user.Extra[serviceaccount.PodNameKey] {
		err = errors.Join(err, e.readIfAllowed(ctx, object.Ref{Resource: object.Pods, Namespace: namespace, Name: name}, &pod))
	}
	references := slices.Concat(pod.Spec.ImagePullSecrets, account.ImagePullSecrets)
	secrets := make([]corev1.Secret, len(references))
	for i, reference := range references {
		err = errors.Join(err, e.readIfAllowed(ctx, object.Ref{Resource: object.Secrets, Namespace: namespace, Name: reference.Name}, &secrets[i]))
	}
	if err != nil {
		return nil, err
	}
	keychain, err := kubeauthn.NewFromPullSecrets(ctx, secrets)
	if err != nil {
		// The parser's message may quote a password.
		return nil, errors.New("one of the operator's pull secrets is not a Docker configuration")
	}
	return authn.NewMultiKeychain(keychain, authn.DefaultKeychain), nil
}

// readIfAllowed leaves the target empty if the object is missing or forbidden. A public image needs neither.
func (e *Engine) readIfAllowed(ctx context.Context, ref object.Ref, target runtime.Object) error {
	text, err := e.Cluster.Operator.Read(ctx, ref)
	switch {
	case apierrors.IsForbidden(err):
		e.Log.Info("Cannot look for pull secrets", "cause", err.Error())
		return nil
	case text == nil:
		return err
	}
	return jsonvalue.DecodeInto(text, target)
}
