package inventory

import (
	"fmt"
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func named(name string) Object {
	ref := object.Ref{Resource: object.ConfigMaps, Namespace: "shop", Name: name}
	return Object{Ref: ref, Body: ref.Stub()}
}

func withData(o Object, value string) Object {
	o.Body = o.Body.DeepCopy()
	o.Body.Object["data"] = value
	return o
}

func TestPlace(t *testing.T) {
	name := types.NamespacedName{Namespace: "shop", Name: "main"}
	owner := object.Owner{Release: name, Resource: name, Kind: schema.GroupVersionKind{Group: "a.io", Version: "v1", Kind: "Shop"}, UID: "1"}
	role := object.Resource{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "ClusterRole"}, Plural: "clusterroles"}
	unserved := object.Resource{GroupVersionKind: role.GroupVersionKind}
	credentials := []string{"shop/x"}
	const reference, annotations, none = object.ByReference, object.ByAnnotations, object.NoOwner
	for _, c := range []struct {
		name        string
		resource    object.Resource
		metadata    string
		data        release.Data
		asked, want object.OwnerLink
		namespace   string
	}{
		{"an ordinary object", object.ConfigMaps, "", release.Data{}, reference, reference, "shop"},
		{"a kind that is not served", unserved, "", release.Data{}, reference, reference, "shop"},
		{"another namespace", object.ConfigMaps, "namespace: other", release.Data{}, reference, annotations, "other"},
		{"cluster-scoped", role, "namespace: shop", release.Data{}, reference, annotations, ""},
		{"kept", object.ConfigMaps, "annotations: {helm.sh/resource-policy: keep}", release.Data{}, reference, annotations, "shop"},
		{"a claim", object.Claims, "", release.Data{}, reference, annotations, "shop"},
		{"credentials beside a claim", object.Secrets, "", release.Data{Credentials: credentials, Claims: true}, reference, annotations, "shop"},
		{"credentials alone", object.Secrets, "", release.Data{Credentials: credentials}, reference, reference, "shop"},
		{"a plain Secret beside a claim", object.Secrets, "", release.Data{Claims: true}, reference, reference, "shop"},
		{"data from crds/", object.CRDs, "", release.Data{}, none, none, ""},
	} {
		rendered, err := object.Parse(fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: x, %s}}", c.resource.Kind, c.metadata))
		if err != nil {
			t.Fatal(err)
		}
		before := rendered[0].DeepCopy()
		placed := Placement{Owner: owner, Chart: "shop", Data: c.data, Link: c.asked}.Place(rendered[0], c.resource)
		got := none
		if len(placed.Body.GetOwnerReferences()) > 0 {
			got = reference
		} else if owner.IsNamedBy(placed.Body) {
			got = annotations
		}
		if got != c.want || placed.Ref.Namespace != c.namespace || placed.Body.GetNamespace() != c.namespace {
			t.Errorf("%s: link %d in %q, want %d in %q", c.name, got, placed.Ref.Namespace, c.want, c.namespace)
		}
		if !reflect.DeepEqual(before, placed.Rendered()) {
			t.Errorf("%s: the rendered object was changed", c.name)
		}
	}
}

func TestDropped(t *testing.T) {
	a, b := named("a"), named("b")
	secret := a
	secret.Credentials = true
	newer := withData(a, "new")
	for _, c := range []struct {
		name    string
		formers Formers
		wanted  []Object
		want    Formers
	}{
		{"still wanted", Formers{{Object: a}}, []Object{newer}, nil},
		{"last first", Formers{{Object: a}, {Object: b}}, nil, Formers{{Object: b}, {Object: a}}},
		{"the last version, and the first maker", Formers{{Object: a, Origin: fate.Revision}, {Object: newer, Origin: fate.Attempt}}, nil, Formers{{Object: newer, Origin: fate.Revision}}},
		{"an unknown origin does not count", Formers{{Object: a}, {Object: a, Origin: fate.Attempt}}, nil, Formers{{Object: a, Origin: fate.Attempt}}},
		{"once credentials, always credentials", Formers{{Object: secret}, {Object: a}}, nil, Formers{{Object: secret}}},
	} {
		if got := c.formers.Dropped(c.wanted); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestUpdateOfAnObject(t *testing.T) {
	a := named("a")
	deployed := Former{Object: a, Deployed: true, Trusted: true}
	attempt := Former{Object: withData(a, "new")}
	for _, c := range []struct {
		name      string
		formers   Formers
		returning bool
		unchanged bool
		before    int
		untrusted bool
	}{
		{name: "new", formers: Formers{{Object: named("b"), Deployed: true}}},
		{name: "as deployed", formers: Formers{deployed}, unchanged: true, before: 1},
		{name: "never deployed", formers: Formers{{Object: a, Trusted: true}}, before: 1},
		{name: "changed by an attempt", formers: Formers{deployed, attempt}, before: 2, untrusted: true},
		{name: "rolled back", formers: Formers{deployed, attempt}, returning: true, before: 1, untrusted: true},
	} {
		if got := c.formers.IsUnchanged(a); got != c.unchanged {
			t.Errorf("%s: unchanged is %t", c.name, got)
		}
		if got := c.formers.Transition(a, false, c.returning); len(got.Before) != c.before || got.Untrusted != c.untrusted {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestIsOwn(t *testing.T) {
	claim, crd := object.Claims.GroupKind(), object.CRDs.GroupKind()
	hookOf := func(chart string) metav1.Object {
		return &metav1.ObjectMeta{Labels: map[string]string{object.ChartLabel: chart}, Annotations: map[string]string{"helm.sh/hook": "pre-install"}}
	}
	retained := &metav1.ObjectMeta{Labels: map[string]string{object.RetainedLabel: "true"}}
	for _, c := range []struct {
		name                 string
		holding              Holding
		want, wantIfAdopting bool
	}{
		{"marked", Holding{Standing: object.Own}, true, true},
		{"another's", Holding{Standing: object.Elsewhere, Relation: Deployed}, false, false},
		{"copied", Holding{Standing: object.Copied}, true, true},
		{"copied, and listed by the other release", Holding{Standing: object.Copied, ListedElsewhere: true}, false, false},
		{"another's CRD", Holding{Standing: object.Elsewhere, Relation: Wanted, Kind: crd}, false, false},
		{"another's retained CRD", Holding{Standing: object.Elsewhere, Relation: Wanted, Kind: crd, Marks: retained}, true, true},
		{"another's retained CRD, not wanted", Holding{Standing: object.Elsewhere, Kind: crd, Marks: retained}, false, false},
		{"another's retained claim", Holding{Standing: object.Elsewhere, Relation: Wanted, Kind: claim, Marks: retained}, false, false},
		{"unmarked and unrelated", Holding{}, false, false},
		{"unmarked and new", Holding{Relation: Wanted}, false, true},
		{"unmarked and deployed", Holding{Relation: Deployed}, true, true},
		{"unmarked and deployed data", Holding{Relation: Deployed, Kind: claim}, false, true},
		{"a StatefulSet's claim", Holding{Relation: SetClaim, Kind: claim}, true, true},
		{"a first hook of this chart", Holding{Relation: FirstHook, Marks: hookOf("shop")}, true, true},
		{"a first hook of another chart", Holding{Relation: FirstHook, Marks: hookOf("blog")}, false, true},
		{"a hook that the Helm CLI ran", Holding{Relation: FormerHook, Marks: hookOf("")}, true, true},
		{"no hook at all", Holding{Relation: FormerHook}, false, true},
	} {
		h := c.holding
		h.Chart = "shop"
		if h.Marks == nil {
			h.Marks = &metav1.ObjectMeta{}
		}
		for adopt, want := range map[bool]bool{false: c.want, true: c.wantIfAdopting} {
			h.Adopt = adopt
			if h.IsOwn() != want {
				t.Errorf("%s, with adopt %t: want %t", c.name, adopt, want)
			}
		}
	}
}
