package controlplane

import (
	"context"
	"fmt"
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1client "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Superusers is the group whose members may do anything.
const Superusers = "system:masters"

const (
	adminName             = "admin"
	controllerManagerName = "system:kube-controller-manager"
)

// User is an identity that the API server accepts.
type User struct {
	// Name is the user's name in RBAC and in the audit log.
	Name string
	// Config has no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a self-contained kubeconfig file.
	Kubeconfig string

	credentials clientcmdapi.AuthInfo
}

// NewUser makes a user who has only the rights of the given groups, until Grant adds more.
func (c *ControlPlane) NewUser(name string, groups ...string) (*User, error) {
	cert, key, err := c.authority.issue(name, groups)
	if err != nil {
		return nil, err
	}
	return c.user(name, "", clientcmdapi.AuthInfo{ClientCertificateData: cert, ClientKeyData: key})
}

// ServiceAccount returns a user who holds a token of the service account, which it creates if need be.
// The kubeconfig's context is set to the account's namespace.
func (c *ControlPlane) ServiceAccount(ctx context.Context, namespace, name string) (*User, error) {
	core, err := corev1client.NewForConfig(c.Admin.Config)
	if err != nil {
		return nil, err
	}
	accounts := core.ServiceAccounts(namespace)
	_, err = accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))}}
	token, err := accounts.CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return c.user(fmt.Sprintf("system:serviceaccount:%s:%s", namespace, name), namespace, clientcmdapi.AuthInfo{Token: token.Status.Token})
}

// InNamespace returns the same user with a kubeconfig whose context is set to the namespace.
func (c *ControlPlane) InNamespace(user *User, namespace string) (*User, error) {
	return c.user(user.Name, namespace, user.credentials)
}

func (c *ControlPlane) user(name, namespace string, credentials clientcmdapi.AuthInfo) (*User, error) {
	const entry = "loopback"
	kubeconfig := clientcmdapi.Config{
		CurrentContext: entry,
		Clusters:       map[string]*clientcmdapi.Cluster{entry: {Server: c.URL, CertificateAuthorityData: c.CABundle()}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: &credentials},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry, Namespace: namespace}},
	}
	file, err := os.CreateTemp(c.Dir, "*.kubeconfig")
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if err := clientcmd.WriteToFile(kubeconfig, file.Name()); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return &User{Name: name, Config: config, Kubeconfig: file.Name(), credentials: credentials}, nil
}

// Grant adds to a user's rights, in one namespace or, if that is empty, in the whole cluster.
func (c *ControlPlane) Grant(ctx context.Context, user *User, namespace string, rules ...rbacv1.PolicyRule) error {
	rbac, err := rbacv1client.NewForConfig(c.Admin.Config)
	if err != nil {
		return err
	}
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "granted-"}, Rules: rules}
	role, err = rbac.ClusterRoles().Create(ctx, role, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	var (
		meta     = metav1.ObjectMeta{Name: role.Name}
		ref      = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name}
		subjects = []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user.Name}}
	)
	if namespace == "" {
		_, err = rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}, metav1.CreateOptions{})
	} else {
		_, err = rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}, metav1.CreateOptions{})
	}
	return err
}
