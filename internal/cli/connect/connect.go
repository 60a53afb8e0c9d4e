// Package connect gives a command kubectl's flags for reaching a cluster, and its way of naming objects.
package connect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/skeg-operator/skeg/internal/kube"
)

// Flags are kubectl's flags for reaching a cluster.
type Flags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// Add adds all flags but -n.
func (c *Flags) Add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "path of the kubeconfig file, in place of $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "kubeconfig context to use")
	flags.StringVar(&c.overrides.AuthInfo.Impersonate, "as", "", "user to impersonate, such as system:serviceaccount:NAMESPACE:NAME")
	flags.StringVar(&c.overrides.Timeout, "request-timeout", "30s", "how long to wait for one request; 0 is no limit")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("context", Completion(c.contexts)))
}

// AddNamespace adds -n.
func (c *Flags) AddNamespace(command *cobra.Command) {
	command.Flags().StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "namespace to work in, in place of the context's")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("namespace", Completion(c.namespaces)))
}

func (c *Flags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
}

// Config returns the access to the cluster, and the namespace to work in.
func (c *Flags) Config() (*rest.Config, string, error) {
	loader := c.loader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; give --kubeconfig, set KUBECONFIG, or pick a context with --context")
	}
	if err != nil {
		return nil, "", err
	}
	// The server's priority and fairness does the limiting.
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

// In returns the flags with another value of -n.
func (c Flags) In(namespace string) Flags {
	c.overrides.Context.Namespace = namespace
	return c
}

// Client returns a client for the cluster, and the namespace to work in.
func (c *Flags) Client() (*kube.Client, string, error) {
	access, namespace, err := c.Config()
	if err != nil {
		return nil, "", err
	}
	client, err := kube.NewClient(access, nil)
	return client, namespace, err
}

// Namespace returns the value of -n, which is empty if that is not given.
func (c *Flags) Namespace() string {
	return c.overrides.Context.Namespace
}

// ImpersonatesAccount reports whether --as names a service account.
func (c *Flags) ImpersonatesAccount() bool {
	return strings.HasPrefix(c.overrides.AuthInfo.Impersonate, "system:serviceaccount:")
}

// CompletionTimeout keeps a cluster that is down from hanging the shell.
const CompletionTimeout = 5 * time.Second

// Completion offers those of a function's words that start with what is typed. An error offers none.
func Completion(words func(ctx context.Context, args []string, typed string) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), CompletionTimeout)
		defer cancel()
		all, _ := words(ctx, args, typed)
		return slices.DeleteFunc(all, func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *Flags) contexts(context.Context, []string, string) ([]string, error) {
	raw, err := c.loader().RawConfig()
	return slices.Sorted(maps.Keys(raw.Contexts)), err
}

func (c *Flags) namespaces(ctx context.Context, _ []string, _ string) ([]string, error) {
	config, _, err := c.Config()
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	names := make([]string, len(list.Items))
	for i, namespace := range list.Items {
		names[i] = namespace.GetName()
	}
	return names, nil
}
