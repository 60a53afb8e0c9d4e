package chaos

import (
	"net/http"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// awaitsPermit cannot be upgraded until it finds a ConfigMap. Its role is written after its page.
const awaitsPermit = `
{{- if and .Release.IsUpgrade (not (lookup "v1" "ConfigMap" .Release.Namespace "permit")) }}{{ fail "there is no permit" }}{{ end }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: page}, data: {turn: "{{ .Values.turn }}"}}
---` + roleLast

func TestARetryThatBeganEarlyGoesOnAfterAKill(t *testing.T) {
	cluster, operator := startLone(t, awaitsPermit, "upgrade: {retries: 0}")
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	ns := cluster.Namespace(t)
	deployAs(ns, 1, "turn: 1")
	applyAndExpect(ns, "turn: 2", harness.Condition("Stalled", "True", ""))

	p.fail(t, http.MethodPut, "/roles/last", unavailable)
	ns.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: permit}}")
	page := ns.Expect("cm/page", harness.Fields{"/data/turn": "2"})
	operator.Kill()
	p.spoil.Store(nil)
	operator.Start(t)
	ns.Expect("lone/main", settled(2, 2))
	harness.Must(t, ns.Check("cm/page", harness.Fields{"/metadata/resourceVersion": page.GetResourceVersion()}))
}
