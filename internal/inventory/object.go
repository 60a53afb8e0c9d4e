// Package inventory says which objects a release's revisions have. An [Object] is a rendered object as it is
// to be in the cluster, and [Formers] are those of earlier revisions. A [Holding] says whether a live
// object is the release's to write. The package is pure: package apply makes the requests.
package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// Object is a rendered object as it is to be in the cluster.
type Object struct {
	// Ref is not served if the kind is not. For a stored object whose version is no longer
	// served it has another version, and then differs from Body in that.
	Ref object.Ref
	// Body has the namespace, the labels and the owner filled in. It is never changed.
	Body *unstructured.Unstructured
	// Credentials is set for a Secret that holds a generated value, or that the chart looks up.
	Credentials bool
	// rendered is the object as the chart gave it.
	rendered *unstructured.Unstructured
}

// IsVersionGone reports whether the object is written in a version that is no longer served.
func (o Object) IsVersionGone() bool {
	return o.Ref.Version != o.Body.GroupVersionKind().Version
}

// Facts returns what the chart alone tells of an object's fate.
func (o Object) Facts() fate.Object {
	return fate.Object{
		Kind:          o.Ref.GroupKind(),
		Own:           true,
		Kept:          object.IsKept(o.Body),
		Credentials:   o.Credentials,
		DeletesClaims: object.ClaimsOf(o.Body).DeletedWithSet,
	}
}

// MayBeRetained reports whether an object is data or credentials, or would take claims with it.
func (o Object) MayBeRetained() bool {
	return o.Credentials || object.IsData(o.Ref.GroupKind()) || object.ClaimsOf(o.Body).DeletedWithSet
}

// Rendered returns the object as the chart gave it. It is shared, and must not be changed.
func (o Object) Rendered() *unstructured.Unstructured {
	return o.rendered
}

// Contains reports whether one of some objects has a key.
func Contains(objects []Object, key object.Key) bool {
	return slices.ContainsFunc(objects, func(o Object) bool { return o.Ref.Key() == key })
}

// Placement is what the objects of one render are marked by.
type Placement struct {
	Owner object.Owner
	// Chart is the chart's name.
	Chart string
	// Data says which Secrets are credentials, and whether the release has claims.
	Data release.Data
	// Link is how objects name the resource. One that the garbage collector must not delete gets annotations in place of an owner reference.
	Link object.OwnerLink
}

// Place fills in a rendered object's namespace, chart label and owner. A kind that is not served counts as namespaced.
func (p Placement) Place(rendered *unstructured.Unstructured, resource object.Resource) Object {
	placed := Object{
		Ref:      object.Ref{Resource: resource, Name: rendered.GetName()},
		Body:     object.WithOwnMetadata(rendered),
		rendered: rendered,
	}
	if resource.Namespaced || !resource.Served() {
		placed.Ref.Namespace = cmp.Or(rendered.GetNamespace(), p.Owner.Release.Namespace)
	}
	placed.Body.SetNamespace(placed.Ref.Namespace)
	// An object that was exported from a cluster may have one. Helm clears it too.
	placed.Body.SetResourceVersion("")
	placed.Credentials = p.Data.IsCredentials(placed.Ref)
	link := p.Link
	collected := fate.Decide(fate.Collected, placed.Facts(), fate.Release{ClaimStays: p.Data.Claims})
	if link == object.ByReference && collected.Verdict != fate.Delete {
		link = object.ByAnnotations
	}
	p.Owner.Mark(placed.Body, p.Chart, link)
	return placed
}
