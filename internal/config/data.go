package config

import (
	"go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"
)

// Data is a watch's `data` section. The zero value retains all data.
type Data struct {
	// DeleteWhenDropped is `whenDropped: delete`, and DeleteWhenDeleted is `whenDeleted: delete`.
	DeleteWhenDropped, DeleteWhenDeleted bool
}

// dataLayer holds the keys that one `data` section gives. Those that it leaves out are nil.
type dataLayer struct {
	deleteWhenDropped, deleteWhenDeleted *bool
}

func (layer dataLayer) over(weaker Data) Data {
	return Data{
		DeleteWhenDropped: ptr.Deref(layer.deleteWhenDropped, weaker.DeleteWhenDropped),
		DeleteWhenDeleted: ptr.Deref(layer.deleteWhenDeleted, weaker.DeleteWhenDeleted),
	}
}

var dataActions = []string{"retain", "delete"}

func (r *reader) data(node *yaml.Node) dataLayer {
	fields := r.fields(dataShape, node)
	deletes := func(key string) *bool {
		action, isGiven := r.Choice(key, fields[key], dataActions)
		if !isGiven {
			return nil
		}
		return new(dataActions[action] == "delete")
	}
	return dataLayer{deleteWhenDropped: deletes("whenDropped"), deleteWhenDeleted: deletes("whenDeleted")}
}
