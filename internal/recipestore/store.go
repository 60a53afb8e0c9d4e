// Package recipestore keeps recipes in the operator's namespace, so that a release can stay on one, or go
// back to one, that the operator's image no longer has.
package recipestore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/route"
)

// keptLatest is how many of the latest recipes stay, whether or not a release runs them.
const keptLatest = 3

// Store is the kept recipes of one kind. It is safe for concurrent use. A nil Store can be read, and has none.
type Store struct {
	secrets Secrets
	// writing is held through each change to the Secrets, and reading while a recipe is read from them.
	writing, reading sync.Mutex

	mu sync.Mutex
	// entries is replaced whole, and never changed.
	entries []Entry
	loaded  map[string]*recipe.Recipe
}

// New returns a store that knows of nothing until [Store.Load] has been called.
func New(secrets Secrets) *Store {
	return &Store{secrets: secrets, loaded: map[string]*recipe.Recipe{}}
}

// Load reads what is kept. A recipe whose Secrets have been deleted is stored again, with its marks, if it is still in memory.
func (s *Store) Load(ctx context.Context) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	listed, err := s.secrets.list(ctx)
	if err != nil {
		return err
	}
	for _, known := range s.own() {
		r := s.cached(known.ID)
		if _, isThere := find(listed, func(e Entry) bool { return e.whole && e.is(known) }); isThere || r == nil {
			continue
		}
		written, err := s.secrets.write(ctx, known, r)
		if err != nil {
			return err
		}
		listed = append(slices.DeleteFunc(listed, known.is), written)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = listed
	return nil
}

// Selection returns the subscription to the store's Secrets.
func (s *Store) Selection() kube.Selection {
	return kube.Labelled(s.secrets.ref(""), s.secrets.selector())
}

// HasLost reports whether a Secret of this operator's recipes is not among those that a watch shows.
func (s *Store) HasLost(watched []*kube.Snapshot) bool {
	isGone := func(name string) bool {
		return !slices.ContainsFunc(watched, func(secret *kube.Snapshot) bool { return secret.Name == name })
	}
	return slices.ContainsFunc(s.own(), func(e Entry) bool { return slices.ContainsFunc(e.secrets, isGone) })
}

func (s *Store) all() []Entry {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries
}

// own returns this operator's whole entries, the latest first.
func (s *Store) own() []Entry {
	own := slices.DeleteFunc(slices.Clone(s.all()), func(e Entry) bool {
		return !e.whole || e.operator != s.secrets.Operator && s.secrets.Operator != AnyOperator
	})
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
func (s *Store) replace(e Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = slices.DeleteFunc(slices.Clone(s.entries), e.is)
	if e.whole {
		s.entries = append(s.entries, e)
	}
}

// Find returns the entry with an ID. It may be another operator's: a resource can move from one to
// the next, and an operator whose namespaces or selector have changed counts as a new one.
func (s *Store) Find(id string) (Entry, bool) {
	return find(s.all(), func(e Entry) bool { return e.whole && e.ID == id })
}

// ForPin returns the ID of the recipe that a pin to a chart version stands for, or "". That is the
// newest one of that version that has been rolled out in full, or else the newest that has not failed.
func (s *Store) ForPin(version string) string {
	candidates := slices.DeleteFunc(s.own(), func(e Entry) bool { return e.Version != version || !e.canBePinned() })
	if len(candidates) == 0 {
		return ""
	}
	good, _ := find(candidates, func(e Entry) bool { return e.good })
	return cmp.Or(good.ID, candidates[0].ID)
}

// LastGood returns the ID of the newest recipe that has been rolled out in full, or "".
func (s *Store) LastGood() string {
	e, _ := find(s.own(), func(e Entry) bool { return e.good })
	return e.ID
}

// Charts returns what each version that can be pinned stands for, the latest first.
func (s *Store) Charts() []route.Chart {
	var charts []route.Chart
	for _, e := range s.own() {
		if e.ID == s.ForPin(e.Version) {
			charts = append(charts, route.Chart{Version: e.Version, From: e.from})
		}
	}
	return slices.Compact(charts)
}

func (s *Store) cached(id string) *recipe.Recipe {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loaded[id]
}

// Get returns a recipe, or nil if it is not kept. One that has been damaged or deleted is no longer
// kept from then on, and the error is a [*LostError].
func (s *Store) Get(ctx context.Context, id string) (*recipe.Recipe, error) {
	if _, kept := s.Find(id); !kept {
		return nil, nil
	}
	if r := s.cached(id); r != nil {
		return r, nil
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	e, kept := s.Find(id)
	if r := s.cached(id); r != nil || !kept {
		return r, nil
	}
	r, err := s.secrets.read(ctx, e)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil:
		s.loaded[id] = r
	case isLost(err):
		s.entries = slices.Clone(s.entries)
		for i, other := range s.entries {
			if other.is(e) {
				s.entries[i].whole = false
			}
		}
	}
	return r, err
}

// Mark is what is said of a recipe as it is kept.
type Mark struct {
	// Latest makes it the newest.
	Latest bool
	// Good says that it has been rolled out in full, and Failed that a release has failed with it. Good is the stronger, and both last.
	Good, Failed bool
}

// Keep makes sure that a recipe is among this operator's own. It makes no request if that is so already.
func (s *Store) Keep(ctx context.Context, r *recipe.Recipe, mark Mark) error {
	s.mu.Lock()
	s.loaded[r.ID] = r
	s.mu.Unlock()
	if _, changed := s.marked(r, mark); !changed {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	e, changed := s.marked(r, mark)
	var err error
	switch {
	case !changed:
	case e.whole:
		err = s.secrets.annotate(ctx, e)
	default:
		e, err = s.secrets.write(ctx, e, r)
	}
	if err == nil {
		s.replace(e)
	}
	return err
}

// marked returns a recipe's entry as it is to be, and whether that is a change.
func (s *Store) marked(r *recipe.Recipe, mark Mark) (Entry, bool) {
	own := s.own()
	e, kept := find(own, func(e Entry) bool { return e.ID == r.ID })
	if !kept {
		e = Entry{ID: r.ID, Version: r.Version, from: r.Settings().From, operator: s.secrets.Operator}
	}
	changed := !kept || mark.Good && !e.good || mark.Failed && !e.failed
	e.good = e.good || mark.Good
	e.failed = e.failed || mark.Failed
	if mark.Latest && (e.sequence == 0 || own[0].ID != e.ID) {
		e.sequence, changed = 1, true
		if len(own) > 0 {
			e.sequence = own[0].sequence + 1
		}
	}
	return e, changed
}

// Sweep deletes this operator's recipes that are not in use, bar the latest few and the last good one.
func (s *Store) Sweep(ctx context.Context, inUse func(id string) bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	wanted := map[string]bool{s.LastGood(): true}
	for i, e := range s.own() {
		wanted[e.ID] = wanted[e.ID] || i < keptLatest && e.sequence > 0 || inUse(e.ID)
	}
	for _, e := range s.all() {
		if e.operator != s.secrets.Operator || e.whole && wanted[e.ID] {
			continue
		}
		if err := s.secrets.remove(ctx, e); err != nil {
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

func (s *Store) loadedIDs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.loaded))
}
