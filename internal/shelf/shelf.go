// Package shelf keeps recipes in the operator's namespace, so that a release can stay on one, or go
// back to one, that the operator's image no longer has.
package shelf

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// keptLatest is how many of the latest recipes stay, whether or not a release runs them.
const keptLatest = 3

// Shelf is the kept recipes of one kind. It is safe for concurrent use. A nil Shelf keeps nothing.
type Shelf struct {
	store Store
	// writing is held through each piece of work that makes requests.
	writing sync.Mutex

	mu sync.Mutex
	// entries is replaced whole, and never changed.
	entries []Entry
	loaded  map[string]*recipe.Recipe
}

// Open reads what is kept.
func Open(ctx context.Context, store Store) (*Shelf, error) {
	entries, err := store.list(ctx)
	if err != nil {
		return nil, err
	}
	return &Shelf{store: store, entries: entries, loaded: map[string]*recipe.Recipe{}}, nil
}

// Reload reads what is kept again, and reports whether any recipe has come or gone.
func (s *Shelf) Reload(ctx context.Context) (changed bool, err error) {
	defer s.lock(ctx)()
	entries, err := s.store.list(ctx)
	if err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	changed = !slices.Equal(wholeNames(s.entries), wholeNames(entries))
	s.entries = entries
	return changed, nil
}

// wholeNames returns the name of each whole entry's first Secret, in order.
func wholeNames(entries []Entry) []string {
	var names []string
	for _, e := range entries {
		if e.whole {
			names = append(names, e.secretName(0))
		}
	}
	slices.Sort(names)
	return names
}

func (s *Shelf) all() []Entry {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries
}

// own returns this operator's whole entries, the latest first.
func (s *Shelf) own() []Entry {
	own := slices.DeleteFunc(slices.Clone(s.all()), func(e Entry) bool { return !e.whole || e.keeper != s.store.Keeper && s.store.Keeper != AnyKeeper })
	slices.SortFunc(own, func(a, b Entry) int { return cmp.Or(b.sequence-a.sequence, cmp.Compare(a.ID, b.ID)) })
	return own
}

func find(entries []Entry, wanted func(Entry) bool) (Entry, bool) {
	if at := slices.IndexFunc(entries, wanted); at >= 0 {
		return entries[at], true
	}
	return Entry{}, false
}

// replace notes that an entry has been written or, if it is not whole, deleted.
func (s *Shelf) replace(e Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = slices.DeleteFunc(slices.Clone(s.entries), func(old Entry) bool { return old.ID == e.ID && old.keeper == e.keeper })
	if e.whole {
		s.entries = append(s.entries, e)
	}
}

// Find returns the entry with an ID. It may be another operator's: a resource can move from one to
// the next, and an operator whose namespaces or selector have changed counts as a new one.
func (s *Shelf) Find(id string) (Entry, bool) {
	return find(s.all(), func(e Entry) bool { return e.whole && e.ID == id })
}

// Newest returns the ID of the newest recipe of a chart version that has been the operator's latest, or "".
func (s *Shelf) Newest(version string) string {
	e, _ := find(s.own(), func(e Entry) bool { return e.Version == version && e.sequence > 0 })
	return e.ID
}

// LastGood returns the ID of the newest recipe that has been rolled out in full, or "".
func (s *Shelf) LastGood() string {
	e, _ := find(s.own(), func(e Entry) bool { return e.good })
	return e.ID
}

// Versions returns the chart versions that can be pinned, the latest first.
func (s *Shelf) Versions() []string {
	var versions []string
	for _, e := range s.own() {
		if e.sequence > 0 && !slices.Contains(versions, e.Version) {
			versions = append(versions, e.Version)
		}
	}
	return versions
}

func (s *Shelf) lock(ctx context.Context) (unlock func()) {
	defer pool.Waiting(ctx)()
	s.writing.Lock()
	return s.writing.Unlock
}

func (s *Shelf) cached(id string) *recipe.Recipe {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loaded[id]
}

// Get returns a recipe, or nil if it is not kept. One that has been damaged or deleted is no longer
// kept from then on, and the error is a [*LostError].
func (s *Shelf) Get(ctx context.Context, id string) (*recipe.Recipe, error) {
	if _, kept := s.Find(id); !kept {
		return nil, nil
	}
	if r := s.cached(id); r != nil {
		return r, nil
	}
	defer s.lock(ctx)()
	e, kept := s.Find(id)
	if r := s.cached(id); r != nil || !kept {
		return r, nil
	}
	r, err := s.store.read(ctx, e)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil:
		s.loaded[id] = r
	case isLost(err):
		s.entries = slices.Clone(s.entries)
		s.entries[slices.IndexFunc(s.entries, func(other Entry) bool { return other.ID == e.ID && other.keeper == e.keeper })].whole = false
	}
	return r, err
}

// Mark is what is said of a recipe as it is kept.
type Mark struct {
	// Latest makes it the newest, and Good says that it has been rolled out in full.
	Latest, Good bool
}

// Keep makes sure that a recipe is among this operator's own. It makes no request if that is so already.
func (s *Shelf) Keep(ctx context.Context, r *recipe.Recipe, mark Mark) error {
	if s == nil {
		return nil
	}
	if _, changed := s.marked(r, mark); !changed {
		return nil
	}
	defer s.lock(ctx)()
	e, changed := s.marked(r, mark)
	var err error
	switch {
	case !changed:
	case e.whole:
		err = s.store.annotate(ctx, e)
	default:
		e, err = s.store.write(ctx, e, r)
	}
	if err == nil {
		s.replace(e)
	}
	return err
}

// marked returns a recipe's entry as it is to be, and whether that is a change.
func (s *Shelf) marked(r *recipe.Recipe, mark Mark) (Entry, bool) {
	own := s.own()
	e, kept := find(own, func(e Entry) bool { return e.ID == r.ID })
	if !kept {
		e = Entry{ID: r.ID, Version: r.Version, keeper: s.store.Keeper}
	}
	changed := !kept || mark.Good && !e.good
	e.good = e.good || mark.Good
	if mark.Latest && (e.sequence == 0 || own[0].ID != e.ID) {
		e.sequence, changed = 1, true
		if len(own) > 0 {
			e.sequence = own[0].sequence + 1
		}
	}
	return e, changed
}

// Sweep deletes this operator's recipes that are not in use, bar the latest few and the last good one.
func (s *Shelf) Sweep(ctx context.Context, inUse func(id string) bool) error {
	if s == nil {
		return nil
	}
	defer s.lock(ctx)()
	spared := map[string]bool{s.LastGood(): true}
	for i, e := range s.own() {
		spared[e.ID] = spared[e.ID] || i < keptLatest && e.sequence > 0 || inUse(e.ID)
	}
	for _, e := range s.all() {
		if e.keeper != s.store.Keeper || e.whole && spared[e.ID] {
			continue
		}
		if err := s.store.remove(ctx, e); err != nil {
			return err
		}
		e.whole = false
		s.replace(e)
	}
	unused := slices.DeleteFunc(s.loadedIDs(), inUse)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range unused {
		delete(s.loaded, id)
	}
	return nil
}

func (s *Shelf) loadedIDs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.loaded))
}
