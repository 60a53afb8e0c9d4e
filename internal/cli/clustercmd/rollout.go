package clustercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
)

type rolloutOptions struct {
	connection  connect.Flags
	format      show.Format
	watchesFile string
	selector    string
	watch       bool
	timeout     time.Duration
}

func rolloutCommand() *cobra.Command {
	var o rolloutOptions
	status := &cobra.Command{
		Use:   "status [KIND]",
		Short: "Show how far a fleet has come with the operator's latest chart",
		Long: `Show the resources of a kind by chart version and state, and why their rollout is halted. It reads only their
statuses, in every namespace unless -n names one. With a KIND, no watches file is needed. If there is one, a
resource is not done before it has the chart version in that file, so this can be started before the operator is.

The exit status is 1 if the rollout is halted or has ended with failures, 2 after an error, and otherwise 0.`,
		Example: `  # Every kind in watches.yaml
  skeg rollout status

  # Follow one kind until it is done, or halts
  skeg rollout status shops --watch --timeout 2h`,
		Args: cobra.ArbitraryArgs,
	}
	exit.ByDifference(status, o.run)
	o.connection.Add(status)
	o.connection.AddNamespace(status)
	o.format.AddFlag(status)
	flags := status.Flags()
	flags.StringVar(&o.watchesFile, "watches-file", "watches.yaml", "path of the watches file")
	flags.StringVarP(&o.selector, "selector", "l", "", "take only resources with these labels")
	flags.BoolP("all-namespaces", "A", true, "take resources in every namespace, which is the default")
	flags.BoolVarP(&o.watch, "watch", "w", false, "follow the rollout until it is done, or halts")
	flags.DurationVar(&o.timeout, "timeout", 0, "give up following after this long (default no limit)")
	command := &cobra.Command{Use: "rollout", Short: "Look at the rollout of a new chart"}
	command.AddCommand(status)
	return command
}

// population is the resources of one kind.
type population struct {
	kind string
	// version is the chart version that they are to get, if that is known.
	version string
	list    func() []*unstructured.Unstructured
}

func (o *rolloutOptions) run(command *cobra.Command, args []string) (failed bool, err error) {
	if len(args) > 1 {
		return false, errors.New("give one kind at most")
	}
	ctx, cancel := context.WithCancel(command.Context())
	defer cancel()
	if o.timeout > 0 {
		defer time.AfterFunc(o.timeout, cancel).Stop()
	}
	fleets, err := o.fleets(ctx, args, command.Flags().Changed("watches-file"))
	if err != nil {
		return false, err
	}
	var shown string
	for {
		report := newRolloutReport(fleets)
		if text := report.text(); text != shown {
			if shown != "" && o.format.ForPeople() {
				command.Println()
			}
			shown, err = text, o.format.Print(command.OutOrStdout(), report, report.text)
		}
		if err != nil || !o.watch || report.hasEnded() {
			return report.hasFailed(), err
		}
		if !backoff.Sleep(ctx, refreshInterval) {
			return false, errors.New("the rollout has not ended")
		}
	}
}

// refreshInterval is how often the table is worked out from what the watch has brought.
const refreshInterval = time.Second

// fleets returns those of the watches file, or the one of a kind.
func (o *rolloutOptions) fleets(ctx context.Context, args []string, fileIsGiven bool) ([]population, error) {
	access, _, err := o.connection.Config()
	if err != nil {
		return nil, err
	}
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	_, err = os.Stat(o.watchesFile)
	file, book := &config.File{}, recipe.Book{}
	if err == nil || fileIsGiven || len(args) == 0 {
		file, book, err = recipe.Load(config.Input{Path: o.watchesFile})
		if err != nil {
			return nil, fmt.Errorf("%w\nWith a KIND, no watches file is needed", err)
		}
	}
	mappings, err := mappingsOf(access, args, file.Watches)
	if err != nil {
		return nil, err
	}
	var fleets []population
	for _, mapping := range mappings {
		f, chosen := population{kind: mapping.GroupVersionKind.Kind}, selector
		for _, watch := range file.Watches {
			if watch.GVK.GroupKind() == mapping.GroupVersionKind.GroupKind() {
				watched, _ := watch.Selector.Requirements()
				f.version, chosen = book[watch.GVK].Version, selector.Add(watched...)
			}
		}
		f.list, err = o.follow(ctx, access, mapping, chosen)
		if err != nil {
			return nil, err
		}
		fleets = append(fleets, f)
	}
	return fleets, nil
}

// mappingsOf finds a kind as kubectl does or, if none is given, the watched ones.
func mappingsOf(access *rest.Config, args []string, watches []config.Watch) ([]*meta.RESTMapping, error) {
	client, err := discovery.NewDiscoveryClientForConfig(access)
	if err != nil {
		return nil, err
	}
	apis := memory.NewMemCacheClient(client)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(apis), apis, nil)
	var kinds []schema.GroupVersionKind
	for _, watch := range watches {
		kinds = append(kinds, watch.GVK)
	}
	if len(args) > 0 {
		kind, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(args[0])).WithVersion(""))
		if err != nil {
			return nil, fmt.Errorf("the cluster has no kind %q: %w", args[0], err)
		}
		kinds = []schema.GroupVersionKind{kind}
	}
	mappings := make([]*meta.RESTMapping, len(kinds))
	for i, kind := range kinds {
		mappings[i], err = mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return nil, err
		}
	}
	return mappings, nil
}

// follow returns a function that gives the resources as they are at the time.
func (o *rolloutOptions) follow(ctx context.Context, access *rest.Config, mapping *meta.RESTMapping, selector labels.Selector) (func() []*unstructured.Unstructured, error) {
	namespace := o.connection.Namespace()
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	// The time-out for one request would end the watch too.
	noTimeout := rest.CopyConfig(access)
	noTimeout.Timeout = 0
	client, err := dynamic.NewForConfig(noTimeout)
	if err != nil {
		return nil, err
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, mapping.Resource, namespace, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector = selector.String()
	}).Informer()
	failures := make(chan error, 1)
	// Only an informer that has started refuses a handler.
	_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		select {
		case failures <- err:
		default:
		}
	})
	go informer.RunWithContext(logr.NewContext(ctx, logr.Discard()))
	select {
	case <-informer.HasSyncedChecker().Done():
	case err := <-failures:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return func() []*unstructured.Unstructured {
		var resources []*unstructured.Unstructured
		for _, item := range informer.GetStore().List() {
			if resource, ok := item.(*unstructured.Unstructured); ok {
				resources = append(resources, resource)
			}
		}
		return resources
	}, nil
}
