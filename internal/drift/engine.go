package drift

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/pointer"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Engine is what the monitors of all releases share.
type Engine struct {
	Cluster *cluster.Cluster
	Host    *host.Host
	// Key is the operator's hash key.
	Key []byte
	// KeyIsTemporary keeps existing records, which may be good under the real key, from being rewritten.
	KeyIsTemporary bool
	// Label, with one of Values, is on every object of a release. Watches see no others.
	Label  string
	Values []string
	// Managed reports whether a release may be this operator's. The objects of
	// others, which several operators that share a kind will see, are not cached.
	Managed func(release types.NamespacedName) bool

	scopes sync.Map
	view   *cluster.View
	once   sync.Once
	// versionings holds the versioning of each resource, once there is cause for one.
	versionings sync.Map
	// overdue counts, by strategy, the calls that have gone unanswered for too long.
	overdue sync.Map
}

func (e *Engine) scope(resource cluster.Resource, namespace string) *cluster.Scope {
	e.once.Do(func() {
		e.view = &cluster.View{Health: true, Keep: func(s *cluster.Snapshot) bool { return e.Managed(s.Release) }}
	})
	ref := cluster.Ref{Resource: resource, Namespace: e.Cluster.WatchNamespace(namespace)}
	shared, ok := e.scopes.Load(ref)
	if !ok {
		labels := fmt.Sprintf("%s in (%s)", e.Label, strings.Join(e.Values, ","))
		shared, _ = e.scopes.LoadOrStore(ref, &cluster.Scope{Ref: ref, Labels: labels, View: e.view})
	}
	scope, _ := shared.(*cluster.Scope)
	return scope
}

func (e *Engine) overdueCalls(name string) *atomic.Int32 {
	shared, _ := e.overdue.LoadOrStore(name, new(atomic.Int32))
	count, _ := shared.(*atomic.Int32)
	return count
}

// HasCalled reports whether a strategy exists, as far as is known. A chart can name any.
func (e *Engine) HasCalled(strategy string) bool {
	_, called := e.overdue.Load(strategy)
	return called
}

// strategyKey keeps one strategy from forging the records of another.
func (e *Engine) strategyKey(name string) []byte {
	mac := hmac.New(sha256.New, e.Key)
	mac.Write([]byte("strategy/" + name))
	return mac.Sum(nil)
}

// description is a [strategy.Description] that has been checked.
type description struct {
	strategy.Description
	leaves []pointer.Pattern
}

// Validate checks that a strategy exists, accepts its options, and describes itself properly.
func (e *Engine) Validate(ctx context.Context, name string, options strategy.Options) error {
	e.overdueCalls(name)
	_, err := e.describe(ctx, watches.Policy{Strategy: name, Options: options})
	return err
}

func (e *Engine) describe(ctx context.Context, policy watches.Policy) (description, error) {
	described, err := e.Host.Describe(ctx, policy.Strategy, policy.Options)
	result := description{Description: described}
	if errors.Is(err, host.ErrNotFound) {
		e.overdue.Delete(policy.Strategy)
	}
	if err != nil {
		return result, err
	}
	for _, path := range described.Leaves {
		pattern, err := pointer.Parse(path)
		if err != nil {
			return result, fmt.Errorf("the strategy %s leaves a bad path: %w", policy.Strategy, err)
		}
		result.leaves = append(result.leaves, pattern)
	}
	if name := described.RecordAnnotation; name != "" && len(validation.IsQualifiedName(name)) > 0 {
		return result, fmt.Errorf("the strategy %s keeps its record in %q, which is not an annotation's name", policy.Strategy, name)
	}
	return result, nil
}
