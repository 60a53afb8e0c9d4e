package fate

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

var (
	claim     = object.Claims.GroupKind()
	volume    = object.Volumes.GroupKind()
	namespace = object.Namespaces.GroupKind()
	crd       = object.CRDs.GroupKind()
	secret    = object.Secrets.GroupKind()
	configMap = object.ConfigMaps.GroupKind()
	set       = object.StatefulSets.GroupKind()
	job       = schema.GroupKind{Group: "batch", Kind: "Job"}
)

func own(kind schema.GroupKind, origin Origin) Object {
	return Object{Kind: kind, Own: true, Origin: origin}
}

func kept(o Object) Object         { o.Kept = true; return o }
func needed(o Object) Object       { o.Needed = "something is in it"; return o }
func inCRDs(o Object) Object       { o.InCRDsDirectory = true; return o }
func takingClaims(o Object) Object { o.DeletesClaims = true; return o }

func TestDecide(t *testing.T) {
	var (
		credentials = Object{Kind: secret, Own: true, Origin: Revision, Credentials: true}
		byDefault   = Release{Settled: true}
		onRequest   = Release{DeletesData: true, Settled: true}
		beforeGate  = Release{DeletesData: true}
		claimStays  = Release{DeletesData: true, Settled: true, ClaimStays: true}
	)
	for _, c := range []struct {
		name    string
		cause   Cause
		object  Object
		release Release
		want    Verdict
	}{
		{"a dropped ConfigMap", Dropped, own(configMap, Revision), byDefault, Delete},
		{"a dropped ConfigMap that is kept", Dropped, kept(own(configMap, Revision)), byDefault, Leave},
		{"someone else's ConfigMap", Uninstalled, Object{Kind: configMap, Origin: Revision}, onRequest, Leave},
		{"a ConfigMap that a failed upgrade has made", RolledBack, own(configMap, Attempt), byDefault, Delete},
		{"a ConfigMap that a failed upgrade has adopted", RolledBack, own(configMap, Adopted), byDefault, Leave},

		{"a dropped claim", Dropped, own(claim, Revision), byDefault, Retain},
		{"a dropped volume", Dropped, own(volume, Revision), byDefault, Retain},
		{"a dropped namespace", Dropped, own(namespace, Revision), byDefault, Retain},
		{"a dropped CRD", Dropped, own(crd, Revision), byDefault, Retain},
		{"a claim at an uninstall", Uninstalled, own(claim, Revision), byDefault, Retain},
		{"a StatefulSet that would take its claims", Uninstalled, takingClaims(own(set, Revision)), byDefault, Retain},
		{"a StatefulSet that leaves its claims", Uninstalled, own(set, Revision), byDefault, Delete},
		{"a CRD that has moved to crds/", Dropped, inCRDs(own(crd, Revision)), byDefault, Leave},

		{"on request, a dropped claim", Dropped, own(claim, Revision), onRequest, Delete},
		{"on request, a dropped claim before the gate", Dropped, own(claim, Revision), beforeGate, Postpone},
		{"on request, a claim at an uninstall", Uninstalled, own(claim, Revision), beforeGate, Delete},
		{"on request, a claim in a rollback", RolledBack, own(claim, Attempt), onRequest, Retain},
		{"on request, a claim of an earlier attempt", Dropped, own(claim, Attempt), onRequest, Retain},
		{"on request, an adopted claim", Uninstalled, own(claim, Adopted), onRequest, Retain},
		{"on request, a kept claim", Uninstalled, kept(own(claim, Revision)), onRequest, Retain},
		{"on request, a hook's claim", Uninstalled, own(claim, EarlierHook), onRequest, Retain},
		{"on request, a claim that its StatefulSet leaves", Uninstalled, own(claim, StatefulSet), onRequest, Retain},
		{"on request, a StatefulSet that takes its claims", Uninstalled, takingClaims(own(set, Revision)), onRequest, Delete},
		{"on request, a namespace with a wanted object", Dropped, needed(own(namespace, Revision)), onRequest, Retain},
		{"on request, a CRD that crds/ has", Uninstalled, inCRDs(own(crd, Revision)), onRequest, Leave},

		{"dropped credentials", Dropped, credentials, byDefault, Retain},
		{"credentials at an uninstall that leaves no claim", Uninstalled, credentials, byDefault, Delete},
		{"credentials at an uninstall that leaves a claim", Uninstalled, credentials, claimStays, Retain},
		{"adopted credentials", Uninstalled, Object{Kind: secret, Own: true, Credentials: true}, byDefault, Retain},
		{"kept credentials", Uninstalled, kept(credentials), byDefault, Leave},
		{"on request, dropped credentials", Dropped, credentials, onRequest, Delete},
		{"on request, dropped credentials before the gate", Dropped, credentials, beforeGate, Postpone},
		{"on request, dropped credentials of a claim that stays", Dropped, credentials, claimStays, Retain},
		{"on request, dropped credentials that the chart looks up", Dropped, needed(credentials), onRequest, Retain},

		{"recreating a Job", Recreated, own(job, Revision), byDefault, Delete},
		{"recreating a kept Job", Recreated, kept(own(job, Revision)), byDefault, Leave},
		{"recreating a claim, even on request", Recreated, own(claim, Revision), onRequest, Leave},
		{"recreating a StatefulSet that would take its claims", Recreated, takingClaims(own(set, Revision)), onRequest, Leave},

		{"a hook replaces its Secret", HookStarting, own(secret, EarlierHook), byDefault, Delete},
		{"a hook finds its kept Secret", HookStarting, kept(own(secret, EarlierHook)), byDefault, Leave},
		{"a hook replaces its kept Job", HookStarting, kept(own(job, EarlierHook)), byDefault, Delete},
		{"a hook finds someone else's Job", HookStarting, Object{Kind: job}, byDefault, Leave},
		{"a hook finds its claim", HookStarting, own(claim, EarlierHook), onRequest, Leave},
		{"a hook ends, and has made its claim", HookEnded, own(claim, ThisHook), byDefault, Delete},
		{"a hook ends, and has made its kept claim", HookEnded, kept(own(claim, ThisHook)), byDefault, Leave},
		{"a hook ends, and has reused its claim", HookEnded, own(claim, EarlierHook), onRequest, Leave},
		{"a hook ends, and has made its CRD", HookEnded, own(crd, ThisHook), onRequest, Leave},

		{"the garbage collector may take a ConfigMap", Collected, own(configMap, Revision), claimStays, Delete},
		{"the garbage collector may not take what is kept", Collected, kept(own(configMap, Revision)), byDefault, Leave},
		{"the garbage collector may not take a claim, even on request", Collected, own(claim, Revision), onRequest, Leave},
		{"the garbage collector may take credentials without claims", Collected, credentials, byDefault, Delete},
		{"the garbage collector may not take credentials with claims", Collected, credentials, claimStays, Leave},
	} {
		if got := Decide(c.cause, c.object, c.release); got.Verdict != c.want {
			t.Errorf("%s: got %+v, want the verdict %d", c.name, got, c.want)
		}
	}
}

// everyCase calls check with every combination of facts.
func everyCase(check func(Cause, Object, Release)) {
	const flags = 9
	for cause := Dropped; cause <= Collected; cause++ {
		for _, kind := range []schema.GroupKind{claim, volume, namespace, crd, secret, configMap, set, job} {
			for origin := Adopted; origin <= StatefulSet; origin++ {
				for bits := range 1 << flags {
					flag := func(n int) bool { return bits&(1<<n) != 0 }
					o := Object{Kind: kind, Origin: origin, Own: flag(0), Kept: flag(1), Credentials: flag(2), DeletesClaims: flag(3), InCRDsDirectory: flag(4)}
					if flag(5) {
						o = needed(o)
					}
					check(cause, o, Release{DeletesData: flag(6), Settled: flag(7), ClaimStays: flag(8)})
				}
			}
		}
	}
}

func TestWhatHoldsInEveryCase(t *testing.T) {
	everyCase(func(cause Cause, o Object, r Release) {
		fate := Decide(cause, o, r)
		isScratchClaim := cause == HookEnded && o.Kind == claim && o.Origin == ThisHook
		isDeletedData := fate.Verdict == Delete && object.IsData(o.Kind) && !isScratchClaim
		fault := ""
		switch {
		case !o.Own && fate.Verdict != Leave:
			fault = "someone else's object is touched"
		case fate.Verdict != Delete && fate.Reason == "":
			fault = "an object stays for no reason"
		case fate.Verdict == Delete && o.Kept && o.Kind != job:
			fault = "a kept object is deleted"
		case isDeletedData && !r.DeletesData:
			fault = "data is deleted by default"
		case isDeletedData && cause != Uninstalled && (cause != Dropped || !r.Settled):
			fault = "data is deleted before the upgrade has succeeded"
		case isDeletedData && (o.Origin == Adopted || o.Needed != "" || o.InCRDsDirectory):
			fault = "data is deleted that must never be"
		case isDeletedData && fate.Reason == "":
			fault = "data is deleted in silence"
		}
		if fault != "" {
			t.Fatalf("%s: cause %d, %+v, %+v gives %+v", fault, cause, o, r, fate)
		}
	})
}
