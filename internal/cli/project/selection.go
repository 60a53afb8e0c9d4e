package project

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/config"
)

// Selection is the flags that pick resources in a cluster.
type Selection struct {
	selector      string
	allNamespaces bool
}

// AddFlags adds the flags to a command.
func (s *Selection) AddFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "take resources in every namespace")
	command.Flags().StringVarP(&s.selector, "selector", "l", "", "take only resources with these labels, such as tier=gold")
}

// IsGiven reports whether any of the flags is set.
func (s *Selection) IsGiven() bool {
	return s.allNamespaces || s.selector != ""
}

// Picker finds the resources that the arguments and flags name.
func (s *Selection) Picker(command *cobra.Command, connection connect.Flags, targets []connect.Target) Picker {
	return func(watches []config.Watch) ([]Sample, error) {
		if connect.ByName(targets) && s.IsGiven() {
			return nil, errors.New("a name cannot be combined with --all-namespaces or --selector")
		}
		selector, err := labels.Parse(s.selector)
		if err != nil {
			return nil, fmt.Errorf("--selector: %w", err)
		}
		access, namespace, err := connection.Config()
		if err != nil {
			return nil, err
		}
		scope := "the namespace " + namespace
		if s.allNamespaces {
			namespace, scope = "", "any namespace"
		}
		f, err := newFinder(access, watches, namespace)
		if err != nil {
			return nil, err
		}
		resources, err := f.find(command.Context(), targets, selector)
		if len(resources) == 0 && err == nil {
			command.PrintErrf("No watched resources found in %s.\n", scope)
		}
		return resources, err
	}
}

// CompleteTargets offers KIND/NAME, or names after a kind.
func (p *Project) CompleteTargets(ctx context.Context, args []string, typed string) ([]string, error) {
	all, _ := config.Read(p.input())
	config, namespace, err := p.Connection.Config()
	if err != nil {
		return nil, err
	}
	config.Timeout = connect.CompletionTimeout
	f, err := newFinder(config, all, namespace)
	if err != nil {
		return nil, err
	}
	var targets []connect.Target
	prefix := func(found Sample) string { return strings.ToLower(found.Watch.GVK.Kind) + "/" }
	if kind, _, chosen := strings.Cut(typed, "/"); chosen {
		targets, prefix = []connect.Target{{Kind: kind}}, func(Sample) string { return kind + "/" }
	} else if len(args) > 0 && !strings.Contains(args[0], "/") {
		targets, prefix = []connect.Target{{Kind: args[0]}}, func(Sample) string { return "" }
	}
	found, err := f.find(ctx, targets, labels.Everything())
	words := make([]string, len(found))
	for i, sample := range found {
		words[i] = prefix(sample) + sample.Resource.GetName()
	}
	return words, err
}
