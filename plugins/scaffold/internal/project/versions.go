package project

import (
	"errors"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/route"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/ownapi"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// This file keeps a watch's `olderCharts` and `upgrade.from`.

// chartKeys name things within a chart, so a chart that is kept takes them along as they are.
var chartKeys = []string{"values", "fixedValues", "overrideValues", "patches"}

// keepPrevious copies a watch's present chart to a directory of its own, and lists that under olderCharts.
func (p *Project) keepPrevious(a api, watch config.Watch, present *recipe.Recipe, next Chart) error {
	if route.Compare(next.Metadata.Version, present.Version) <= 0 {
		return fmt.Errorf("--keep-previous needs a chart with a higher version than the %s in %s, and from another directory", present.Version, a.ChartDir)
	}
	dir := a.ChartDir + "-" + present.Version
	for _, file := range present.Chart().Raw {
		p.Tree.Create(dir+"/"+file.Name, file.Data)
	}
	return p.editOwnKey(watch.GVK, "olderCharts", func(content string, entry *yaml.Node) string {
		older := "- chart: " + text(dir) + "\n"
		if watch.Upgrade.From != "" {
			older += "  upgrade: {from: " + strconv.Quote(watch.Upgrade.From) + "}\n"
		}
		for _, key := range chartKeys {
			older += indent(2, yamledit.FieldText(content, entry, key))
		}
		if a.Own != nil && watch.Values == nil {
			// The watch is about to get `values` for the new chart, whose names may differ.
			start := ownapi.StartWatch(*a.Own.Spec, present.Chart().Values)
			start.HasVersion = false
			older += indent(2, part("own_api", start))
		}
		return yamledit.AppendToField(content, entry, "olderCharts", older)
	})
}

// setUpgradeFrom leaves the watch as it is for an empty range, since the limit of one version mostly holds for the next.
func (p *Project) setUpgradeFrom(kind schema.GroupVersionKind, from string) error {
	if from == "" {
		return nil
	}
	return p.editOwnKey(kind, "upgrade", func(content string, entry *yaml.Node) string {
		return yamledit.SetInField(content, entry, "upgrade", "from", from)
	})
}

// editOwnKey is [Project.editWatch] for a key whose present value has to be seen.
func (p *Project) editOwnKey(kind schema.GroupVersionKind, key string, edit func(text string, entry *yaml.Node) string) error {
	var refusal error
	err := p.editWatch(config.Watch{GVK: kind}, func(content string, entry *yaml.Node) string {
		if yamledit.IsShared(entry, key) {
			refusal = fmt.Errorf("the watch of %s has a merge key, or shares its %s through an anchor: write that out in %s, and try again", kind.Kind, key, watchesFile)
			return content
		}
		return edit(content, entry)
	})
	return errors.Join(err, refusal)
}
