package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	holdByFinalizer = "{metadata: {finalizers: [test.skeg.dev/hold]}}"
	letGo           = "{metadata: {finalizers: null}}"
	deletedAt       = "/metadata/deletionTimestamp"
)

// The mode is warn, so no repair makes up for what a step leaves undone.
func TestChangesGetThrough(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {mode: warn}")
	w.operate(t, withoutTimer)
	for name, play := range map[string]func(r *release){
		"an object that is being deleted is made anew": func(r *release) {
			r.install("", tuning)
			r.Patch("cm/tuning", holdByFinalizer)
			r.Delete("cm/tuning")
			r.set("region: west")
			r.ExpectCondition(r.cr, "Reconciling", "True", "Waiting", "tuning", "being deleted")
			r.Patch("cm/tuning", letGo)
			r.Expect("cm/tuning", fields{"/data/region": "west", deletedAt: nil})
		},
		"an uninstall waits for the finalizers of custom resources": func(r *release) {
			group := r.Name + ".example.com"
			r.install("", poolCRD(group, "v1"), poolIn(group, "v1"), api)
			pool := "pools." + group + "/main"
			r.Patch(pool, holdByFinalizer)
			r.Delete(r.cr)
			r.Expect(pool, fields{deletedAt: harness.Present})
			// Nothing shows that the uninstall is waiting, but that the workload stays.
			time.Sleep(2 * time.Second)
			harness.Must(r.t, r.Check("deploy/api", fields{deletedAt: nil}))
			r.Patch(pool, letGo)
			r.ExpectGone("deploy/api")
			r.ExpectGone(r.cr)
		},
		"a CRD gains a version along with its object": func(r *release) {
			group := r.Name + ".example.com"
			west := `{{ if eq .Values.region "west" }}%s{{ else }}%s{{ end }}`
			r.install("", fmt.Sprintf(west, poolCRD(group, "v1", "v2"), poolCRD(group, "v1")), fmt.Sprintf(west, poolIn(group, "v2"), poolIn(group, "v1")))
			r.set("region: west")
			r.expectHistory("2 deployed")
		},
		"what a post hook writes over an object is no drift": func(r *release) {
			r.install("", tuning, login, object("ConfigMap", "tuning, annotations: {helm.sh/hook: post-install}", "data: {armed: yes-now}"))
			r.Expect("cm/tuning", fields{"/data/armed": "yes-now"})
			r.ExpectCondition(r.cr, "Drifted", "False", "InSync")
		},
		"an uninstall removes a hook's cluster-scoped object": func(r *release) {
			r.install("", tuning, object("ClusterRole", scoped+", annotations: {helm.sh/hook: post-install}"))
			r.Expect("clusterrole/"+r.Name, nil)
			r.Delete(r.cr)
			r.ExpectGone("clusterrole/" + r.Name)
		},
		"a release that wrote no object runs no delete hook": func(r *release) {
			r.create("", tuning, failingHook("pre-install"), hookJob("pre-delete"))
			r.ExpectCondition(r.cr, "ReleaseFailed", "True", "InstallError")
			r.Delete(r.cr)
			r.ExpectGone(r.cr)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(w.release(t))
		})
	}
}

// poolCRD defines the kind Pool, and stores it in the first of some versions.
func poolCRD(group string, versions ...string) string {
	var list string
	for i, version := range versions {
		list += fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}, ", version, i == 0)
	}
	return object("CustomResourceDefinition", "pools."+group,
		fmt.Sprintf("spec: {group: %s, scope: Namespaced, names: {kind: Pool, plural: pools}, versions: [%s]}", group, list))
}

func poolIn(group, version string) string {
	return fmt.Sprintf("apiVersion: %s/%s\nkind: Pool\nmetadata: {name: main}\n", group, version)
}

func TestAChangeOverALostRecordIsAnUpgrade(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	same := w.release(t).install("", tuning, countedHook("pre-install,pre-upgrade"))
	changed := w.release(t).install("", tuning, countedHook("pre-install"), hookJob("pre-upgrade"))
	operator.Stop(t)
	for _, r := range []*release{same, changed} {
		r.Delete("secret/sh.helm.release.v1.main.v1")
	}
	changed.set("region: west")
	operator.Start(t)

	changed.Expect("job/chore", nil)
	harness.Must(t, changed.Check("cm/tuning", fields{"/data/region": "nowhere"}))
	changed.finishHooks("cm/tuning", fields{"/data/region": "west"})
	for _, r := range []*release{same, changed} {
		r.expectHistory("1 deployed")
		r.expectHookRuns(1)
	}
}
