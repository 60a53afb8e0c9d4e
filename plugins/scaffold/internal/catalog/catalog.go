// Package catalog keeps the channels of a package in a file-based OLM catalog.
package catalog

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Bundle is one version of an operator.
type Bundle struct {
	Package  string
	Version  *semver.Version
	Channels []string
	// DefaultChannel is empty to leave the package's as it is.
	DefaultChannel string
	// SkipRange are the versions that may go straight to this one, from another channel too. It may be empty.
	SkipRange string
}

// document is one entry of a catalog. It stays untyped so that what people have added passes through.
type document = map[string]any

// Add returns the text of a package's file, which may be empty, with a bundle in its channels. Other channels stay as they are.
// It refuses a bundle with which the catalog would offer a step that fails [Shipped.CheckStep].
func Add(text string, b Bundle, shipped Shipped) (string, error) {
	documents, err := parse(text)
	if err != nil {
		return "", err
	}
	find := func(schema, name string) int {
		return slices.IndexFunc(documents, func(d document) bool { return d["schema"] == schema && d["name"] == name })
	}
	if find("olm.package", b.Package) < 0 {
		documents = append(documents, document{"schema": "olm.package", "name": b.Package, "defaultChannel": b.Channels[0]})
	}
	for _, name := range b.Channels {
		if find("olm.channel", name) < 0 {
			documents = append(documents, document{"schema": "olm.channel", "package": b.Package, "name": name})
		}
		enter(documents[find("olm.channel", name)], b)
	}
	if err := checkSteps(documents, b, shipped); err != nil {
		return "", err
	}
	if b.DefaultChannel != "" {
		if find("olm.channel", b.DefaultChannel) < 0 {
			return "", fmt.Errorf("the default channel %s has no version; add it to the bundle's channels", b.DefaultChannel)
		}
		documents[find("olm.package", b.Package)]["defaultChannel"] = b.DefaultChannel
	}
	var result strings.Builder
	for _, d := range documents {
		encoded, err := sigsyaml.Marshal(d)
		if err != nil {
			return "", err
		}
		result.WriteString("---\n" + string(encoded))
	}
	return result.String(), nil
}

func parse(text string) ([]document, error) {
	var documents []document
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var d document
		switch err := decoder.Decode(&d); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case d != nil:
			documents = append(documents, d)
		}
	}
}

// enter has a bundle replace the version before it. If it is in the channel already, only its skipRange changes.
func enter(channel document, b Bundle) {
	entries, _ := channel["entries"].([]any)
	name := b.Package + ".v" + b.Version.String()
	entry := document{"name": name}
	known := slices.IndexFunc(entries, func(e any) bool { return jsonvalue.Map(e)["name"] == name })
	if known >= 0 {
		entry = jsonvalue.Map(entries[known])
	}
	delete(entry, "skipRange")
	if b.SkipRange != "" {
		entry["skipRange"] = b.SkipRange
	}
	if known >= 0 {
		return
	}
	at := slices.IndexFunc(entries, func(e any) bool {
		version, err := semver.NewVersion(strings.TrimPrefix(fmt.Sprint(jsonvalue.Map(e)["name"]), b.Package+"."))
		return err == nil && version.GreaterThan(b.Version)
	})
	if at < 0 {
		at = len(entries)
	} else {
		jsonvalue.Map(entries[at])["replaces"] = name
	}
	if at > 0 {
		entry["replaces"] = jsonvalue.Map(entries[at-1])["name"]
	}
	channel["entries"] = slices.Insert(entries, at, any(entry))
}
