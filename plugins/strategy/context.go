package strategy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

// Context is what a strategy that sets [Description.WantsContext] is also told. The operator
// asks again when any of it changes, bar the time: see [Answer.RecheckAt].
type Context struct {
	// Time is the operator's. A strategy that goes by it, and not by its own clock, stays a pure function.
	Time time.Time `json:"time"`

	// Resource is the custom resource whose release the object belongs to.
	Resource Resource `json:"resource"`

	// Labels and Annotations are all of the live object's. Anyone who can edit the object can set them.
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`

	// Changes are where Live differs from Desired, less what the server or admission has only filled in.
	Changes []Change `json:"changes"`
}

// Resource is a custom resource. Its namespace is empty if its kind is cluster-scoped.
type Resource struct {
	APIVersion  string            `json:"apiVersion"`
	Kind        string            `json:"kind"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Change is one field that differs.
type Change struct {
	// Path is written like an `ignore` path.
	Path string `json:"path"`

	// Managers are the field managers, other than the operator, that have set it. A client
	// chooses its own name, so they say who is at work, and prove nothing. A removal has none.
	Managers []string `json:"managers"`
}

// Successor is a strategy to hand an object over to.
type Successor struct {
	// Name is as in watches.yaml.
	Name string

	// Options are its options.
	Options Options
}

// Difference is a field that a path matches, and that has been changed.
type Difference struct {
	// Path names just this field, and so suits [Answer.Tolerated].
	Path string

	// Desired and Live are its values, or nil where it is absent.
	Desired, Live any

	// Managers are those of the changes in it or around it.
	Managers []string
}

// CheckPath returns an error, with advice, unless text is written like an `ignore` path.
func CheckPath(text string) error {
	_, err := pointer.Parse(text)
	return err
}

// Differences returns the changed fields that a path matches. It needs the request's Context,
// and tells a list's items apart by their keys if it has the Schema too.
func (r Request) Differences(path string) ([]Difference, error) {
	pattern, err := pointer.Parse(path)
	if err != nil {
		return nil, err
	}
	if r.Context == nil {
		return nil, errors.New("the request has no context; set WantsContext in the description")
	}
	var changed []Difference
	for _, difference := range differences(Difference{Desired: r.Desired, Live: r.Live}, pattern, r.Schema) {
		overlaps := false
		for _, change := range r.Context.Changes {
			if pointer.Overlap(change.Path, difference.Path) {
				overlaps, difference.Managers = true, append(difference.Managers, change.Managers...)
			}
		}
		if overlaps {
			difference.Managers = slices.Compact(slices.Sorted(slices.Values(difference.Managers)))
			changed = append(changed, difference)
		}
	}
	return changed, nil
}

func differences(at Difference, pattern pointer.Pattern, schema *Schema) []Difference {
	if Equal(at.Desired, at.Live) {
		return nil
	}
	if len(pattern) == 0 {
		return []Difference{at}
	}
	step, rest := pattern[0], pattern[1:]
	var found []Difference
	desiredFields, liveFields := jsonvalue.Map(at.Desired), jsonvalue.Map(at.Live)
	for _, key := range jsonvalue.Keys(desiredFields, liveFields) {
		if step.Any || step.Key == "" && step.Name == key {
			field := Difference{Path: at.Path + "/" + EscapeKey(key), Desired: desiredFields[key], Live: liveFields[key]}
			found = append(found, differences(field, rest, schema.Field(key))...)
		}
	}
	for _, item := range pairItems(at, schema) {
		// What lies in an item that only one side has cannot be changed by itself.
		if item.isPicked(step, schema) && (len(rest) == 0 || item.Desired != nil && item.Live != nil) {
			found = append(found, differences(item.Difference, rest, schema.Item())...)
		}
	}
	return found
}

// listItem is one item of a list, with its index in the live list or, if it is not there, the desired one.
type listItem struct {
	Difference
	index int
}

func (i listItem) isPicked(step pointer.Segment, schema *Schema) bool {
	either := i.Live
	if either == nil {
		either = i.Desired
	}
	return step.Any || step.Name == strconv.Itoa(i.index) || step.Key != "" && fmt.Sprint(schema.KeyOf(either, step.Key)) == step.Value
}

// pairItems pairs the items of a list by its keys, else by their names if those tell them apart, else by their places.
func pairItems(list Difference, schema *Schema) []listItem {
	desired, _ := list.Desired.([]any)
	live, _ := list.Live.([]any)
	_, desiredNamed := parts(desired)
	_, liveNamed := parts(live)
	keyed := schema
	if schema == nil || len(schema.Keys) == 0 {
		keyed = &Schema{Keys: []string{"name"}}
	}
	byKey := keyed == schema || desiredNamed && liveNamed
	named := func(index int, desired, live, either any) listItem {
		step := strconv.Itoa(index)
		if byKey {
			step = "[" + keyed.Keys[0] + "=" + EscapeKey(fmt.Sprint(keyed.KeyOf(either, keyed.Keys[0]))) + "]"
		}
		return listItem{Difference{Path: list.Path + "/" + step, Desired: desired, Live: live}, index}
	}
	var items []listItem
	paired := make([]bool, len(desired))
	for i, at := range keyed.Pair(live, desired) {
		if !byKey {
			at = i
		}
		var counterpart any
		if at >= 0 && at < len(desired) {
			counterpart, paired[at] = desired[at], true
		}
		items = append(items, named(i, counterpart, live[i], live[i]))
	}
	for i, item := range desired {
		if !paired[i] {
			items = append(items, named(i, item, nil, item))
		}
	}
	return items
}
