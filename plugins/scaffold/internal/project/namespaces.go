package project

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// This file keeps a watch's `confine` and `allowNamespaces` in line with what its chart renders.

// confineLine has a comment by which a later command knows that it may take the key back.
const (
	confineLine = "confine: true # " + confineNote
	confineNote = "skeg-sdk: the chart needs nothing outside a release's namespace"
)

// namespaceKeys returns the lines of a new watch that say which namespaces its releases may use.
func namespaceKeys(a api, reach rbac.Reach) string {
	switch {
	case !a.API.Namespaced:
		return ""
	case !reach.LeavesNamespace:
		return confineLine + "\n"
	case len(reach.Named) > 0:
		return allowLine(reach.Named)
	}
	return ""
}

func allowLine(namespaces []string) string {
	quoted := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		quoted[i] = strconv.Quote(namespace)
	}
	return "allowNamespaces: [" + strings.Join(quoted, ", ") + "]\n"
}

// widenWatch lets an existing watch use the namespaces that its chart has come to need. It never narrows one, since releases may be running.
func (p *Project) widenWatch(a api, watch config.Watch, reach rbac.Reach) error {
	if !a.API.Namespaced || !reach.LeavesNamespace {
		return nil
	}
	if watch.Confine {
		if err := p.editWatch(watch, func(text string, entry *yaml.Node) string { return p.unconfine(a, text, entry) }); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(slices.Clone(reach.Named), func(namespace string) bool { return config.MatchesAny(watch.AllowNamespaces, namespace) })
	if len(missing) == 0 || watch.ServiceAccountName != "" {
		return nil
	}
	p.warn("%s: allowNamespaces in %s now has %s, so any resource's values may name that", a.Kind, watchesFile, strings.Join(missing, ", "))
	return p.editWatch(watch, func(text string, entry *yaml.Node) string {
		return yamledit.SetField(text, entry, "allowNamespaces", allowLine(slices.Concat(watch.AllowNamespaces, missing)))
	})
}

// unconfine leaves a `confine` that the vendor has written.
func (p *Project) unconfine(a api, text string, entry *yaml.Node) string {
	if _, value := yamledit.Field(entry, "confine"); value == nil || !strings.Contains(value.LineComment, confineNote) {
		p.warn("%s: the chart goes outside a release's namespace, which confine in %s refuses", a.Kind, watchesFile)
		return text
	}
	p.warn("%s: the chart now goes outside a release's namespace, so %s no longer confines it", a.Kind, watchesFile)
	return yamledit.SetField(text, entry, "confine", "confine: false\n")
}

// editWatch changes the entry of one watch in the watches file.
func (p *Project) editWatch(watch config.Watch, edit func(text string, entry *yaml.Node) string) error {
	return p.Tree.Edit(watchesFile, func(text string) (string, error) {
		roots, err := yamledit.Documents(text)
		if err != nil {
			return "", err
		}
		for _, root := range roots {
			for _, entry := range root.Content {
				if _, kind := yamledit.Field(entry, "kind"); kind != nil && kind.Value == watch.GVK.Kind && yamledit.IsBlock(entry, yaml.MappingNode) {
					return edit(text, entry), nil
				}
			}
		}
		p.warn("the watch of %s is not written as plain YAML, so make that change to %s yourself", watch.GVK.Kind, watchesFile)
		return text, nil
	})
}
