package expression

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// ErrAbsent means that an expression has read a field that its variables lack, or has given an empty optional.
var ErrAbsent = errors.New("a field is absent")

// Value runs an expression over some JSON objects, and returns its result as a JSON value. Whole numbers stay exact.
// A key that is missing from a map of the expression's own is an error like any other, and not [ErrAbsent].
func (e *Expression) Value(objects map[string]map[string]any) (any, error) {
	adapter := &notingAdapter{}
	variables := map[string]any{}
	for name, object := range objects {
		variables[name] = adapter.NativeToValue(object)
	}
	result, _, err := e.program.Eval(variables)
	if err != nil && slices.ContainsFunc(adapter.missed, func(key string) bool { return err.Error() == "no such key: "+key }) {
		return nil, ErrAbsent
	}
	if err != nil {
		return nil, err
	}
	return jsonOf(result)
}

// notingAdapter makes CEL values of JSON, and notes the keys that were looked for in vain.
type notingAdapter struct{ missed []string }

// NativeToValue implements [types.Adapter].
func (a *notingAdapter) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case map[string]any:
		return notingMap{types.NewStringInterfaceMap(a, value), a}
	case []any:
		return types.NewDynamicList(a, value)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

type notingMap struct {
	traits.Mapper
	adapter *notingAdapter
}

// Find implements [traits.Mapper].
func (m notingMap) Find(key ref.Val) (ref.Val, bool) {
	value, found := m.Mapper.Find(key)
	if !found {
		m.adapter.missed = append(m.adapter.missed, fmt.Sprint(key.Value()))
	}
	return value, found
}

func jsonOf(result ref.Val) (any, error) {
	switch result := result.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.String, types.Int:
		return result.Value(), nil
	case types.Uint:
		return jsonOf(result.ConvertToType(types.IntType))
	case types.Double:
		return jsonvalue.NormalizeValue(float64(result))
	case types.Timestamp, types.Duration:
		return jsonOf(result.ConvertToType(types.StringType))
	case *types.Optional:
		if !result.HasValue() {
			return nil, ErrAbsent
		}
		return jsonOf(result.GetValue())
	case traits.Lister:
		return listOf(result)
	case traits.Mapper:
		return mapOf(result)
	}
	if text, isText := result.Value().(fmt.Stringer); isText && !types.IsError(result) {
		// It is a quantity, a version or a URL.
		return text.String(), nil
	}
	return nil, fmt.Errorf("it gives %s, which a value cannot be", result.Type().TypeName())
}

func listOf(list traits.Lister) (any, error) {
	items := []any{}
	for at := list.Iterator(); at.HasNext() == types.True; {
		item, err := jsonOf(at.Next())
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func mapOf(entries traits.Mapper) (any, error) {
	fields := map[string]any{}
	for at := entries.Iterator(); at.HasNext() == types.True; {
		key := at.Next()
		value, err := jsonOf(entries.Get(key))
		if err != nil {
			return nil, err
		}
		fields[fmt.Sprint(key.Value())] = value
	}
	return fields, nil
}
