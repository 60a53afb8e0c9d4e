package chaos

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

const deletesData = "data: {whenDropped: delete, whenDeleted: delete}"

// roleLast renders the claims that its values name, and a hook that fails at the event that they name.
// Its role is written after the claims, and changes with each turn.
const roleLast = `
{{- range .Values.claims }}
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "{{ . }}"}, spec: ` + claimSpec + `}
---
{{- end }}
{{- with .Values.failAt }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, namespace: nowhere, annotations: {helm.sh/hook: "{{ . }}"}}}
{{- end }}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: last}, rules: [{apiGroups: [""], resources: [pods], verbs: ["turn{{ .Values.turn }}"]}]}
`

// In each case, the one record that lists the claim red is written over or deleted while the claim is still there.
func TestWhatAReleaseHasMadeIsNotForgotten(t *testing.T) {
	cluster, operator := startLone(t, roleLast, deletesData)
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	fail := func(method, suffix string, code int32, reason metav1.StatusReason) {
		p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
			if r.Method != method || !strings.HasSuffix(r.URL.Path, suffix) || r.URL.Query().Has("dryRun") {
				return nil
			}
			return func(w http.ResponseWriter, _ *http.Request) { refuse(w, code, reason) }
		}))
	}
	isRetained := harness.Fields{"/metadata/labels/skeg.dev~1retained": "true"}
	expectFailure := func(ns *harness.Namespace, generation int) {
		ns.Expect("lone/main", harness.Fields{"/status/observedGeneration": generation, "/status/conditions/[type=ReleaseFailed]/status": "True"})
	}

	for name, last := range map[string]string{"goes on": "turn: 4, claims: [blue]", "is taken back": "turn: 1, claims: [blue]"} {
		t.Run("an upgrade is interrupted twice, and "+name, func(t *testing.T) {
			ns := cluster.Namespace(t)
			ns.Apply(lone("main", "turn: 1, claims: [blue]"))
			ns.Expect("lone/main", harness.Fields{"/status/deployedRelease/revision": 1})
			fail(http.MethodPut, "/roles/last", http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
			for i, claim := range []string{"red", "green"} {
				ns.Apply(lone("main", fmt.Sprintf("turn: %d, claims: [%s]", i+2, claim)))
				ns.Expect("pvc/"+claim, nil)
				ns.Expect("lone/main", harness.Fields{"/status/observedGeneration": i + 2, "/status/conditions/[type=Reconciling]/reason": "Waiting"})
			}
			p.spoil.Store(nil)
			ns.Apply(lone("main", last))
			ns.Expect("pvc/red", isRetained)
			ns.Expect("pvc/green", isRetained)
			harness.Must(t, ns.Check("pvc/blue", harness.Fields{"/metadata/deletionTimestamp": nil}))
		})
	}
	t.Run("an install fails twice", func(t *testing.T) {
		ns := cluster.Namespace(t)
		ns.Apply(lone("main", "claims: [red], failAt: post-install"))
		expectFailure(ns, 1)
		ns.Apply(lone("main", "claims: [green], failAt: pre-install"))
		expectFailure(ns, 2)
		harness.Must(t, ns.Check("pvc/red", harness.Fields{"/metadata/deletionTimestamp": nil}))
		ns.Apply(lone("main", "claims: [green]"))
		ns.Expect("pvc/red", isRetained)
	})
	t.Run("an upgrade follows one that could not delete what it dropped", func(t *testing.T) {
		ns := cluster.Namespace(t)
		fail(http.MethodDelete, "/persistentvolumeclaims/red", http.StatusForbidden, metav1.StatusReasonForbidden)
		for i, claim := range []string{"red", "green", "blue"} {
			ns.Apply(lone("main", "claims: ["+claim+"]"))
			ns.Expect("lone/main", harness.Fields{"/status/deployedRelease/revision": i + 1})
		}
		p.spoil.Store(nil)
		ns.ExpectGone("pvc/red")
		ns.ExpectGone("secret/sh.helm.release.v1.main.v1")
	})
}
