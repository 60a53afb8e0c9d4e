package inventory

import (
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Former is an object of an earlier revision.
type Former struct {
	Object Object
	// Deployed is set if it is in the manifest of the deployed revision.
	Deployed bool
	// Taken is set if the resource has had the revision that it comes from.
	Taken bool
	// Trusted is set if the record that it comes from cannot have been forged.
	Trusted bool
	// Origin is who made it, as far as the records tell.
	Origin fate.Origin
	// NamedOnly is set if it may be pruned only while the live object names the resource.
	NamedOnly bool
}

// IsMade reports whether the release has made the object, and not just adopted it.
func (f Former) IsMade() bool {
	return f.Origin != fate.Adopted
}

// Formers are the objects of earlier revisions, oldest first. An object is there once for each revision that has it.
type Formers []Former

// Objects returns every version of every object.
func (f Formers) Objects() []Object {
	objects := make([]Object, len(f))
	for i, former := range f {
		objects[i] = former.Object
	}
	return objects
}

// Of returns the versions of one object.
func (f Formers) Of(key object.Key) Formers {
	var versions Formers
	for _, former := range f {
		if former.Object.Ref.Key() == key {
			versions = append(versions, former)
		}
	}
	return versions
}

// Among returns the versions of some objects.
func (f Formers) Among(keys []object.Key) Formers {
	return slices.DeleteFunc(slices.Clone(f), func(former Former) bool { return !slices.Contains(keys, former.Object.Ref.Key()) })
}

// IsDeployed reports whether an object is in the manifest of the deployed revision.
func (f Formers) IsDeployed(key object.Key) bool {
	return slices.ContainsFunc(f.Of(key), func(former Former) bool { return former.Deployed })
}

// IsUnchanged reports whether an object is deployed as it is wanted, and no revision since has had it otherwise.
func (f Formers) IsUnchanged(wanted Object) bool {
	key := wanted.Ref.Key()
	differs := func(former Former) bool { return !jsonvalue.Equal(former.Object.Body.Object, wanted.Body.Object) }
	return f.IsDeployed(key) && !slices.ContainsFunc(f.Of(key), differs)
}

// MayHaveDropped reports whether an unfinished revision may have deleted an object of the deployed one.
// Returning is set for a rollback, which always follows such a revision.
func (f Formers) MayHaveDropped(key object.Key, returning bool) bool {
	isUnfinished := func(former Former) bool { return !former.Deployed }
	return (returning || slices.ContainsFunc(f, isUnfinished)) && !slices.ContainsFunc(f.Of(key), isUnfinished)
}

// Transition returns the versions that an update of an object starts from. A rollback returns to the
// deployed version, so it does not start from that one.
func (f Formers) Transition(wanted Object, force, returning bool) object.Transition {
	t := object.Transition{Force: force, Returning: returning}
	for _, former := range f.Of(wanted.Ref.Key()) {
		if returning && former.Deployed {
			continue
		}
		before := maps.Clone(former.Object.Body.Object)
		before["apiVersion"] = wanted.Body.GetAPIVersion()
		t.Before = append(t.Before, before)
		t.Untrusted = t.Untrusted || !former.Trusted
	}
	return t
}

// Dropped returns the last version of each object that is not wanted any more, last object first.
func (f Formers) Dropped(wanted []Object) Formers {
	var dropped Formers
	isWanted := map[object.Key]bool{}
	for _, o := range wanted {
		isWanted[o.Ref.Key()] = true
	}
	for _, former := range slices.Backward(f) {
		key := former.Object.Ref.Key()
		if isWanted[key] {
			continue
		}
		at := slices.IndexFunc(dropped, func(later Former) bool { return later.Object.Ref.Key() == key })
		if at < 0 {
			dropped = append(dropped, former)
			continue
		}
		// The first revision that is known to have made it is the one that counts.
		if former.IsMade() {
			dropped[at].Origin = former.Origin
		}
		dropped[at].Object.Credentials = dropped[at].Object.Credentials || former.Object.Credentials
	}
	return dropped
}

// Distinct returns each object once, as [Formers.Dropped] sums up its versions, but keeps their order.
func (f Formers) Distinct() Formers {
	distinct := f.Dropped(nil)
	slices.Reverse(distinct)
	return distinct
}
