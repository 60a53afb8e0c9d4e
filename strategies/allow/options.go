package allow

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/skeg-operator/skeg/internal/expression"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// policy is the options, compiled.
type policy struct {
	then  strategy.Successor
	rules []rule
}

// rule allows any change at its path if when and until are nil.
type rule struct {
	path, reason string
	when, until  *expression.Expression
}

var scope = expression.NewScope(expression.Variables{
	"live": expression.Any, "desired": expression.Any, "managers": expression.TextList,
	"annotations": expression.TextMap, "labels": expression.TextMap, "resource": expression.Any, "now": expression.Time,
})

// compiled holds each policy by its options' JSON. They come from watches.yaml and the admin, so there are few.
var compiled sync.Map

func policyOf(options strategy.Options) (*policy, error) {
	key, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	stored, _ := compiled.Load(string(key))
	if p, known := stored.(*policy); known {
		return p, nil
	}
	p, err := compile(options)
	if err == nil {
		compiled.Store(string(key), p)
	}
	return p, err
}

type writtenRule struct {
	Path   string `json:"path"`
	When   string `json:"when"`
	Until  string `json:"until"`
	Reason string `json:"reason"`
}

func compile(options strategy.Options) (*policy, error) {
	var written struct {
		Then  any                `json:"then"`
		Rules []strategy.Options `json:"rules"`
	}
	if err := options.Decode(&written); err != nil {
		return nil, err
	}
	then, err := successorOf(written.Then)
	if err != nil {
		return nil, fmt.Errorf("then: %w", err)
	}
	p := &policy{then: then, rules: make([]rule, len(written.Rules))}
	for i, fields := range written.Rules {
		p.rules[i], err = compileRule(fields)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return p, nil
}

func successorOf(then any) (strategy.Successor, error) {
	var written struct {
		Strategy string           `json:"strategy"`
		Options  strategy.Options `json:"options"`
	}
	var err error
	switch then := then.(type) {
	case nil:
		written.Strategy = "semantic"
	case string:
		written.Strategy = then
	case map[string]any:
		err = strategy.Options(then).Decode(&written)
	}
	if err == nil && written.Strategy == "" {
		err = errors.New("write a strategy's name, or {strategy: NAME, options: {...}}")
	}
	return strategy.Successor{Name: written.Strategy, Options: written.Options}, err
}

func compileRule(fields strategy.Options) (rule, error) {
	var written writtenRule
	// YAML reads `when: true` as a Boolean.
	if when, isBool := fields["when"].(bool); isBool {
		fields["when"] = fmt.Sprint(when)
	}
	if err := fields.Decode(&written); err != nil {
		return rule{}, err
	}
	if err := strategy.CheckPath(written.Path); err != nil {
		return rule{}, err
	}
	r := rule{path: written.Path, reason: written.Reason}
	var err error
	if written.When != "" {
		r.when, err = scope.Compile(written.When, expression.Bool)
		if err != nil {
			return rule{}, fmt.Errorf("when: %w", err)
		}
	}
	if written.Until != "" {
		r.until, err = scope.Compile(written.Until, expression.Time)
		if err != nil {
			return rule{}, fmt.Errorf("until: %w; a fixed time is written timestamp('2030-01-31T18:00:00Z')", err)
		}
	}
	return r, nil
}
