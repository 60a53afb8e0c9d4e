package authorcmd

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/skeg-operator/skeg/internal/config"
)

// connection is kubectl's flags for reaching a cluster.
type connection struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (c *connection) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "path of the kubeconfig file, in place of $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "kubeconfig context to use")
	flags.StringVar(&c.overrides.AuthInfo.Impersonate, "as", "", "user to impersonate, such as system:serviceaccount:NAMESPACE:NAME")
	flags.StringVar(&c.overrides.Timeout, "request-timeout", "30s", "how long to wait for one request; 0 is no limit")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("context", completion(c.contexts)))
}

func (c *connection) addNamespaceFlag(command *cobra.Command) {
	command.Flags().StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "namespace of the custom resources, in place of the context's")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("namespace", completion(c.namespaces)))
}

func (c *connection) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
}

// config also returns the namespace to work in.
func (c *connection) config() (*rest.Config, string, error) {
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

// operatorConfig is [connection.config] for the operator's own namespace, which -n says nothing about.
func (c connection) operatorConfig(namespace string) (*rest.Config, string, error) {
	c.overrides.Context.Namespace = namespace
	return c.config()
}

// completionTimeout keeps a cluster that is down from hanging the shell.
const completionTimeout = 5 * time.Second

// completion offers those of a function's words that start with what is typed. An error offers none.
func completion(words func(ctx context.Context, args []string, typed string) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		all, _ := words(ctx, args, typed)
		return slices.DeleteFunc(all, func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *connection) contexts(context.Context, []string, string) ([]string, error) {
	raw, err := c.loader().RawConfig()
	return slices.Sorted(maps.Keys(raw.Contexts)), err
}

func (c *connection) namespaces(ctx context.Context, _ []string, _ string) ([]string, error) {
	config, _, err := c.config()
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

// completeTargets offers KIND/NAME, or names after a kind.
func (s *survey) completeTargets(ctx context.Context, args []string, typed string) ([]string, error) {
	all, _ := config.Read(s.project.input())
	config, namespace, err := s.project.connection.config()
	if err != nil {
		return nil, err
	}
	config.Timeout = completionTimeout
	f, err := newFinder(config, all, namespace)
	if err != nil {
		return nil, err
	}
	var targets []target
	prefix := func(found sample) string { return strings.ToLower(found.watch.GVK.Kind) + "/" }
	if kind, _, chosen := strings.Cut(typed, "/"); chosen {
		targets, prefix = []target{{kind: kind}}, func(sample) string { return kind + "/" }
	} else if len(args) > 0 && !strings.Contains(args[0], "/") {
		targets, prefix = []target{{kind: args[0]}}, func(sample) string { return "" }
	}
	found, err := f.find(ctx, targets, labels.Everything())
	words := make([]string, len(found))
	for i, sample := range found {
		words[i] = prefix(sample) + sample.resource.GetName()
	}
	return words, err
}
