// Package expression compiles and runs the CEL that users write, in the environment of the API
// server's own rules: with its libraries for quantities, versions, regular expressions, lists and URLs.
package expression

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	// The image has no time zones of its own, and now.getHours('Europe/Paris') needs them.
	_ "time/tzdata"

	"github.com/google/cel-go/cel"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// The types that a variable or a result can be declared with.
var (
	Any      = cel.DynType
	Bool     = cel.BoolType
	Time     = cel.TimestampType
	TextList = cel.ListType(cel.StringType)
	TextMap  = cel.MapType(cel.StringType, cel.StringType)
)

const maxLength = 8 << 10

// librariesOf is the Kubernetes version whose libraries are offered. That environment also bounds
// each evaluation's cost, as the API server does: to about a tenth of a second.
var librariesOf = version.MajorMinor(1, 34)

func baseEnvironment() *cel.Env {
	return environment.MustBaseEnvSet(librariesOf).NewExpressionsEnv()
}

// Scope is the variables that some expressions can use.
type Scope struct {
	environment func() (*cel.Env, error)
}

// Variables gives the type of each variable by its name.
type Variables map[string]*cel.Type

// NewScope costs nothing until an expression is compiled.
func NewScope(variables Variables) *Scope {
	return &Scope{sync.OnceValues(func() (*cel.Env, error) {
		var declarations []cel.EnvOption
		for name, declared := range variables {
			declarations = append(declarations, cel.Variable(name, declared))
		}
		return baseEnvironment().Extend(declarations...)
	})}
}

// Expression is compiled, and safe for concurrent use.
type Expression struct {
	text    string
	program cel.Program
	uses    map[string]bool
}

// Compile refuses an expression that can never have the wanted type.
func (s *Scope) Compile(text string, result *cel.Type) (*Expression, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d", len(text), maxLength)
	}
	env, err := s.environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(text)
	if faults := issues.Errors(); len(faults) > 0 {
		message, _, _ := strings.Cut(faults[0].Message, " (in container")
		return nil, fmt.Errorf("%s, at character %d", message, faults[0].Location.Column()+1)
	}
	if got := tree.OutputType(); !result.IsAssignableType(got) && !got.IsExactType(Any) {
		return nil, fmt.Errorf("it gives %s, and not %s", got, result)
	}
	e := &Expression{text: text, uses: map[string]bool{}}
	for _, reference := range tree.NativeRep().ReferenceMap() {
		e.uses[reference.Name] = true
	}
	e.program, err = env.Program(tree)
	return e, err
}

// String returns the expression as it was written.
func (e *Expression) String() string {
	return e.text
}

// Uses reports whether the expression names a variable.
func (e *Expression) Uses(variable string) bool {
	return e.uses[variable]
}

func evaluate[T any](e *Expression, variables map[string]any) (T, error) {
	var none T
	result, _, err := e.program.Eval(variables)
	if err != nil {
		return none, err
	}
	native, err := result.ConvertToNative(reflect.TypeFor[T]())
	if err != nil {
		return none, err
	}
	typed, _ := native.(T)
	return typed, nil
}

// Bool runs an expression that gives true or false.
func (e *Expression) Bool(variables map[string]any) (bool, error) {
	return evaluate[bool](e, variables)
}

// Time runs an expression that gives a timestamp.
func (e *Expression) Time(variables map[string]any) (time.Time, error) {
	return evaluate[time.Time](e, variables)
}

// JSON runs an expression, and returns its result as a JSON value.
func (e *Expression) JSON(variables map[string]any) (any, error) {
	value, err := evaluate[*structpb.Value](e, variables)
	if err != nil {
		return nil, err
	}
	return jsonvalue.NormalizeValue(value.AsInterface())
}
