package drift

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Strategies is the strategy programs, which all releases share.
type Strategies struct {
	Host *host.Host
	// found holds the names of those that have a program.
	found sync.Map
}

// Exists reports whether a strategy has been found so far. A chart can name any.
func (s *Strategies) Exists(name string) bool {
	_, found := s.found.Load(name)
	return found
}

// description is a [strategy.Description] that has been checked.
type description struct {
	memoAnnotation string
	wantsSchema    bool
	leaves         []pointer.Pattern
}

// Validate checks that a strategy exists, accepts its options, and describes itself properly.
func (s *Strategies) Validate(ctx context.Context, name string, options strategy.Options) error {
	_, err := s.describe(ctx, config.Policy{Strategy: name, Options: options})
	return err
}

// Leaves returns the paths that a policy's strategy leaves to others. If the strategy does not
// answer, that is taken to be everything: it must not hold up an upgrade.
func (s *Strategies) Leaves(ctx context.Context, policy config.Policy) (leaves []pointer.Pattern, known bool) {
	described, err := s.describe(ctx, policy)
	if err != nil {
		return []pointer.Pattern{{{Any: true}}}, false
	}
	return described.leaves, true
}

func (s *Strategies) describe(ctx context.Context, policy config.Policy) (description, error) {
	defer pool.Waiting(ctx)()
	described, err := s.Host.Describe(ctx, policy.Strategy, policy.Options)
	if !errors.Is(err, host.ErrNotFound) {
		s.found.Store(policy.Strategy, true)
	}
	if err != nil {
		return description{}, err
	}
	result := description{memoAnnotation: described.RecordAnnotation, wantsSchema: described.WantsSchema}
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

func (s *Strategies) check(ctx context.Context, name string, requests []strategy.Request) ([]host.Result, error) {
	defer pool.Waiting(ctx)()
	return s.Host.Check(ctx, name, requests)
}

// strategyKey keeps one strategy from forging the memos of another. With a schema's digest in
// it, a memo holds only for as long as that schema does.
func strategyKey(operatorKey []byte, name, schemaDigest string) []byte {
	mac := hmac.New(sha256.New, operatorKey)
	mac.Write([]byte("strategy/" + name))
	if schemaDigest != "" {
		mac.Write([]byte("/" + schemaDigest))
	}
	return mac.Sum(nil)
}
