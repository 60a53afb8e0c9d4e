package drift

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Strategies is the strategy programs, which all releases share.
type Strategies struct {
	Host *host.Host
	// found holds the names of those that have a program.
	found   *sync.Map
	yielder *pool.Yielder
}

// NewStrategies returns the strategies that a host runs.
func NewStrategies(programs *host.Host) *Strategies {
	return &Strategies{Host: programs, found: &sync.Map{}}
}

// Yielding returns the same strategies, for work that gives up its permit if one is slow to answer.
func (s *Strategies) Yielding(yielder *pool.Yielder) *Strategies {
	yielding := *s
	yielding.yielder = yielder
	return &yielding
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
	wantsContext   bool
	leaves         []pointer.Pattern
	successors     []strategy.Successor
}

// Validate checks that a strategy exists, accepts its options, and describes itself properly. So do those that it will hand over to.
func (s *Strategies) Validate(ctx context.Context, name string, options strategy.Options) error {
	_, err := s.declaredLeaves(ctx, []strategy.Successor{{Name: name, Options: options}})
	return err
}

// Leaves returns the paths that a policy's strategies always leave to others. If one does not
// answer, that is taken to be everything: it must not hold up an upgrade.
func (s *Strategies) Leaves(ctx context.Context, policy config.Policy) (leaves []pointer.Pattern, known bool) {
	leaves, err := s.declaredLeaves(ctx, []strategy.Successor{{Name: policy.Strategy, Options: policy.Options}})
	if err != nil {
		return Everything, false
	}
	return leaves, true
}

// Everything covers all of an object's fields.
var Everything = []pointer.Pattern{{{Any: true}}}

// declaredLeaves returns those of a chain's last strategy, and of all that it expects to hand over to.
func (s *Strategies) declaredLeaves(ctx context.Context, chain []strategy.Successor) ([]pointer.Pattern, error) {
	described, err := s.describe(ctx, chain[len(chain)-1])
	if err != nil {
		return nil, err
	}
	leaves := described.leaves
	for _, successor := range described.successors {
		longer, err := extend(chain, successor)
		if err != nil {
			return nil, err
		}
		more, err := s.declaredLeaves(ctx, longer)
		if err != nil {
			return nil, fmt.Errorf("it hands over to %s: %w", successor.Name, err)
		}
		leaves = append(leaves, more...)
	}
	return leaves, nil
}

// maxChain bounds the strategies that judge one object, in case they loop with ever new options.
const maxChain = 8

// extend returns a chain of strategies with one more. It refuses a loop.
func extend(chain []strategy.Successor, next strategy.Successor) ([]strategy.Successor, error) {
	next.Name = config.StrategyName(next.Name)
	loops := slices.ContainsFunc(chain, func(earlier strategy.Successor) bool {
		return earlier.Name == next.Name && (len(earlier.Options)+len(next.Options) == 0 || jsonvalue.Equal(map[string]any(earlier.Options), map[string]any(next.Options)))
	})
	chain = append(slices.Clip(chain), next)
	if !loops && len(chain) <= maxChain {
		return chain, nil
	}
	names := make([]string, len(chain))
	for i, link := range chain {
		names[i] = link.Name
	}
	return nil, fmt.Errorf("the strategies hand over in a loop: %s", strings.Join(names, " to "))
}

func (s *Strategies) describe(ctx context.Context, asked strategy.Successor) (description, error) {
	defer s.yielder.IfSlow()()
	described, err := s.Host.Describe(ctx, asked.Name, asked.Options)
	if !errors.Is(err, host.ErrNotFound) && !errors.Is(err, host.ErrNotPulled) {
		s.found.Store(asked.Name, true)
	}
	if err != nil {
		return description{}, err
	}
	result := description{
		memoAnnotation: described.RecordAnnotation,
		wantsSchema:    described.WantsSchema,
		wantsContext:   described.WantsContext,
		successors:     described.HandsOverTo,
	}
	for _, path := range described.Leaves {
		pattern, err := pointer.Parse(path)
		if err != nil {
			return result, fmt.Errorf("the strategy %s leaves a bad path: %w", asked.Name, err)
		}
		result.leaves = append(result.leaves, pattern)
	}
	if name := described.RecordAnnotation; name != "" && len(validation.IsQualifiedName(name)) > 0 {
		return result, fmt.Errorf("the strategy %s keeps its record in %q, which is not an annotation's name", asked.Name, name)
	}
	return result, nil
}

func (s *Strategies) ask(ctx context.Context, name string, requests []strategy.Request) ([]host.Result, error) {
	defer s.yielder.IfSlow()()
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
