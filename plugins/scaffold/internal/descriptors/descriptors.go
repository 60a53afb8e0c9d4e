// Package descriptors tells OLM's consoles how to show a resource's spec and status. It is pure.
package descriptors

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/crdschema"
)

// Descriptor is an item of a CSV's specDescriptors or statusDescriptors.
type Descriptor struct {
	Path        string   `json:"path"`
	DisplayName string   `json:"displayName"`
	Description string   `json:"description,omitempty"`
	Widgets     []string `json:"x-descriptors,omitempty"`
}

const widget = "urn:alm:descriptor:com.tectonic.ui:"

// maxFields keeps the schema of a large chart from filling the bundle. Those nearest to the top are described.
const maxFields = 100

// plainName is one that a path can hold.
var plainName = regexp.MustCompile(`^[\w-]+$`)

// OfSpec describes the fields of a schema.
func OfSpec(spec crdschema.Schema) []Descriptor {
	type level struct {
		prefix string
		schema crdschema.Schema
	}
	var all []Descriptor
	for pending := []level{{"", spec}}; len(pending) > 0; pending = pending[1:] {
		outer := pending[0]
		for _, name := range slices.Sorted(maps.Keys(outer.schema.Properties)) {
			if !plainName.MatchString(name) || len(all) == maxFields {
				continue
			}
			field := outer.schema.Properties[name]
			all = append(all, Descriptor{outer.prefix + name, cmp.Or(field.Title, displayName(name)), field.Description, widgetsFor(field)})
			pending = append(pending, level{outer.prefix + name + ".", field})
		}
	}
	return all
}

func widgetsFor(field crdschema.Schema) []string {
	switch {
	case field.Type == "string" && len(field.Enum) > 0:
		var choices []string
		for _, choice := range field.Enum {
			var text string
			if json.Unmarshal(choice.Raw, &text) == nil {
				choices = append(choices, widget+"select:"+text)
			}
		}
		return choices
	case field.Format == "password":
		return []string{widget + "password"}
	case field.Type == "string":
		return []string{widget + "text"}
	case field.Type == "boolean":
		return []string{widget + "booleanSwitch"}
	case field.Type == "integer", field.Type == "number":
		return []string{widget + "number"}
	}
	return nil
}

// OfStatus describes what every status has, and some outputs.
func OfStatus(outputs []string) []Descriptor {
	text := []string{"urn:alm:descriptor:text"}
	all := []Descriptor{
		{Path: "conditions", DisplayName: "Conditions", Widgets: []string{"urn:alm:descriptor:io.kubernetes.conditions"}},
		{Path: "deployedRelease.chartVersion", DisplayName: "Version", Widgets: text},
	}
	for _, name := range outputs {
		if plainName.MatchString(name) {
			all = append(all, Descriptor{Path: "outputs." + name, DisplayName: displayName(name), Widgets: text})
		}
	}
	return all
}

var wordBreak = regexp.MustCompile(`([a-z0-9])[-_]?([A-Z])|[-_]`)

// displayName turns maxConnections into Max Connections.
func displayName(name string) string {
	return strings.ToUpper(name[:1]) + wordBreak.ReplaceAllString(name[1:], "$1 $2")
}
