package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/release/charts"
)

// kubeClient is Helm's Kubernetes client, with the operator's labels and owners on
// what it builds, and the operator's own updates. It embeds the concrete client because
// Helm asserts several optional interfaces on it.
type kubeClient struct {
	*kube.Client
	action  *action
	parser  charts.Parser
	built   []*unstructured.Unstructured
	clients map[schema.GroupVersion]*rest.RESTClient
	// leftovers are the objects of earlier revisions, until an update has dealt with them.
	leftovers []placed
	// reported are the objects that the status lists, where the records may not.
	reported []placed
	// deleteErr is the cause that Helm leaves out when it cannot delete a release.
	deleteErr error
}

func newKubeClient(a *action) *kubeClient {
	client := kube.New(clientGetter{a.restConfig(a.http.Transport)})
	client.Namespace = a.namespace
	return &kubeClient{
		Client: client, action: a,
		parser: charts.Parser{}, clients: map[schema.GroupVersion]*rest.RESTClient{},
	}
}

// IsReachable spares a request: the next one finds out.
func (k *kubeClient) IsReachable() error { return nil }

// GetPodList finds no pods. Helm wants them for their logs, which could hold Secrets.
func (k *kubeClient) GetPodList(string, metav1.ListOptions) (*corev1.PodList, error) {
	return &corev1.PodList{}, nil
}

// Build implements [kube.Interface]. Helm asks to validate exactly the manifests that
// it is about to apply. Its own validation leaves everything to the server, after
// downloading the OpenAPI schema to find that out, so none is done here.
func (k *kubeClient) Build(reader io.Reader, validate bool) (kube.ResourceList, error) {
	manifest, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	objects, err := k.objects(string(manifest), strictness(validate))
	if err != nil {
		return nil, err
	}
	var infos kube.ResourceList
	for _, object := range objects {
		if object.ref.Plural == "" {
			continue
		}
		info, err := k.info(object)
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (k *kubeClient) objects(manifest string, mode strictness) ([]placed, error) {
	documents, err := k.parser.Documents(manifest)
	if err != nil {
		return nil, err
	}
	rendered := charts.ObjectsOf(documents)
	// An error about any object that this action has built may quote a Secret among them.
	k.built = append(k.built, rendered...)
	k.action.maskRendered("built", k.built, nil)
	objects, err := k.action.place(rendered, mode)
	if meta.IsNoMatchError(err) {
		// The kind's arrival is then a new input, which ends the back-off.
		k.action.readsCapabilities = true
	}
	return objects, err
}

func (k *kubeClient) info(object placed) (*resource.Info, error) {
	version := object.ref.GroupVersion()
	if k.clients[version] == nil {
		config := k.action.restConfig(nil)
		config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
		if config.GroupVersion, config.APIPath = &version, "/apis"; version.Group == "" {
			config.APIPath = "/api"
		}
		client, err := rest.RESTClientForConfigAndClient(config, k.action.http)
		if err != nil {
			return nil, err
		}
		k.clients[version] = client
	}
	mapping := &meta.RESTMapping{Resource: version.WithResource(object.ref.Plural), GroupVersionKind: object.ref.GroupVersionKind, Scope: meta.RESTScopeRoot}
	if object.ref.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return &resource.Info{
		Client: k.clients[version], Mapping: mapping, Namespace: object.ref.Namespace, Name: object.ref.Name, Object: object.Unstructured,
	}, nil
}

// Wait is called only for the definitions in `crds/`. The render that follows has to see them.
func (k *kubeClient) Wait(definitions kube.ResourceList, timeout time.Duration) error {
	a := k.action
	var wanted []string
	for _, info := range definitions {
		spec, _ := content(info).Object["spec"].(map[string]any)
		kind, _, _ := unstructured.NestedString(spec, "names", "kind")
		versions, _, _ := unstructured.NestedSlice(spec, "versions")
		for _, entry := range versions {
			if version, _ := entry.(map[string]any); version["served"] == true {
				wanted = append(wanted, fmt.Sprintf("%s/%s/%s", spec["group"], version["name"], kind))
			}
		}
	}
	err := wait.PollUntilContextTimeout(a.ctx, time.Second/10, timeout, true, func(context.Context) (bool, error) {
		apis, err := a.cluster.FreshAPIs()
		if err != nil {
			return false, err
		}
		a.useAPIs(apis)
		return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(apis.Names, name) }), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the definitions in crds/ to be served: %w", err)
	}
	return nil
}

// WatchUntilReady names the hook that timed out, which Helm does not, and keeps no
// deletion waiting. A new spec does wait: it could cut a migration short.
func (k *kubeClient) WatchUntilReady(hooks kube.ResourceList, timeout time.Duration) error {
	done, deleted := make(chan error, 1), k.action.deleted
	if k.action.step == Uninstall {
		deleted = nil
	}
	go func() { done <- k.Client.WatchUntilReady(hooks, timeout) }()
	var err error
	select {
	case err = <-done:
	case <-deleted:
		return errors.New("the resource is being deleted")
	}
	if wait.Interrupted(err) {
		return fmt.Errorf("the hook %s %s timed out after %s (--helm-timeout)", content(hooks[0]).GetKind(), hooks[0].Name, timeout)
	}
	return err
}

// Delete takes nothing to delete for success: the kind of a hook may have gone.
func (k *kubeClient) Delete(objects kube.ResourceList) (*kube.Result, []error) {
	return k.DeleteWithPropagationPolicy(objects, metav1.DeletePropagationBackground)
}

// DeleteWithPropagationPolicy implements [kube.InterfaceDeletionPropagation].
func (k *kubeClient) DeleteWithPropagationPolicy(objects kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	if len(objects) == 0 {
		return &kube.Result{}, nil
	}
	result, failures := k.Client.DeleteWithPropagationPolicy(objects, policy)
	if failures == nil {
		return result, nil
	}
	// A failed install may list an object that it was never allowed to create, or to delete.
	remains := func(info *resource.Info) bool {
		live, err := k.action.cluster.Get(k.action.ctx, placedOf(info).ref)
		return err != nil || live != nil && !live.Terminating
	}
	if !slices.ContainsFunc(objects, remains) {
		return &kube.Result{Deleted: objects}, nil
	}
	k.deleteErr = errors.Join(failures...)
	return result, failures
}

// content returns the object of something that [kubeClient.Build] made.
func content(info *resource.Info) *unstructured.Unstructured {
	if object, ok := info.Object.(*unstructured.Unstructured); ok {
		return object
	}
	return &unstructured.Unstructured{}
}
