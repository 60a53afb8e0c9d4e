package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/recipestore"
)

var storeBackoff = backoff.Policy{First: time.Second, Max: 30 * time.Minute}

// Recipes has a kind's recipe store hold the recipes that are in use, and collects the others. It is safe for concurrent use.
type Recipes struct {
	// Store is set by [Recipes.Start], before the first reconcile.
	Store *recipestore.Store

	engine *engine.Engine
	own    *policy.Config
	log    logr.Logger
	woken  chan struct{}
	// isLoaded is set once the store has been read. Only [Recipes.sync] uses it.
	isLoaded bool

	mu    sync.Mutex
	usage usage
	// mark is what is known of the latest recipe.
	mark recipestore.Mark
}

func newRecipes(e *engine.Engine, own *policy.Config, log logr.Logger) *Recipes {
	return &Recipes{engine: e, own: own, log: log, woken: make(chan struct{}, 1), usage: newUsage()}
}

// Start returns once the latest recipe is kept, or cannot be for now, and goes on in the background.
func (r *Recipes) Start(ctx context.Context) {
	r.Store = recipestore.New(r.engine.RecipeSecrets(r.own.Watch))
	keys := r.engine.Keys()
	if keys.AreTemporary() {
		// Nothing that is sealed with them would be of use after a restart.
		go func() {
			select {
			case <-keys.Stored():
				r.run(ctx, r.sync(ctx))
			case <-ctx.Done():
			}
		}()
		return
	}
	err := r.sync(ctx)
	// Without knowing what is kept, a pinned release could not be served.
	for failures := 1; !r.isLoaded && kube.Transient(err) && backoff.Sleep(ctx, min(storeBackoff.After(failures), time.Minute)); failures++ {
		err = r.sync(ctx)
	}
	go r.run(ctx, err)
}

// load reads the store if that has not been done, or if its watch shows that a Secret has been deleted.
func (r *Recipes) load(ctx context.Context) error {
	watched, isWatched := r.engine.Cache.Cached(ctx, r.Store.Selection())
	if r.isLoaded && (!isWatched || !r.Store.HasLost(watched)) {
		return nil
	}
	if err := r.Store.Load(ctx); err != nil {
		return err
	}
	r.isLoaded = true
	return nil
}

// run goes on from the outcome of a first [Recipes.sync].
func (r *Recipes) run(ctx context.Context, err error) {
	r.engine.Cache.Subscribe(func() { pool.Wake(r.woken) }).Set(r.Store.Selection())
	for failures := 0; ctx.Err() == nil; err = r.sync(ctx) {
		if err != nil {
			failures++
			r.log.Error(err, "Cannot keep the recipes in order")
			backoff.Sleep(ctx, storeBackoff.AfterError(failures, err))
			continue
		}
		failures = 0
		select {
		case <-ctx.Done():
		case <-r.woken:
		}
	}
}

// sync stores the recipes that are in use, and deletes others. It makes no request if all is as it should be.
func (r *Recipes) sync(ctx context.Context) error {
	if err := r.load(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	targets := slices.Collect(maps.Values(r.usage.targets))
	isComplete := r.usage.isComplete()
	mark := r.mark
	r.mu.Unlock()
	failures := r.Store.Keep(ctx, r.own.Latest, mark)
	for _, target := range slices.Concat(r.own.Latest.Older, targets) {
		failures = errors.Join(failures, r.Store.Keep(ctx, target, recipestore.Mark{}))
	}
	if !isComplete {
		return failures
	}
	return errors.Join(failures, r.Store.Sweep(ctx, func(id string) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.usage.users[id] > 0 || withID(id, r.own.Latest.Older...) != nil
	}))
}

// Use notes a release's target recipe, and the IDs of those in its records.
func (r *Recipes) Use(name types.NamespacedName, target *recipe.Recipe, recorded []string) {
	r.update(func(u *usage) bool { return u.use(name, target, recorded) })
}

func (r *Recipes) enter(name types.NamespacedName) {
	r.update(func(u *usage) bool { return u.enter(name) })
}

func (r *Recipes) leave(name types.NamespacedName) {
	r.update(func(u *usage) bool { return u.leave(name) })
}

func (r *Recipes) begin() {
	r.update((*usage).begin)
}

// update changes the usage. The change reports whether the store may need work.
func (r *Recipes) update(change func(*usage) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if change(&r.usage) {
		pool.Wake(r.woken)
	}
}

func (r *Recipes) setMark(mark recipestore.Mark) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mark != mark {
		r.mark = mark
		pool.Wake(r.woken)
	}
}
