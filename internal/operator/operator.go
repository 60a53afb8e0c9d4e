// Package operator starts the operator's parts in a manager, leads, and shuts them down.
package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/controller"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/hashkey"
	"github.com/skeg-operator/skeg/internal/operatorinfo"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/retained"
)

// shutdownGrace is how long the actions of a stopping operator may go on, so that a quick one is not left halfway.
const shutdownGrace = 2 * time.Second

// operator is the controllers of one watches file.
type operator struct {
	engine      *engine.Engine
	watches     []config.Watch
	book        recipe.Book
	controllers []*controller.Controller
	retained    *retained.Index

	leading atomic.Bool
	// prepared is closed once the policy is in force.
	prepared chan struct{}
	// wrongKeys gets an error if the keys in use turn out not to be the stored ones.
	wrongKeys chan error
}

// Add checks the strategies that a watches file names, and adds its controllers to a manager.
func Add(mgr manager.Manager, watches config.Input, options engine.Options) error {
	file, book, err := recipe.Load(watches)
	if err != nil {
		return err
	}
	for _, warning := range file.Warnings {
		mgr.GetLogger().Info("The watches file has a problem", "warning", warning.String())
	}
	for _, watch := range file.Watches {
		if watch.Values != nil && (options.Translator != nil || options.Kinds[watch.GVK].Translator != nil) {
			return fmt.Errorf("%s: %s has both `values` and a translator in Go; use one of them", watch.Position, watch.GVK.Kind)
		}
	}
	o := &operator{watches: file.Watches, book: book, prepared: make(chan struct{}), wrongKeys: make(chan error, 1)}
	o.engine, err = engine.New(mgr.GetConfig(), book, options, mgr.GetLogger(), o)
	if err != nil {
		return err
	}
	if err := o.addTo(mgr, file); err != nil {
		o.engine.Close()
		return err
	}
	return nil
}

func (o *operator) addTo(mgr manager.Manager, file *config.File) error {
	if err := file.CheckStrategies(o.engine.StrategyChecker(context.Background())); err != nil {
		return err
	}
	o.retained = retained.NewIndex(o.engine.Cache, o.engine.Cluster.Operator)
	for i := range file.Watches {
		own := &policy.Config{Watch: &file.Watches[i], Latest: o.book[file.Watches[i].GVK]}
		c := controller.New(o.engine, own, o.retained)
		if err := c.AddTo(mgr, o.prepared); err != nil {
			return err
		}
		o.controllers = append(o.controllers, c)
		for _, shipped := range own.Latest.Shipped() {
			o.retained.WatchKindsOf(shipped)
		}
	}
	return errors.Join(mgr.Add(manager.RunnableFunc(o.lead)), mgr.Add(manager.RunnableFunc(o.writeEvents)), mgr.Add(standby{o}))
}

// lead prepares what every reconcile needs, and cleans up at the end. Only the leader gets here, so a standby holds no cache.
// It returns an error, which stops the manager, if etcd turns out to have been restored, or the keys to be others.
func (o *operator) lead(ctx context.Context) error {
	e := o.engine
	o.leading.Store(true)
	defer e.Close()
	defer o.saveHistory(ctx)
	e.Fence.Start(ctx)
	o.prepare(ctx)

	select {
	case err := <-e.Cluster.Operator.Restored():
		return fmt.Errorf("%w; exiting, so that the next start goes by the cluster as it is now", err)
	case err := <-o.wrongKeys:
		return fmt.Errorf("%w; exiting, so that the next start uses it", err)
	case <-ctx.Done():
	}
	defer time.AfterFunc(shutdownGrace, e.StopBackground).Stop()
	e.Actions.Wait()
	e.Checks.Wait()
	return nil
}

// prepare returns once the controllers may begin, or ctx has ended.
func (o *operator) prepare(ctx context.Context) {
	e := o.engine
	go o.retained.Follow(ctx, func(change retained.Change) {
		for _, c := range o.controllers {
			c.RetainedChanged(change)
		}
	})
	// The keys are loaded when they are first needed, which is once a watched kind could be listed.
	// By then a role that was bound late is there.
	e.Keys = sync.OnceValue(func() hashkey.Keys { return o.loadKeys(ctx) })
	e.Cluster.Discovery.Follow(ctx, func() {
		for _, c := range o.controllers {
			c.APIsChanged()
		}
	})
	if ctx.Err() != nil {
		return
	}
	if e.Options.PolicyConfigMap != "" {
		policy.Follow(ctx, e, o.watches, func(p policy.Policy) {
			for _, c := range o.controllers {
				c.SetPolicy(p)
			}
		})
	}
	close(o.prepared)
}

func (o *operator) loadKeys(ctx context.Context) hashkey.Keys {
	store := o.engine.KeyStore()
	keys := store.Load(ctx)
	go o.engine.Sinks.History.Run(ctx)
	go func() {
		if err := store.KeepLater(ctx, keys); err != nil {
			o.wrongKeys <- err
			return
		}
		// With temporary keys no recipe is kept, so a description would be of no use.
		o.describeItself(ctx)
	}()
	return keys
}

var describeBackoff = backoff.Policy{First: time.Second, Max: 30 * time.Minute}

// describeItself returns once the operator's description is stored for each kind, or ctx has ended.
func (o *operator) describeItself(ctx context.Context) {
	e := o.engine
	info := operatorinfo.Of(e, o.watches, o.book)
	for i := range o.watches {
		for failures := 1; ; failures++ {
			err := info.Publish(ctx, e.Cluster.Operator, operatorinfo.Address(e, &o.watches[i]))
			if err == nil || ctx.Err() != nil {
				break
			}
			e.Log.Error(err, "Cannot store the operator's description; until then, commands need a watches file")
			backoff.Sleep(ctx, describeBackoff.AfterError(failures, err))
		}
	}
}

// historyGrace is how long a stopping operator goes on writing its history.
const historyGrace = 5 * time.Second

func (o *operator) saveHistory(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), historyGrace)
	defer cancel()
	if err := o.engine.Sinks.History.Flush(ctx); err != nil {
		o.engine.Log.Error(err, "The last entries of the history are only in this log")
	}
}

func (o *operator) writeEvents(ctx context.Context) error {
	o.engine.Sinks.Events.Run(ctx)
	return nil
}

// Manages implements [engine.Releases].
func (o *operator) Manages(release types.NamespacedName) bool {
	return release.Name != "" && slices.ContainsFunc(o.controllers, func(c *controller.Controller) bool { return c.MayOwn(release) })
}

// Edited implements [engine.Releases].
func (o *operator) Edited(release types.NamespacedName) {
	for _, c := range o.controllers {
		c.ReleaseEdited(release)
	}
}

// standby ends the strategies of an operator that stops without ever having led.
type standby struct{ operator *operator }

// Start implements [manager.Runnable].
func (s standby) Start(ctx context.Context) error {
	<-ctx.Done()
	if !s.operator.leading.Load() {
		s.operator.engine.Close()
	}
	return nil
}

// NeedLeaderElection implements [manager.LeaderElectionRunnable].
func (standby) NeedLeaderElection() bool { return false }
