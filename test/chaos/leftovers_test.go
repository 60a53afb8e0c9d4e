package chaos

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

const deletesData = "data: {whenDropped: delete, whenDeleted: delete}"

// roleLast renders the objects that its values name, and a hook that fails at the event that they name.
// Its role is written after the claims, and changes with each turn.
const roleLast = `
{{- range .Values.claims }}
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "{{ . }}"}, spec: ` + claimSpec + `}
---
{{- end }}
{{- with .Values.secret }}
{apiVersion: v1, kind: Secret, metadata: {name: "{{ . }}"}, stringData: {password: "{{ randAlpha 12 }}"}}
---
{{- end }}
{{- with .Values.keptSet }}
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: "{{ . }}", annotations: {helm.sh/resource-policy: keep}},
  spec: {replicas: 0, selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: data}, spec: ` + claimSpec + `}],
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}
---
{{- end }}
{{- with .Values.account }}
{apiVersion: v1, kind: ServiceAccount, metadata: {name: "{{ . }}"}}
---
{{- end }}
{{- with .Values.failAt }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, namespace: nowhere, annotations: {helm.sh/hook: "{{ . }}"}}}
{{- end }}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: last}, rules: [{apiGroups: [""], resources: [pods], verbs: ["turn{{ .Values.turn }}"]}]}
`

var (
	isRetained = harness.Fields{"/metadata/labels/skeg.dev~1retained": "true"}
	isInUse    = harness.Fields{"/metadata/labels/skeg.dev~1retained": nil, "/metadata/deletionTimestamp": nil}
)

// startRoleLast runs an operator for [roleLast] behind a proxy.
func startRoleLast(t *testing.T, watchKeys string) (*harness.Cluster, *proxy) {
	cluster, operator := startLone(t, roleLast, watchKeys)
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	return cluster, p
}

// isRequest passes over dry runs.
func isRequest(r *http.Request, method, suffix string) bool {
	return r.Method == method && strings.HasSuffix(r.URL.Path, suffix) && !r.URL.Query().Has("dryRun")
}

func forbidden(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusForbidden, metav1.StatusReasonForbidden)
}

// fail gives one answer to every request of a sort, and lets all others through.
func (p *proxy) fail(t *testing.T, method, suffix string, answer http.HandlerFunc) {
	t.Cleanup(func() { p.spoil.Store(nil) })
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		if isRequest(r, method, suffix) {
			return answer
		}
		return nil
	}))
}

// applyAndExpect gives the resource a spec, and waits until its status is of that spec, and has some fields.
func applyAndExpect(ns *harness.Namespace, spec string, want harness.Fields) {
	ns.Apply(lone("main", spec))
	want["/status/observedGeneration"] = ns.Get("lone/main").GetGeneration()
	ns.Expect("lone/main", want)
}

func deployAs(ns *harness.Namespace, revision int, spec string) {
	applyAndExpect(ns, spec, harness.Fields{"/status/deployedRelease/revision": revision})
}

func failAt(ns *harness.Namespace, event, spec string) {
	applyAndExpect(ns, spec+", failAt: "+event, harness.Condition("ReleaseFailed", "True", "", event))
}

// In each case, the one record that lists an object is written over or deleted while the object is still there.
func TestWhatAReleaseHasWrittenIsNotForgotten(t *testing.T) {
	cluster, p := startRoleLast(t, deletesData)
	for _, c := range []struct {
		name string
		// wasRetained is set if red is there already, so that the first attempt takes it back and does not create it.
		wasRetained bool
		last        string
	}{
		{"an upgrade is interrupted twice, and goes on", false, "turn: 4, claims: [blue]"},
		{"an upgrade is interrupted twice, and is taken back", false, "turn: 1, claims: [blue]"},
		{"an upgrade over a retained claim is interrupted twice, and goes on", true, "turn: 4, claims: [blue]"},
		{"an upgrade over a retained claim is interrupted twice, and is taken back", true, "turn: 1, claims: [blue]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			ns := cluster.Namespace(t)
			deployAs(ns, 1, "turn: 1, claims: [blue]")
			if c.wasRetained {
				failAt(ns, "post-upgrade", "turn: 1, claims: [blue, red]")
				ns.Expect("pvc/red", isRetained)
			}
			p.fail(t, http.MethodPut, "/roles/last", unavailable)
			for i, claim := range []string{"red", "green"} {
				applyAndExpect(ns, fmt.Sprintf("turn: %d, claims: [%s]", i+2, claim), harness.Condition("Reconciling", "True", "Waiting"))
				ns.Expect("pvc/"+claim, isInUse)
			}
			applyAndExpect(ns, c.last, harness.Fields{})
			p.spoil.Store(nil)
			ns.Expect("pvc/red", isRetained)
			ns.Expect("pvc/green", isRetained)
			harness.Must(t, ns.Check("pvc/blue", isInUse))
		})
	}
	t.Run("an install fails twice", func(t *testing.T) {
		ns := cluster.Namespace(t)
		failAt(ns, "post-install", "claims: [red]")
		failAt(ns, "pre-install", "claims: [green]")
		harness.Must(t, ns.Check("pvc/red", isInUse))
		ns.Apply(lone("main", "claims: [green]"))
		ns.Expect("pvc/red", isRetained)
	})
	t.Run("an upgrade follows one that could not delete what it dropped", func(t *testing.T) {
		ns := cluster.Namespace(t)
		p.fail(t, http.MethodDelete, "/persistentvolumeclaims/red", forbidden)
		for i, claim := range []string{"red", "green", "blue"} {
			deployAs(ns, i+1, "claims: ["+claim+"]")
		}
		p.spoil.Store(nil)
		ns.ExpectGone("pvc/red")
		ns.ExpectGone("secret/sh.helm.release.v1.main.v1")
	})
	for name, claims := range map[string][]string{"an install": {"green"}, "an install, and the upgrade after it,": {"green", "blue"}} {
		t.Run(name+" cannot read what a failed attempt has made", func(t *testing.T) {
			ns := cluster.Namespace(t)
			failAt(ns, "post-install", "claims: [red]")
			p.fail(t, http.MethodGet, "/persistentvolumeclaims/red", forbidden)
			for i, claim := range claims {
				deployAs(ns, i+1, "claims: ["+claim+"]")
			}
			harness.Must(t, ns.Check("pvc/red", isInUse))
			p.spoil.Store(nil)
			ns.Expect("pvc/red", isRetained)
			ns.Expect(fmt.Sprint("secret/sh.helm.release.v1.main.v", len(claims)), harness.Fields{"/data/skeg.dev.way-back": nil})
		})
	}
	t.Run("a rollback cannot delete what the upgrade has made", func(t *testing.T) {
		ns := cluster.Namespace(t)
		deployAs(ns, 1, "claims: [blue]")
		p.fail(t, http.MethodDelete, "/serviceaccounts/extra", forbidden)
		failAt(ns, "post-upgrade", "claims: [blue], account: extra")
		deployAs(ns, 1, "claims: [blue]")
		ns.ExpectGone("secret/sh.helm.release.v1.main.v2")
		harness.Must(t, ns.Check("sa/extra", isInUse))
		p.spoil.Store(nil)
		ns.ExpectGone("sa/extra")
	})
	t.Run("an attempt's password is pruned late", func(t *testing.T) {
		ns := cluster.Namespace(t)
		failAt(ns, "post-install", "claims: [blue], secret: login")
		p.fail(t, http.MethodGet, "/secrets/login", forbidden)
		deployAs(ns, 1, "claims: [blue]")
		harness.Must(t, ns.Check("secret/login", isInUse))
		p.spoil.Store(nil)
		ns.Expect("secret/login", isRetained)
	})
	t.Run("an attempt's password is uninstalled, and its StatefulSet stays", func(t *testing.T) {
		ns := cluster.Namespace(t)
		failAt(ns, "post-install", "keptSet: db, secret: login")
		failAt(ns, "pre-install", "turn: 2")
		ns.Delete("lone/main")
		ns.ExpectGone("lone/main")
		harness.Must(t, ns.Check("secret/login", isRetained))
	})
}

// onlyBlueIsHealthy keeps a revision with any other claim at the health gate, until that claim is labelled as broken.
const onlyBlueIsHealthy = deletesData + `, upgrade: {healthTimeout: 1h, onUnhealthy: rollback},
  health: [{match: {kind: PersistentVolumeClaim}, healthy: "object.metadata.name == 'blue'", failed: "'broken' in object.metadata.labels"}]`

// Two revisions are at the health gate when it fails, so it takes more than one write to give them up, or to delete them.
func TestAnUpgradeAmidTheRollbackOfTwoRevisionsForgetsNothing(t *testing.T) {
	cluster, p := startRoleLast(t, onlyBlueIsHealthy)
	const second, third = "sh.helm.release.v1.main.v2", "sh.helm.release.v1.main.v3"
	// The hook has the rollback note that it has restored the objects.
	stack := func(t *testing.T) *harness.Namespace {
		ns := cluster.Namespace(t)
		for i, claims := range []string{"blue", "blue, red", "blue, black"} {
			deployAs(ns, i+1, "turn: 1, failAt: post-rollback, claims: ["+claims+"]")
		}
		return ns
	}
	failGate := func(ns *harness.Namespace) { ns.Patch("pvc/black", "{metadata: {labels: {broken: 'true'}}}") }

	t.Run("one of them is marked as failed", func(t *testing.T) {
		ns := stack(t)
		p.fail(t, http.MethodPut, third, unavailable)
		failGate(ns)
		ns.Expect("secret/"+second, harness.Fields{"/metadata/labels/status": "failed"})
		deployAs(ns, 4, "turn: 1, claims: [blue]")
		p.spoil.Store(nil)
		ns.ExpectGone("secret/" + second)
		harness.Must(t, ns.Check("pvc/red", isRetained))
	})
	t.Run("one of them is deleted", func(t *testing.T) {
		ns := stack(t)
		var hasBegun atomic.Bool
		held, release := context.WithCancel(t.Context())
		p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
			switch {
			case isRequest(r, http.MethodPost, ns.Name+"/secrets"):
				hasBegun.Store(true)
			case isRequest(r, http.MethodDelete, third) && !hasBegun.Load():
				return unavailable
			case isRequest(r, http.MethodPut, "/roles/last"):
				<-held.Done()
				return unavailable
			}
			return nil
		}))
		failGate(ns)
		ns.ExpectGone("secret/" + second)
		ns.Apply(lone("main", "turn: 2, claims: [blue, green]"))
		ns.Expect("pvc/green", isInUse)
		ns.Apply(lone("main", "turn: 1, failAt: post-rollback, claims: [blue]"))
		release()
		ns.Expect("pvc/green", isRetained)
	})
}
