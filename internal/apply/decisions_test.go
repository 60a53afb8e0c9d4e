package apply

import (
	"context"
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/apply/place"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

var (
	shop  = types.NamespacedName{Namespace: "shop", Name: "main"}
	owner = object.Owner{Release: shop, Resource: shop, Kind: schema.GroupVersionKind{Group: "a.io", Version: "v1", Kind: "Shop"}, UID: "1"}
)

func stub(resource object.Resource, name string) inventory.Object {
	ref := object.Ref{Resource: resource, Namespace: "shop", Name: name}
	return inventory.Object{Ref: ref, Body: ref.Stub()}
}

func names(unwanted []Unwanted) string {
	var found []string
	for _, u := range unwanted {
		found = append(found, u.Object.Ref.Name)
	}
	return strings.Join(found, " ")
}

func TestHoldOfACopiedObject(t *testing.T) {
	live := &kube.Snapshot{
		Namespace: "shop",
		JSON:      []byte(`{"metadata": {"annotations": {"meta.helm.sh/release-name": "main", "meta.helm.sh/release-namespace": "old"}}}`),
	}
	for _, c := range []struct {
		name         string
		listed       bool
		err          error
		held, notOwn bool
	}{
		{name: "the other release does not list it", held: true},
		{name: "it does", listed: true, notOwn: true},
		{name: "it may not be read", err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), notOwn: true},
		{name: "the request fails", err: errors.New("timeout")},
	} {
		r := &Release{Owner: owner}
		r.Lists = func(context.Context, types.NamespacedName, object.Key) (bool, error) { return c.listed, c.err }
		held, err := r.Own(t.Context(), stub(object.ConfigMaps, "a").Ref, live, inventory.Deployed)
		if (held != nil) != c.held || (err == nil) != c.held || IsNotOwn(err) != c.notOwn {
			t.Errorf("%s: got %v, %v", c.name, held, err)
		}
	}
}

func TestRelationTo(t *testing.T) {
	a := stub(object.ConfigMaps, "a")
	for _, c := range []struct {
		name   string
		change Change
		want   inventory.Relation
	}{
		{"new", Change{}, inventory.Wanted},
		{"deployed", Change{Former: inventory.Formers{{Object: a, Deployed: true, Trusted: true}}}, inventory.Deployed},
		{"in a record that may be forged", Change{Former: inventory.Formers{{Object: a, Deployed: true}}}, inventory.Wanted},
		{"in an unfinished revision", Change{Former: inventory.Formers{{Object: a, Trusted: true}}}, inventory.Wanted},
		{"once a hook", Change{FormerHooks: []inventory.Object{a}}, inventory.FormerHook},
	} {
		if got := c.change.relationTo(a.Ref.Key()); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestWhatIsPruned(t *testing.T) {
	a := stub(object.ConfigMaps, "a")
	claim := stub(object.Claims, "data")
	justA, justClaim := []inventory.Object{a}, []inventory.Object{claim}
	attempted := inventory.Formers{{Object: a, Origin: fate.Attempt}}
	for _, c := range []struct {
		name     string
		change   Change
		unwanted string
		origin   fate.Origin
		// toPrune is set if the object is pruned whether the change succeeds or not.
		toPrune bool
	}{
		{"dropped", Change{Former: inventory.Formers{{Object: a, Deployed: true, Origin: fate.Revision}}}, "a", fate.Revision, false},
		{"made by an attempt", Change{Former: attempted}, "a", fate.Attempt, true},
		{"the same in a rollback", Change{Former: attempted, Returning: true}, "a", fate.Attempt, false},
		{"adopted by an attempt", Change{Former: inventory.Formers{{Object: a}}}, "a", fate.Adopted, true},
		{"in no record", Change{Former: inventory.Formers{{Object: a, Origin: fate.Attempt, NamedOnly: true}}}, "a", fate.Attempt, false},
		{"still wanted", Change{Former: attempted, Wanted: justA}, "", 0, false},
		{"now a hook", Change{Former: attempted, Hooks: justA}, "", 0, false},
		{"a dropped hook", Change{FormerHooks: justA}, "", 0, false},
		{"a dropped hook's data", Change{FormerHooks: justClaim}, "data", fate.EarlierHook, false},
		{"a hook's data that is now wanted", Change{FormerHooks: justClaim, Wanted: justClaim}, "", 0, false},
		{"data that was a hook's and a revision's", Change{FormerHooks: justClaim, Former: inventory.Formers{{Object: claim}}}, "data", fate.Adopted, true},
	} {
		got := c.change.unwanted()
		if names(got) != c.unwanted || len(got) > 0 && got[0].Origin != c.origin {
			t.Errorf("%s: got %+v", c.name, got)
		}
		if got := c.change.ToPrune(); len(got) > 0 != c.toPrune {
			t.Errorf("%s: to prune are %v", c.name, got)
		}
	}
}

func TestPruningOrder(t *testing.T) {
	credentials := stub(object.Secrets, "credentials")
	credentials.Credentials = true
	unwanted := []Unwanted{
		{Object: stub(object.Namespaces, "namespace")},
		{Object: credentials},
		{Object: stub(object.Claims, "claim")},
		{Object: stub(object.StatefulSets, "set")},
		{Object: stub(object.CRDs, "crd")},
		{Object: stub(object.Secrets, "secret")},
	}
	if got, want := names(inPruningOrder(unwanted)), "set secret claim credentials namespace crd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOriginOf(t *testing.T) {
	claim := stub(object.Claims, "data")
	const hook = "helm.sh/hook"
	for _, c := range []struct {
		name       string
		unwanted   Unwanted
		annotation string
		isNamed    bool
		want       fate.Origin
	}{
		{"not data", Unwanted{Object: stub(object.ConfigMaps, "a"), Origin: fate.Revision}, object.AdoptedAnnotation, false, fate.Revision},
		{"data", Unwanted{Object: claim, Origin: fate.Revision}, "other", true, fate.Revision},
		{"data that does not name the resource", Unwanted{Object: claim, Origin: fate.Revision}, "other", false, fate.Adopted},
		{"data that is marked as adopted", Unwanted{Object: claim, Origin: fate.Revision}, object.AdoptedAnnotation, true, fate.Adopted},
		{"data that a hook made", Unwanted{Object: claim, Origin: fate.Revision}, hook, true, fate.EarlierHook},
		{"data that this hook made", Unwanted{Object: claim, Origin: fate.ThisHook}, hook, true, fate.ThisHook},
		{"a set's claim", Unwanted{Object: claim, Origin: fate.StatefulSet, relation: inventory.SetClaim}, "other", false, fate.StatefulSet},
	} {
		marks := &metav1.ObjectMeta{Annotations: map[string]string{c.annotation: "true"}}
		if got := originOf(c.unwanted, marks, c.isNamed); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestMarkVersion(t *testing.T) {
	helm := map[string]string{object.ReleaseNameAnnotation: "main"}
	adopted := owner.Annotations()
	adopted[object.AdoptedAnnotation] = "true"
	for _, c := range []struct {
		name                string
		resource            object.Resource
		live                map[string]string
		deployed            bool
		referenced, adopted bool
	}{
		{name: "an unmarked object", resource: object.ConfigMaps, referenced: true},
		{name: "an object that someone has marked as kept", resource: object.ConfigMaps, live: map[string]string{"helm.sh/resource-policy": "keep"}},
		{name: "the resource's claim", resource: object.Claims, live: owner.Annotations()},
		{name: "an unmarked claim", resource: object.Claims, deployed: true, adopted: true},
		{name: "a deployed claim with Helm's marks", resource: object.Claims, live: helm, deployed: true},
		{name: "a new claim with Helm's marks", resource: object.Claims, live: helm, adopted: true},
		{name: "a claim that was adopted before", resource: object.Claims, live: adopted, deployed: true, adopted: true},
	} {
		r := &Release{Owner: owner}
		o := place.Placer{Owner: r.Owner, Chart: r.Chart}.PlaceAs(stub(c.resource, "a").Body, c.resource, release.Data{}, object.ByReference)
		change := Change{Release: r, Former: inventory.Formers{{Object: o, Deployed: c.deployed}}}
		held := &Held{ref: o.Ref, marks: &metav1.ObjectMeta{Namespace: "shop", Annotations: c.live}}
		version := o.Ref.Stub()
		version.SetLabels(map[string]string{object.RetainedLabel: "true"})
		change.markVersion(version.Object, o, held)
		if owner.IsReferencedBy(version) != c.referenced || object.IsAdopted(version) != c.adopted || object.IsRetained(version) {
			t.Errorf("%s: got %v", c.name, version.Object["metadata"])
		}
	}
}

func TestWhyNotRecreated(t *testing.T) {
	cause := errors.New("immutable")
	if err := whyNotRecreated(cause, true, ""); err != nil {
		t.Errorf("an object that may be recreated is not: %v", err)
	}
	for _, c := range []struct {
		allowed             bool
		irreplaceable, want string
	}{
		{true, "it is data", "immutable; it is not recreated, because it is data"},
		{false, "it is data", "immutable"},
		{false, "", "immutable; delete the object, or set onImmutable: recreate"},
	} {
		if err := whyNotRecreated(cause, c.allowed, c.irreplaceable); !errors.Is(err, cause) || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
