package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/shelf"
)

var keeperBackoff = backoff.Policy{First: time.Second, Max: 30 * time.Minute}

// keeper has a kind's shelf hold the recipes that are in use, and few others. It is safe for concurrent use.
type keeper struct {
	kind *kind
	// shelf is set before the first pass. It is nil if the operator cannot keep recipes.
	shelf *shelf.Shelf
	woken chan struct{}
	// doubted is set while the shelf has to be read again.
	doubted atomic.Bool

	mu sync.Mutex
	// uses holds the IDs that each release runs, may go back to, or is on its way to. Unknown are those that have not said.
	uses    map[types.NamespacedName][]string
	unknown map[types.NamespacedName]bool
	users   map[string]int
	// chosen are the recipes that releases are on course for.
	chosen map[string]*recipe.Recipe
	// counted is set once every resource has been entered.
	counted bool
}

func newKeeper(k *kind) *keeper {
	return &keeper{
		kind: k, woken: make(chan struct{}, 1), uses: map[types.NamespacedName][]string{}, unknown: map[types.NamespacedName]bool{},
		users: map[string]int{}, chosen: map[string]*recipe.Recipe{},
	}
}

// shelfStore returns the address of a watch's kept recipes.
func (o *operator) shelfStore(watch *config.Watch) shelf.Store {
	kind := watch.GVK.GroupKind()
	return shelf.Store{
		Client: o.cluster.Operator.Patient(), Namespace: o.namespace(), Kind: kind, Key: o.key.secret,
		Keeper: shelf.KeeperOf(kind, o.options.Namespaces, watch.Selector.String()),
	}
}

// start returns once the latest recipe is kept, or cannot be for now, and goes on in the background.
func (p *keeper) start(ctx context.Context) {
	k := p.kind
	if k.operator.key.temporary {
		// Nothing that is sealed with it would be of use after a restart.
		return
	}
	var err error
	for failures := 1; ; failures++ {
		p.shelf, err = shelf.Open(ctx, k.operator.shelfStore(k.own.watch))
		// Without knowing what is kept, a pinned release could not be served.
		if !kube.Transient(err) || !backoff.Sleep(ctx, min(keeperBackoff.After(failures), time.Minute)) {
			break
		}
	}
	if err != nil {
		k.log.Error(err, "Cannot keep recipes, so no release can stay on an older one")
		return
	}
	err = p.tend(ctx)
	go p.run(ctx, err)
}

func (p *keeper) run(ctx context.Context, err error) {
	for failures := 0; ctx.Err() == nil; err = p.tend(ctx) {
		if err != nil {
			failures++
			p.kind.log.Error(err, "Cannot keep the recipes in order")
			wait := keeperBackoff.After(failures)
			if apierrors.IsForbidden(err) {
				wait = keeperBackoff.Max
			}
			backoff.Sleep(ctx, wait)
			continue
		}
		failures = 0
		select {
		case <-ctx.Done():
		case <-p.woken:
		}
	}
}

func (p *keeper) wake() {
	signal(p.woken)
}

// tend makes no request if all is as it should be.
func (p *keeper) tend(ctx context.Context) error {
	// A namespace that has yet to be listed again may have releases that are back, with the recipes that they use.
	seesAll := p.kind.pacer.seesAll()
	if err := p.reload(ctx); err != nil {
		return err
	}
	failures := p.shelf.Keep(ctx, p.kind.own.latest, shelf.Mark{Latest: true, Good: p.kind.pacer.isFinished()})
	p.mu.Lock()
	chosen, complete := slices.Collect(maps.Values(p.chosen)), seesAll && p.counted && len(p.unknown) == 0
	p.mu.Unlock()
	for _, r := range chosen {
		failures = errors.Join(failures, p.shelf.Keep(ctx, r, shelf.Mark{}))
	}
	if !complete {
		return failures
	}
	return errors.Join(failures, p.shelf.Sweep(ctx, func(id string) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.users[id] > 0
	}))
}

// doubt takes the list that follows a broken watch. etcd may have been restored
// meanwhile, which removes recipes that have been kept and brings back others.
func (p *keeper) doubt(resources []*unstructured.Unstructured) {
	for _, resource := range resources {
		p.enter(nameOf(resource))
	}
	p.doubted.Store(true)
	p.wake()
}

// reload reads a shelf that is in doubt. If it has changed, each release has to say again what it uses.
func (p *keeper) reload(ctx context.Context) error {
	if !p.doubted.Swap(false) {
		return nil
	}
	changed, err := p.shelf.Reload(ctx)
	if err != nil {
		p.doubted.Store(true)
	}
	if !changed {
		return err
	}
	p.mu.Lock()
	for name := range p.uses {
		p.unknown[name] = true
	}
	p.mu.Unlock()
	p.kind.enqueueAll(priorityInput)
	return nil
}

// enter holds off any deletion until a resource has said what it uses.
func (p *keeper) enter(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uses[name] == nil {
		p.unknown[name] = true
	}
}

// begin says that every resource has been entered.
func (p *keeper) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counted = true
	p.wake()
}

// use notes the recipe that a release is on course for, and the IDs of those in its records.
func (p *keeper) use(name types.NamespacedName, chosen *recipe.Recipe, recorded []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.chosen[chosen.ID] == nil {
		p.chosen[chosen.ID] = chosen
		p.wake()
	}
	p.replace(name, append(slices.Clip(recorded), chosen.ID))
}

func (p *keeper) leave(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replace(name, nil)
	delete(p.uses, name)
}

// replace sets what a release uses. The caller holds p.mu.
func (p *keeper) replace(name types.NamespacedName, ids []string) {
	for _, id := range ids {
		p.users[id]++
	}
	for _, id := range p.uses[name] {
		p.users[id]--
		if p.users[id] == 0 {
			delete(p.users, id)
			delete(p.chosen, id)
			p.wake()
		}
	}
	if p.unknown[name] && len(p.unknown) == 1 {
		p.wake()
	}
	delete(p.unknown, name)
	p.uses[name] = ids
}
