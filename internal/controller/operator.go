// Package controller runs one controller for each watch. A pass over a custom
// resource (reconcile.go) reads its inputs, releases, checks for drift, and reports.
package controller

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Options are the operator's settings, with every default filled in.
type Options struct {
	Namespaces []string
	// KeyNamespace holds the hash key. Empty means the operator's own.
	KeyNamespace            string
	ReconcilePeriod         time.Duration
	MaxConcurrentReconciles int
	StrategyDirs            []string
	MaxMode                 watches.Mode
	SuppressOverrideValues  bool
	Release                 release.Options
}

// operator is what the controllers of one watches file share.
type operator struct {
	options Options
	log     logr.Logger
	cluster *cluster.Cluster
	engine  *drift.Engine
	masks   *mask.Registry
	events  *eventWriter
	kinds   []*kind
	// helmSlots bounds the Helm actions that are using the processor.
	helmSlots chan struct{}

	leading   atomic.Bool
	startOnce sync.Once
	startErr  error
}

// Add checks the strategies that a watches file names, and adds its controllers to a manager.
func Add(mgr manager.Manager, file *watches.File, options Options) error {
	o, err := newOperator(mgr.GetConfig(), file, options, cluster.Options{Namespaces: options.Namespaces, Log: mgr.GetLogger()})
	if err != nil {
		return err
	}
	err = file.CheckStrategies(func(name string, options strategy.Options) error {
		err := o.engine.Validate(context.Background(), name, options)
		if errors.Is(err, host.ErrUnavailable) {
			// The program is there, and may come up later. The other strategies need not wait for it.
			o.log.Error(err, "A strategy is unavailable", "strategy", name)
			return nil
		}
		return err
	})
	for i := range file.Watches {
		if err == nil {
			err = o.addKind(mgr, &file.Watches[i])
		}
	}
	if err == nil {
		err = errors.Join(mgr.Add(manager.RunnableFunc(o.whileLeading)), mgr.Add(standby{o}))
	}
	if err != nil {
		o.close()
	}
	return err
}

func newOperator(config *rest.Config, file *watches.File, options Options, access cluster.Options) (*operator, error) {
	o := &operator{
		options: options, log: mask.Logger(access.Log), masks: &mask.Registry{},
		helmSlots: make(chan struct{}, options.MaxConcurrentReconciles),
	}
	// Helm prints its warnings about values, and the values, with the standard logger.
	stdlog.SetOutput(o.masks.Writer(stdlog.Writer()))
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = &warningLog{log: o.log, masks: o.masks}, nil
	access.Log = o.log
	var err error
	if o.cluster, err = cluster.New(config, access); err != nil {
		return nil, err
	}
	strategies, err := host.New(host.Options{Dirs: options.StrategyDirs, Log: o.log.WithName("strategy"), Redact: o.masks.Text, Metrics: metrics.Registry})
	if err != nil {
		return nil, err
	}
	o.engine = &drift.Engine{Cluster: o.cluster, Host: strategies, Label: release.ChartLabel, Managed: o.manages}
	for _, watch := range file.Watches {
		o.engine.Values = append(o.engine.Values, watch.Chart.Name())
	}
	slices.Sort(o.engine.Values)
	o.engine.Values = slices.Compact(o.engine.Values)
	o.events = newEventWriter(o.cluster, o.log)
	return o, nil
}

// whileLeading writes events, and then cleans up. It is stopped together with the
// controllers, so that no pass finds the strategies gone and reports that.
func (o *operator) whileLeading(ctx context.Context) error {
	o.leading.Store(true)
	o.events.run(ctx)
	o.close()
	return nil
}

// standby ends the strategies of an operator that stops without ever having led.
type standby struct{ *operator }

// Start implements [manager.Runnable].
func (s standby) Start(ctx context.Context) error {
	if <-ctx.Done(); !s.leading.Load() {
		s.close()
	}
	return nil
}

// NeedLeaderElection implements [manager.LeaderElectionRunnable].
func (standby) NeedLeaderElection() bool { return false }

func (o *operator) close() {
	o.engine.Host.Close()
	o.cluster.Close()
}

// lead prepares what every pass needs. Only the leader gets here, so a standby holds no cache.
func (o *operator) lead(ctx context.Context) error {
	o.startOnce.Do(func() {
		var following sync.WaitGroup
		following.Go(func() {
			o.cluster.FollowAPIs(ctx, func() {
				for _, k := range o.kinds {
					k.enqueueAll()
				}
			})
		})
		defer following.Wait()
		key, err := o.loadKey(ctx)
		if err != nil {
			o.startErr = fmt.Errorf("loading the hash key: %w", err)
			return
		}
		o.engine.Key, o.options.Release.Key = key, key
	})
	return o.startErr
}

// manages reports whether a release may belong to a resource that this operator watches.
func (o *operator) manages(name types.NamespacedName) bool {
	return name.Name != "" && slices.ContainsFunc(o.kinds, func(k *kind) bool { return k.mayOwn(name) })
}

// warningLog logs each of the API server's warnings once, masked.
type warningLog struct {
	log   logr.Logger
	masks *mask.Registry
	mu    sync.Mutex
	seen  map[string]bool
}

const maxRememberedWarnings = 1000

// HandleWarningHeader implements [rest.WarningHandler].
func (w *warningLog) HandleWarningHeader(_ int, _, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen[text] {
		return
	}
	if w.seen == nil || len(w.seen) == maxRememberedWarnings {
		w.seen = map[string]bool{}
	}
	w.seen[text] = true
	w.log.Info("The API server warns", "warning", w.masks.Text(text))
}
