package chaos

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// expectExitAfterRestore waits until the operator has noticed a restore of etcd.
func expectExitAfterRestore(t *testing.T, operator *harness.Operator) {
	t.Helper()
	select {
	case <-operator.Done():
	case <-time.After(harness.Patience):
		t.Fatal("the operator has not noticed the restore")
	}
	if operator.ExitCode() == 0 || !strings.Contains(operator.Tail(), "gone back to an earlier state") {
		t.Fatalf("the operator has ended with the code %d, and another message", operator.ExitCode())
	}
}

// restartAfterRestore does as the kubelet would.
func restartAfterRestore(t *testing.T, operator *harness.Operator) {
	t.Helper()
	expectExitAfterRestore(t, operator)
	operator.Start(t)
}

func TestAfterEtcdIsRestoredWhatTheServerListsIsTheTruth(t *testing.T) {
	cluster, operator := startLone(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {text: '{{ .Values.text }}'}}", "")
	operator.Start(t)
	for _, bump := range []int{0, 2000} {
		t.Run(fmt.Sprint("with a bump of ", bump), func(t *testing.T) {
			ns := cluster.Namespace(t)
			ns.Create(lone("main", "text: kept"))
			ns.Expect("lone/main", settled(1, 1))
			harness.Must(t, cluster.Backup(t.Context()))
			// The operator's caches get far ahead of the backup.
			for i := range 100 {
				ns.Patch("lone/main", fmt.Sprintf("{metadata: {labels: {beat: '%d'}}}", i))
			}
			ns.Patch("lone/main", "{spec: {text: lost}}")
			ns.Create(lone("lost", "text: lost"))
			ns.Expect("lone/main", settled(2, 2))
			ns.Expect("lone/lost", settled(1, 1))

			harness.Must(t, cluster.Restore(t.Context(), bump))
			restartAfterRestore(t, operator)
			ns.Patch("cm/main", "{data: {text: scribbled}}")
			ns.Expect("cm/main", harness.Fields{"/data/text": "kept"})
			ns.Patch("lone/main", "{spec: {text: later}}")
			ns.Expect("lone/main", settled(2, 2))
			operator.AwaitIdle(t)
			harness.Must(t, ns.Check("cm/main", harness.Fields{"/data/text": "later"}))
			if ghost := ns.Get("cm/lost"); ghost != nil {
				t.Errorf("a resource that the restore has removed was deployed: %v", ghost)
			}
		})
	}
}

// Each release has only the claim red at the backup. At the restore, it is amid a step that would go on to delete red.
func TestAStepThatSpansARestoreOfEtcdDeletesNothing(t *testing.T) {
	cluster, operator := startLone(t, roleLast, deletesData)
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	upgraded, uninstalled, rolledBack := cluster.Namespace(t), cluster.Namespace(t), cluster.Namespace(t)
	steps := map[string]*harness.Namespace{"an upgrade": upgraded, "an uninstall": uninstalled, "a rollback": rolledBack}
	claims := map[string]string{}
	for step, ns := range steps {
		ns.Apply(lone("main", "turn: 1, claims: [red]"))
		ns.Expect("lone/main", harness.Fields{"/status/deployedRelease/revision": 1})
		claims[step] = string(ns.Get("pvc/red").GetUID())
	}
	harness.Must(t, cluster.Backup(t.Context()))

	cluster.In(t, "").Create("{apiVersion: v1, kind: Namespace, metadata: {name: nowhere}}")
	rolledBack.Apply(lone("main", "turn: 2, claims: [green]"))
	rolledBack.ExpectGone("pvc/red")
	rolledBack.ExpectGone("secret/sh.helm.release.v1.main.v1")
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	await, release := p.hold(t, map[string]http.HandlerFunc{
		"DELETE /api/v1/namespaces/" + upgraded.Name + "/persistentvolumeclaims/red":    drop,
		"DELETE /api/v1/namespaces/" + uninstalled.Name + "/persistentvolumeclaims/red": drop,
		// This hook fails, since its namespace goes with the restore.
		"POST /api/v1/namespaces/nowhere/configmaps": p.forward.ServeHTTP,
	})
	upgraded.Apply(lone("main", "turn: 2, claims: [green]"))
	uninstalled.Delete("lone/main")
	rolledBack.Apply(lone("main", "turn: 3, claims: [red], failAt: post-upgrade"))
	await()
	harness.Must(t, cluster.Restore(t.Context(), 0))
	release()
	restartAfterRestore(t, operator)

	for step, home := range steps {
		t.Run(step, func(t *testing.T) {
			ns := cluster.In(t, home.Name)
			// Nothing is repaired until the step has ended.
			ns.Patch("role/last", `{rules: [{apiGroups: [""], resources: [pods], verbs: [scribbled]}]}`)
			ns.Expect("role/last", harness.Fields{"/rules/0/verbs/0": "turn1"})
			operator.AwaitIdle(t)
			harness.Must(t, ns.Check("pvc/red", harness.Fields{"/metadata/uid": claims[step], "/metadata/deletionTimestamp": nil}))
			if ghost := ns.Get("pvc/green"); ghost != nil {
				t.Errorf("a claim that the restore has removed is back: %v", ghost)
			}

			ns.Apply(lone("main", "turn: 4, claims: [blue]"))
			ns.ExpectGone("pvc/red")
			ns.Delete("lone/main")
			ns.ExpectGone("lone/main")
			ns.ExpectGone("pvc/blue")
		})
	}
}

func TestARestoreOfEtcdDoesNotWidenARollout(t *testing.T) {
	cluster, operator := startLone(t, play, "overrideValues: {act: first}, rollout: {first: {turn: early}}, "+playHealth)
	operator.Start(t)
	ns := cluster.Namespace(t)
	names := []string{"ann", "bob"}
	for _, name := range names {
		ns.Create(lone(name, ""))
		ns.Expect("lone/"+name, settled(1, 1))
	}
	expectAtGate := func(name string) { ns.ExpectCondition("lone/"+name, "Deployed", "True", "AwaitingHealth") }
	ns.Patch("lone/ann", "{metadata: {labels: {turn: early}}}")
	nextAct(t, operator, "second")
	expectAtGate("ann")
	harness.Must(t, cluster.Backup(t.Context()))
	ns.Patch("cm/ann", "{data: {seen: by all}}")
	expectAtGate("bob")

	// The operator remembers that ann is through and that bob has the place. Neither is so any more.
	harness.Must(t, cluster.Restore(t.Context(), 0))
	restartAfterRestore(t, operator)
	for _, name := range names {
		ns.Patch("cm/"+name, "{data: {text: scribbled}}")
		ns.Expect("cm/"+name, harness.Fields{"/data/text": "kept"})
	}
	// A new resource is installed only once the operator has listed them all again.
	ns.Create(lone("dee", ""))
	ns.Expect("cm/dee", nil)
	operator.AwaitIdle(t)
	harness.Must(t, ns.Check("cm/bob", harness.Fields{"/data/act": "first"}))
	for _, name := range names {
		expectAtGate(name)
		ns.Patch("cm/"+name, "{data: {seen: by all}}")
		ns.Expect("lone/"+name, settled(1, 2))
	}
}

func TestNothingIsDeployedByAPolicyThatARestoreHasTakenBack(t *testing.T) {
	cluster, operator := startLone(t, play, "")
	p, user := startProxy(t, cluster, operator.User)
	operator.User, operator.Args = user, append(operator.Args, "--policy-configmap="+policyName)
	patchIn := func(text string) {
		entry := fmt.Sprintf("- {group: %s, kind: Lone, patches: [{match: {kind: ConfigMap}, patch: {data: {text: %s}}}]}", harness.Group, text)
		cluster.In(t, "default").Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {policy.yaml: %q}}", policyName, entry))
	}
	patchIn("backed-up")
	operator.Start(t)
	ns := cluster.Namespace(t)
	ns.Create(lone("ann", "act: first"))
	ns.Expect("lone/ann", settled(1, 1))
	harness.Must(t, cluster.Backup(t.Context()))
	patchIn("lost")
	ns.Expect("lone/ann", settled(1, 2))

	// The policy's watch is the last to come back.
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		if r.URL.Query().Get("fieldSelector") != "metadata.name="+policyName {
			return nil
		}
		return func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	}))
	harness.Must(t, cluster.Restore(t.Context(), 0))
	ns.Create(lone("bob", "act: first"))
	expectExitAfterRestore(t, operator)
	ns.ExpectGone("cm/bob")
	p.spoil.Store(nil)
	operator.Start(t)
	ns.Expect("cm/bob", nil)
	operator.AwaitIdle(t)
	for _, name := range []string{"ann", "bob"} {
		harness.Must(t, ns.Check("cm/"+name, harness.Fields{"/data/text": "backed-up"}))
		ns.Expect("lone/"+name, settled(1, 1))
	}
}

// The restore removes the latest recipe, and brings back one that the operator has deleted since the backup.
func TestTheRecipesInUseAreKeptAfterARestoreOfEtcd(t *testing.T) {
	cluster, operator := startLone(t, play, "")
	operator.Start(t)
	ship := func(version string) {
		operator.Stop(t)
		operator.Watches = loneWatches(t, cluster, version, play, "")
		operator.Start(t)
	}
	expectKept := func(want ...string) {
		t.Helper()
		harness.Eventually(t, func() error {
			var kept []string
			for _, secret := range cluster.In(t, "default").List("secret", "skeg.dev/recipe-of") {
				kept = append(kept, secret.GetAnnotations()["skeg.dev/chart-version"])
			}
			if slices.Sort(kept); !slices.Equal(kept, want) {
				return fmt.Errorf("the recipes of %q are kept, want those of %q", kept, want)
			}
			return nil
		})
	}
	ns := cluster.Namespace(t)
	ns.Create(lone("ann", "act: first"))
	ns.Expect("lone/ann", settled(1, 1))
	ns.Patch("lone/ann", "{metadata: {annotations: {skeg.dev/pin: 1.0.0}}}")
	kept := []string{"1.0.0"}
	for _, version := range []string{"2.0.0", "3.0.0", "4.0.0"} {
		ship(version)
		kept = append(kept, version)
		expectKept(kept...)
	}
	harness.Must(t, cluster.Backup(t.Context()))
	ship("5.0.0")
	ns.Patch("lone/ann", "{metadata: {annotations: {skeg.dev/pin: null}}}")
	expectKept("3.0.0", "4.0.0", "5.0.0")

	harness.Must(t, cluster.Restore(t.Context(), 0))
	restartAfterRestore(t, operator)
	expectKept("1.0.0", "3.0.0", "4.0.0", "5.0.0")
	ns.Patch("lone/ann", "{spec: {act: second}}")
	ns.Expect("lone/ann", settled(2, 2))
	harness.Must(t, ns.Check("lone/ann", harness.Fields{"/status/deployedRelease/chartVersion": "1.0.0"}))
}
