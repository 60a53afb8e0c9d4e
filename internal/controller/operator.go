// Package controller has one queue for each watch. A pass over a custom resource (pass.go) reads
// what is wanted and what is stored, asks [release.Plan] for the next step, starts it as a job
// (jobs.go), has the objects checked for drift, and writes the status.
//
// A pass never waits for a job. All that is remembered of a resource is in its instance, which only
// the queue's worker touches: a job gets inputs that nobody changes, and its result is taken in by
// the next pass.
package controller

import (
	"context"
	"errors"
	stdlog "log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/pull"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/retained"
	"github.com/skeg-operator/skeg/internal/values"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Options are the operator's settings, with every default filled in.
type Options struct {
	Namespaces []string
	// OperatorNamespace holds the hash key, the kept recipes and the policy. Empty means the one that it runs in.
	OperatorNamespace string
	// PolicyConfigMap is empty if the admin has no policy.
	PolicyConfigMap         string
	ReconcilePeriod         time.Duration
	MaxConcurrentReconciles int
	StrategyDirs            []string
	// StrategyImages are references by digest.
	StrategyImages         []string
	MaxMode                config.Mode
	SuppressOverrideValues bool
	Render                 render.Limits
	Helm                   helm.Extensions
	// Translator may be nil.
	Translator values.Translator
	Kinds      map[schema.GroupVersionKind]Hybrid
}

const (
	// checksPerJob is how many more checks than jobs may be at work: they are short, and mostly wait for answers.
	checksPerJob = 4
	// jobsPerRoutineCheck keeps the dry runs that follow a restart from taking the server's time from repairs.
	jobsPerRoutineCheck = 2
	// jobGrace is how long the jobs of a stopping operator may go on, so that a quick one is not left halfway.
	jobGrace = 2 * time.Second
)

// operator is what the kinds of one watches file share.
type operator struct {
	options    Options
	log        logr.Logger
	masks      *mask.Registry
	fence      *kube.Fence
	cache      *kube.Cache
	cluster    *apply.Cluster
	strategies *drift.Strategies
	renderer   *render.Renderer
	retained   *retained.Index
	events     *eventWriter
	warnings   *warningLog
	watches    []config.Watch
	kinds      []*kind

	jobs, checks, routineChecks *pool.Pool
	// work is the context of all jobs and checks, which outlast the pass that starts them.
	work     context.Context
	stopWork context.CancelFunc

	leading atomic.Bool
	// key and policy are set once prepared is closed. Policy is nil if there is no ConfigMap to follow.
	key      hashKey
	policy   *policyFollower
	prepared chan struct{}
}

// Add checks the strategies that a watches file names, and adds its controllers to a manager.
func Add(mgr manager.Manager, file *config.File, book recipe.Book, options Options) error {
	o, err := newOperator(mgr.GetConfig(), book, options, mgr.GetLogger(), true)
	if err != nil {
		return err
	}
	o.watches, err = file.Watches, file.CheckStrategies(o.strategyChecker(context.Background()))
	for i := range file.Watches {
		if watch := &file.Watches[i]; err == nil {
			err = o.addKind(mgr, watch, book[watch.GVK])
		}
	}
	if err == nil {
		err = errors.Join(mgr.Add(manager.RunnableFunc(o.lead)), mgr.Add(manager.RunnableFunc(o.writeEvents)), mgr.Add(standby{o}))
	}
	if err != nil {
		o.close()
	}
	return err
}

func (o *operator) strategyChecker(ctx context.Context) config.StrategyChecker {
	return func(name string, options strategy.Options) error {
		err := o.strategies.Validate(ctx, name, options)
		if errors.Is(err, host.ErrUnavailable) {
			// The program is there, and may come up later. The other strategies need not wait for it.
			o.log.Error(err, "A strategy is unavailable", "strategy", name)
			return nil
		}
		return err
	}
}

// newOperator makes no request, but to pull images. Without watching, every read will be one, and every write is refused.
func newOperator(access *rest.Config, book recipe.Book, options Options, log logr.Logger, watching bool) (*operator, error) {
	o := &operator{
		options: options, log: mask.Logger(log), masks: &mask.Registry{}, renderer: render.New(options.Render), prepared: make(chan struct{}),
		jobs: pool.New(options.MaxConcurrentReconciles), checks: pool.New(options.MaxConcurrentReconciles * checksPerJob),
		routineChecks: pool.New(max(options.MaxConcurrentReconciles/jobsPerRoutineCheck, 1)),
	}
	// Helm prints its warnings about values, and the values, with the standard logger.
	stdlog.SetOutput(o.masks.Writer(stdlog.Writer()))
	o.fence, o.warnings = kube.NewFence(o.log), &warningLog{log: o.log, masks: o.masks}
	access = rest.CopyConfig(access)
	access.WarningHandler, access.WarningHandlerWithContext = o.warnings, nil
	client, err := kube.NewClient(access, o.fence)
	if err != nil {
		return nil, err
	}
	if watching {
		o.cache = kube.NewCache(client, options.Namespaces, o.log)
	} else {
		client = client.ReadOnly()
	}
	discovery, err := kube.NewDiscovery(client, o.cache)
	if err != nil {
		return nil, err
	}
	var charts []string
	for _, r := range book {
		charts = append(charts, r.Name)
	}
	slices.Sort(charts)
	o.cluster = &apply.Cluster{Operator: client, Discovery: discovery, Objects: kube.NewObjects(o.cache, slices.Compact(charts), o.manages, o.hurry)}
	o.retained = retained.NewIndex(o.cache, client)
	o.work, o.stopWork = context.WithCancel(context.Background())
	images := pull.Start(o.work, options.StrategyImages, o.pullSecrets, o.log.WithName("strategy"))
	programs, err := host.New(host.Options{Dirs: options.StrategyDirs, Pulled: images.Programs, Log: o.log.WithName("strategy"), Redact: o.masks.Text, Metrics: metrics.Registry})
	if err != nil {
		o.stopWork()
		return nil, err
	}
	o.strategies, o.events = &drift.Strategies{Host: programs}, newEventWriter(client, o.log)
	return o, nil
}

// lead prepares what every pass needs, and cleans up at the end. Only the leader gets here, so a standby holds no cache.
func (o *operator) lead(ctx context.Context) error {
	o.leading.Store(true)
	defer o.close()
	go o.fence.Start(ctx)
	go o.followRetained(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		o.cluster.Discovery.Follow(ctx, func() {
			for _, k := range o.kinds {
				k.enqueueAll(priorityTimer)
			}
		})
	})
	key, loaded := o.loadKey(ctx)
	following.Wait()
	if loaded {
		o.key = key
		o.followPolicy(ctx)
		close(o.prepared)
	}
	<-ctx.Done()
	defer time.AfterFunc(jobGrace, o.stopWork).Stop()
	o.jobs.Wait()
	o.checks.Wait()
	o.routineChecks.Wait()
	return nil
}

func (o *operator) writeEvents(ctx context.Context) error {
	o.events.run(ctx)
	return nil
}

// standby ends the strategies of an operator that stops without ever having led.
type standby struct{ operator *operator }

// Start implements [manager.Runnable].
func (s standby) Start(ctx context.Context) error {
	<-ctx.Done()
	if !s.operator.leading.Load() {
		s.operator.close()
	}
	return nil
}

// NeedLeaderElection implements [manager.LeaderElectionRunnable].
func (standby) NeedLeaderElection() bool { return false }

func (o *operator) close() {
	o.stopWork()
	o.strategies.Host.Close()
	o.renderer.Close()
	o.cache.Close()
}

// manages reports whether a release may belong to a resource that this operator watches.
func (o *operator) manages(name types.NamespacedName) bool {
	return name.Name != "" && slices.ContainsFunc(o.kinds, func(k *kind) bool { return k.mayOwn(name) })
}

// hurry brings forward the first pass for a release. After a restart, thousands of others may be ahead of it.
func (o *operator) hurry(release types.NamespacedName) {
	for _, k := range o.kinds {
		if !k.mayOwn(release) {
			continue
		}
		if name := k.ownerOf(release); k.instance(name) == nil {
			k.enqueue(name, priorityEdited, 0)
		}
	}
}
