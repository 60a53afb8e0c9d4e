package rbac

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

var (
	readVerbs   = []string{"get", "list", "watch"}
	manageVerbs = []string{"create", "delete", "get", "list", "patch", "update", "watch"}
	// Helm creates a hook, waits for it and deletes it; it never changes one.
	hookVerbs = []string{"create", "delete", "get", "list", "watch"}
	// A hook's object that may stay is updated where it stands, and labelled if it is retained.
	reuseVerbs = []string{"patch", "update"}
	// A StatefulSet's claims are found, grown, and labelled if they are retained.
	setClaimVerbs = []string{"get", "list", "patch", "watch"}
	// Its pods are deleted if they are stuck with an abandoned revision.
	setPodVerbs = []string{"delete", "list", "watch"}
	// crds/ is never removed, and upgraded only on request.
	installOnceVerbs = []string{"create", "get", "list", "watch"}
)

// Section is a group of rules that are needed for one reason.
type Section struct {
	Reason string
	Rules  []rbacv1.PolicyRule
}

// Own returns what Skeg needs in a release's namespace, whatever its charts are.
func Own() []Section {
	return []Section{
		{"Helm's release records, the key of Skeg's hashes, and the recipes that it keeps.", []rbacv1.PolicyRule{rule("", "secrets", manageVerbs...)}},
		{"Events on the custom resources.", []rbacv1.PolicyRule{rule("", "events", "create")}},
		Optional(),
	}
}

// Optional returns what Skeg can do without there, and the role that operator-sdk scaffolds lacks.
func Optional() Section {
	return Section{"Optional: tell which workloads are autoscaled, and why one is unhealthy.", []rbacv1.PolicyRule{
		rule("autoscaling", "horizontalpodautoscalers", "list", "watch"),
		rule("keda.sh", "scaledobjects", "list"),
		rule("", "pods", "list", "watch"),
		rule("", "events", "list", "watch"),
	}}
}

// OptionalInCluster is [Optional] for kinds that have no namespaces.
func OptionalInCluster() Section {
	return Section{"Optional: notice new APIs without polling.", []rbacv1.PolicyRule{
		rule("apiextensions.k8s.io", "customresourcedefinitions", "list", "watch"),
		rule("apiregistration.k8s.io", "apiservices", "list", "watch"),
	}}
}

// CustomResource returns what Skeg needs on the kind that it watches.
func CustomResource(group, plural string) Section {
	return Section{"The custom resource.", []rbacv1.PolicyRule{
		rule(group, plural, "get", "list", "patch", "watch"),
		rule(group, plural+"/finalizers", "update"),
		rule(group, plural+"/status", "patch"),
	}}
}

// ConfigMapSources returns what a valuesFrom that names a ConfigMap needs.
func ConfigMapSources() Section {
	return Section{"The sources in valuesFrom.", []rbacv1.PolicyRule{rule("", "configmaps", readVerbs...)}}
}

// Account returns what Skeg needs to act as the service accounts of one name, and to tell whether they exist.
func Account(name string) Section {
	r := rule("", "serviceaccounts", "get", "impersonate", "list", "watch")
	r.ResourceNames = []string{name}
	return Section{"The account in serviceAccountName.", []rbacv1.PolicyRule{r}}
}

// AccountSources returns what a service account needs to read the sources in valuesFrom of one kind.
func AccountSources(kind string) Section {
	return Section{"The " + kind + "s in valuesFrom.", []rbacv1.PolicyRule{rule("", strings.ToLower(kind)+"s", "get")}}
}

// Reading returns the part of some sections that only reads, for a person who runs diff and plan.
func Reading(sections ...Section) Section {
	all := permissions{}
	for _, section := range sections {
		for _, r := range section.Rules {
			all.add(r)
		}
	}
	maps.DeleteFunc(all, func(one permission, _ bool) bool { return one.verb != "get" && one.verb != "list" })
	return Section{"The custom resource, and what its chart renders and looks up.", all.rules()}
}

// watchesOf returns the permissions to watch all that some others concern.
func watchesOf(all ...permissions) permissions {
	watches := permissions{}
	for _, some := range all {
		for one := range some {
			watches.add(rule(one.group, one.resource, "list", "watch"))
		}
	}
	return watches
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// permission is the smallest thing that a rule can allow. An empty name stands for every name.
type permission struct {
	group, resource, name, url, verb string
}

func (p permission) nameless() permission {
	p.name = ""
	return p
}

type permissions map[permission]bool

func (p permissions) add(r rbacv1.PolicyRule) {
	names := r.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	for _, verb := range r.Verbs {
		for _, url := range r.NonResourceURLs {
			p[permission{url: url, verb: verb}] = true
		}
		for _, group := range r.APIGroups {
			for _, resource := range r.Resources {
				for _, name := range names {
					p[permission{group: group, resource: resource, name: name, verb: verb}] = true
				}
			}
		}
	}
}

// beyond returns the permissions that are not in granted, nor implied by a nameless one, and then
// adds them to granted.
func (p permissions) beyond(granted permissions) permissions {
	extra := permissions{}
	for one := range p {
		nameless := one.nameless()
		if !granted[one] && !granted[nameless] && (one.name == "" || !p[nameless]) {
			extra[one] = true
		}
	}
	maps.Copy(granted, extra)
	return extra
}

// rules writes permissions as few rules, in a stable order: one for the resources of a group that
// have the same verbs.
func (p permissions) rules() []rbacv1.PolicyRule {
	verbs := map[permission][]string{}
	for one := range p {
		target := one
		target.verb = ""
		verbs[target] = append(verbs[target], one.verb)
	}
	targets := slices.SortedFunc(maps.Keys(verbs), func(a, b permission) int {
		return cmp.Or(cmp.Compare(a.url, b.url), cmp.Compare(a.group, b.group), cmp.Compare(a.resource, b.resource), cmp.Compare(a.name, b.name))
	})
	var rules []rbacv1.PolicyRule
	index := map[permission]int{}
	for _, target := range targets {
		slices.Sort(verbs[target])
		shared := permission{group: target.group, name: target.name, url: target.url, verb: strings.Join(verbs[target], "\x00")}
		if i, found := index[shared]; found {
			rules[i].Resources = append(rules[i].Resources, target.resource)
			continue
		}
		index[shared] = len(rules)
		r := rule(target.group, target.resource, verbs[target]...)
		if target.name != "" {
			r.ResourceNames = []string{target.name}
		}
		if target.url != "" {
			r = rbacv1.PolicyRule{NonResourceURLs: []string{target.url}, Verbs: r.Verbs}
		}
		rules = append(rules, r)
	}
	return rules
}
