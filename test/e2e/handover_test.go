package e2e

import (
	"path/filepath"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// handOver is one deployment of an operator whose image changes, under the role that operator-sdk scaffolds.
type handOver struct {
	*harness.Operator
	t        *testing.T
	releases []*release
}

func newHandOver(t *testing.T) *handOver {
	// The stock operator passes over the drift key.
	watches := watchPerStrategy(t, "overrideValues: {port: 8443}", "dryRunOption: server")
	h := &handOver{t: t, Operator: cluster.NewOperator(t, harness.OperatorOptions{
		Watches: watchesFile(watches...), User: cluster.User(t, scaffoldedRole(watches...)...),
		// The stock operator can crash when it meets several namespaces at once.
		Args: []string{withoutTimer, "--max-concurrent-reconciles=1"},
	})}
	for _, w := range watches {
		ns := cluster.Namespace(t)
		ns.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}"))
		h.releases = append(h.releases, w.releaseIn(t, ns, ns.Name))
	}
	return h
}

// run replaces the operator, and waits until the new one has looked at every release.
func (h *handOver) run(program string) {
	if h.Process != nil {
		h.AwaitIdle(h.t)
		h.Stop(h.t)
	}
	h.Program = program
	h.Start(h.t)
	for _, r := range h.releases {
		if r.Get(r.cr) != nil {
			h.ExpectMetric(h.t, 1, harness.Passes, "controller="+r.controller())
		}
	}
	h.AwaitIdle(h.t)
}

func (h *handOver) install() {
	for _, r := range h.releases {
		// Helm's versions differ in how they merge a null.
		r.install("password: first-password, unset: null, nested: {unset: null, size: 2}", api, door, tuning, login, note("page"), gateway, remembered)
		r.keep("secret/vault", uid, "/data")
		r.keep("svc/door", uid, "/spec")
		r.keep("deploy/api", uid, "/spec", rollouts)
	}
}

// exercise checks that nothing has changed, and that the operator repairs, upgrades and uninstalls.
func (h *handOver) exercise(history, upgraded string) {
	for _, r := range h.releases {
		r.verify()
		r.expectHistory(history)
		r.Expect(r.cr, healthy)
		r.scribble("page")
		r.Expect("cm/page", repaired)
		r.set("password: second-password")
		r.Expect("secret/login", fields{"/data/password": []byte("second-password")})
		r.expectHistory(upgraded)
		r.verify()
		r.Delete(r.cr)
		r.ExpectGone(r.cr)
		r.ExpectGone("svc/door")
		r.expectHistory("")
	}
}

func TestSkegTakesOverFromTheStockOperator(t *testing.T) {
	t.Parallel()
	h := newHandOver(t)
	h.run(harness.Tool(t, "helm-operator"))
	h.install()
	h.run(filepath.Join(harness.Bin(t), "skeg"))
	for _, r := range h.releases {
		r.wantDrifted("False", "InSync")
		r.wantRevision(1)
		r.expectNoDriftEvent()
	}
	// The lookups of a release that Skeg did not render are followed too.
	first := h.releases[0]
	h.releases = h.releases[1:]
	first.expectHistory("1 deployed")
	first.Patch("svc/upstream", "{spec: {ports: [{port: 82}]}}")
	first.Expect("cm/gateway", fields{"/data/port": "82"})
	first.verify()
	h.exercise("1 deployed", "2 deployed")
}

func TestTheStockOperatorTakesOverFromSkeg(t *testing.T) {
	t.Parallel()
	h := newHandOver(t)
	stock := harness.Tool(t, "helm-operator")
	h.run(h.Program)
	h.install()
	h.run(stock)
	h.exercise("1 deployed", "2 deployed")
}
