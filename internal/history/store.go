package history

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
)

const (
	// batchDelay lets the entries of one burst of repairs share a write, which then takes no time from those repairs.
	batchDelay   = 500 * time.Millisecond
	writesAtOnce = 4
	// expiryDelay makes one pass do for all the entries of a day.
	expiryDelay = 24 * time.Hour
)

var writeBackoff = backoff.Policy{First: time.Second, Max: 10 * time.Minute}

var unsavedLogs = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "skeg_history_unsaved", Help: "Resources whose history has entries that are not stored yet.",
})

// Store writes entries to their logs, in the background. It is safe for concurrent use.
type Store struct {
	configMaps ConfigMaps
	log        logr.Logger
	woken      chan struct{}
	// flushing is held through each [Store.Flush].
	flushing sync.Mutex

	mu      sync.Mutex
	unsaved map[object.Key]*unsaved
	// expiry is when the next stored entry expires, or the zero time.
	expiry time.Time
}

// unsaved holds the new entries of one resource, as a log of their own so that they are bounded too.
type unsaved struct {
	Log
	// failures counts the writes in a row that have failed. The next is due at retryAt.
	failures int
	retryAt  time.Time
}

// NewStore returns a store that writes nothing until [Store.Run] is called.
func NewStore(configMaps ConfigMaps, log logr.Logger) *Store {
	return &Store{configMaps: configMaps, log: log, woken: make(chan struct{}, 1), unsaved: map[object.Key]*unsaved{}}
}

// Add queues an entry, and makes no request.
func (s *Store) Add(resource object.Reference, entry Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved[resource.Key()] == nil {
		s.unsaved[resource.Key()] = &unsaved{Log: Log{Resource: resource}}
		unsavedLogs.Inc()
	}
	s.unsaved[resource.Key()].Add(entry.Time, entry)
	pool.Wake(s.woken)
}

// Run writes new entries and drops old ones until ctx ends. Otherwise it makes no request.
func (s *Store) Run(ctx context.Context) {
	s.expire(ctx)
	for ctx.Err() == nil {
		retry, expiry := s.timers()
		select {
		case <-ctx.Done():
		case <-expiry:
			s.expire(ctx)
		case <-retry:
			pool.Wake(s.woken)
		case <-s.woken:
			if !backoff.Sleep(ctx, batchDelay) {
				return
			}
			now := time.Now()
			if err := s.flush(ctx, func(u *unsaved) bool { return !u.retryAt.After(now) }); err != nil && ctx.Err() == nil {
				s.log.Error(err, "Cannot store the history yet")
			}
		}
	}
}

// Flush writes all queued entries. Those that it cannot write stay queued.
func (s *Store) Flush(ctx context.Context) error {
	return s.flush(ctx, func(*unsaved) bool { return true })
}

func (s *Store) flush(ctx context.Context, isDue func(*unsaved) bool) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	var batch []*unsaved
	s.mu.Lock()
	for key, u := range s.unsaved {
		if isDue(u) {
			batch = append(batch, u)
			delete(s.unsaved, key)
		}
	}
	s.mu.Unlock()

	failures := make([]error, len(batch))
	pool.Each(len(batch), writesAtOnce, func(i int) { failures[i] = s.save(ctx, batch[i]) })
	return cmp.Or(failures...)
}

func (s *Store) save(ctx context.Context, added *unsaved) error {
	expiry, err := s.configMaps.update(ctx, nameOf(added.Resource), func(log *Log) {
		log.Resource = added.Resource
		log.Add(time.Now(), added.Entries...)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.expiry = backoff.Earliest(s.expiry, expiry)
		unsavedLogs.Dec()
		return nil
	}
	if newer := s.unsaved[added.Resource.Key()]; newer != nil {
		added.Add(time.Now(), newer.Entries...)
		unsavedLogs.Dec()
	}
	added.failures++
	added.retryAt = time.Now().Add(writeBackoff.AfterError(added.failures, err))
	s.unsaved[added.Resource.Key()] = added
	return err
}

// timers returns one for the next write that is to be tried again, and one for the next expiry. Either is nil if there is none.
func (s *Store) timers() (retry, expiry <-chan time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var retryAt time.Time
	for _, u := range s.unsaved {
		retryAt = backoff.Earliest(retryAt, u.retryAt)
	}
	if !retryAt.IsZero() {
		retry = time.After(time.Until(retryAt))
	}
	if !s.expiry.IsZero() {
		expiry = time.After(time.Until(s.expiry) + expiryDelay)
	}
	return retry, expiry
}

func (s *Store) expire(ctx context.Context) {
	now := time.Now()
	next, err := s.configMaps.expire(ctx, now)
	if err != nil {
		s.log.V(1).Info("Cannot drop the history's old entries", "cause", err.Error())
		next = now
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expiry = next
}
