package rbac

import (
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// rbacObject has the fields of roles and of bindings.
type rbacObject struct {
	Rules           []rbacv1.PolicyRule     `json:"rules"`
	AggregationRule *rbacv1.AggregationRule `json:"aggregationRule"`
	RoleRef         rbacv1.RoleRef          `json:"roleRef"`
}

// addGrants records what the API server asks of whoever creates the roles and bindings of a render.
// Given the same render for another release, it keeps a permission to a name only if both agree.
func (d *derivation) addGrants(to permissions, objects, other []object) error {
	needed, err := grants(objects)
	if err != nil {
		return err
	}
	neededByOther, err := grants(other)
	if err != nil {
		return err
	}
	for one := range needed {
		if !neededByOther[one] {
			one.name = ""
		}
		to[one] = true
		switch {
		case one.verb == "escalate", one.verb == "bind" && one.name == "":
			d.warn("the chart's roles or bindings need %q on all %s, with which the operator can give itself any permission", one.verb, one.resource)
		case one.verb == "bind":
			d.warn("the chart binds the role %s, so the operator can hand that role to anyone", one.name)
		case one.verb == "*", one.group == "*", one.resource == "*":
			d.warn("a role of the chart has a wildcard, so the operator's role must have the same")
		}
	}
	return nil
}

func grants(objects []object) (permissions, error) {
	needed := permissions{}
	// plain holds the roles whose rules the operator will hold, and so may bind.
	plain := map[rbacv1.RoleRef]bool{}
	var bound []rbacv1.RoleRef
	for _, o := range objects {
		if o.GroupVersionKind().Group != rbacv1.GroupName {
			continue
		}
		var content rbacObject
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &content); err != nil {
			return nil, fmt.Errorf("%s %s is malformed: %w", o.GetKind(), o.GetName(), err)
		}
		for _, r := range content.Rules {
			needed.add(r)
		}
		switch {
		case content.RoleRef.Name != "":
			bound = append(bound, rbacv1.RoleRef{Kind: content.RoleRef.Kind, Name: content.RoleRef.Name})
		case content.AggregationRule != nil:
			// An aggregated role can come to hold anything. A request to create has no name to limit this to.
			needed.add(rule(rbacv1.GroupName, "clusterroles", "escalate"))
		default:
			plain[rbacv1.RoleRef{Kind: o.GetKind(), Name: o.GetName()}] = true
		}
	}
	for _, role := range bound {
		if !plain[role] {
			needed[permission{group: rbacv1.GroupName, resource: strings.ToLower(role.Kind) + "s", name: role.Name, verb: "bind"}] = true
		}
	}
	return needed, nil
}
