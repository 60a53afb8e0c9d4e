package rbac

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	kindLine = regexp.MustCompile(`(?m)^kind: *["']?([A-Z]\w*)`)
	testHook = regexp.MustCompile(`helm\.sh/hook["']?: *["']?test`)
)

// scanTemplates finds what a render does not show: lookups, and objects that are switched off.
func (d *derivation) scanTemplates() {
	unrendered := map[string]bool{}
	charts := []*chart.Chart{d.Chart}
	for _, older := range d.Older {
		charts = append(charts, older.Chart())
	}
	for pending := charts; len(pending) > 0; pending = pending[1:] {
		c := pending[0]
		pending = append(pending, c.Dependencies()...)
		for _, file := range c.Templates {
			d.scanLookups(c.ChartFullPath()+"/"+file.Name, string(file.Data))
			for _, match := range kindLine.FindAllSubmatch(file.Data, -1) {
				if kind := string(match[1]); !d.covered[kind] && !strings.HasSuffix(kind, "List") && !testHook.Match(file.Data) {
					unrendered[kind] = true
				}
			}
		}
	}
	if len(unrendered) > 0 {
		d.warn("the role does not cover kinds that the chart only renders with other values: %s; to cover them, switch them on in a --values file",
			strings.Join(slices.Sorted(maps.Keys(unrendered)), ", "))
	}
}

func (d *derivation) scanLookups(name, text string) {
	trees := map[string]*parse.Tree{}
	parser := parse.New(name)
	parser.Mode = parse.SkipFuncCheck
	// The render has passed, so a template that does not parse belongs to a disabled subchart.
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return
	}
	for _, tree := range trees {
		eachCommand(tree.Root, func(args []parse.Node) {
			if function, ok := args[0].(*parse.IdentifierNode); !ok || function.Ident != "lookup" || len(args) < 3 {
				return
			}
			apiVersion, fixedVersion := args[1].(*parse.StringNode)
			kind, fixedKind := args[2].(*parse.StringNode)
			if !fixedVersion || !fixedKind {
				d.reach.LeavesNamespace = true
				d.warn("%s looks up a kind that it computes: add get, list and watch on that kind to the role yourself", name)
				return
			}
			gvk := schema.FromAPIVersionAndKind(apiVersion.Text, kind.Text)
			read := rule(gvk.Group, d.resource(gvk), readVerbs...)
			d.lookups.add(read)
			// A namespace that is spelt out is not the release's, and "" is all of them.
			namespace := args[min(3, len(args)-1)]
			if _, isFixed := namespace.(*parse.StringNode); isFixed || d.isClusterScoped(gvk) {
				d.wide.add(read)
				d.reach.LeavesNamespace = true
			} else if !strings.Contains(namespace.String(), ".Release.Namespace") {
				d.warn("the chart looks up %s in a namespace that it computes: unless that is the release's, allow it in the whole cluster yourself", gvk.Kind)
			}
		})
	}
}

// eachCommand calls visit with the function and arguments of every call under node.
func eachCommand(node parse.Node, visit func(args []parse.Node)) {
	var children []parse.Node
	branch := func(b parse.BranchNode) []parse.Node { return []parse.Node{b.Pipe, b.List, b.ElseList} }
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			children = n.Nodes
		}
	case *parse.PipeNode:
		if n != nil {
			for _, command := range n.Cmds {
				visit(command.Args)
				children = append(children, command.Args...)
			}
		}
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
	case *parse.TemplateNode:
		children = []parse.Node{n.Pipe}
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
	case *parse.IfNode:
		children = branch(n.BranchNode)
	case *parse.RangeNode:
		children = branch(n.BranchNode)
	case *parse.WithNode:
		children = branch(n.BranchNode)
	}
	for _, child := range children {
		eachCommand(child, visit)
	}
}
