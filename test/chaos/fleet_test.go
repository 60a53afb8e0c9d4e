package chaos

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/test/harness"
)

// The fleet lives in the namespace home. In abroad, resources come and go that have the names of its own.
const home, abroad = "home", "abroad"

var (
	ledger, twin, receipt = harness.Kind{Name: "Ledger"}, harness.Kind{Name: "Twin"}, harness.Kind{Name: "Receipt"}
	// The steady ledgers keep their first spec. Only rollouts may change them, whatever befalls their twins.
	steady = []string{"oak", "yew"}
)

// fleet is the users of the operator. It remembers only what it has done itself, so a restore of etcd cannot mislead it.
type fleet struct {
	cluster *harness.Cluster
	random  *rand.Rand
	witness *witness
	tally   tally
	// restless are the ledgers that are changed, deleted and made again.
	restless []string
	// serial is the last number that a spec or a patch has got.
	serial int
	// flawed are the ledgers that have had a spec with a flaw since the fleet last converged.
	flawed []string
}

// spec is a ledger's. A flaw is "crash", "hook" or "invalid", and migrate the event at which a hook's pod runs.
type spec struct {
	Entry       int    `json:"entry"`
	Claim       string `json:"claim"`
	SharedClaim string `json:"sharedClaim"`
	Migrate     string `json:"migrate"`
	Flaw        string `json:"flaw"`
}

var flaws = []string{"crash", "crash", "hook", "invalid"}

func (f *fleet) home(t *testing.T) *harness.Namespace { return f.cluster.In(t, home) }

func (f *fleet) next() int {
	f.serial++
	return f.serial
}

// sometimes returns one of the choices once in so many times, and else "".
func sometimes(random *rand.Rand, times int, choices ...string) string {
	if random.IntN(times) > 0 {
		return ""
	}
	return pick(random, choices)
}

// change makes one move. The more often a move is listed, the likelier it is.
func (f *fleet) change(t *testing.T) {
	moves := []func(*testing.T){
		f.upgrade, f.upgrade, f.upgrade, f.upgrade, f.upgrade, f.upgrade, f.remove,
		f.tamper, f.tamper, f.meddle, f.meddle, f.impersonate, f.changePolicy,
		vaults{f}.change, vaults{f}.change, vaults{f}.change, vaults{f}.change, vaults{f}.change,
	}
	// Little else can happen under some policies, so they do not last.
	if p := f.policy(t); p.holdsUp() && f.random.IntN(4) == 0 {
		f.setPolicy(t, f.mended(p))
	}
	moves[f.random.IntN(len(moves))](t)
}

// upgrade gives a ledger a new image, and may give it other claims, a hook and a flaw. It installs one that is missing.
func (f *fleet) upgrade(t *testing.T) {
	name := pick(f.random, f.restless)
	f.apply(t, name, spec{
		Claim: name + pick(f.random, []string{"-old", "-new"}), SharedClaim: sometimes(f.random, 3, claimNames...),
		Migrate: sometimes(f.random, 4, "pre-upgrade", "post-upgrade"), Flaw: sometimes(f.random, 8, flaws...),
	})
}

func (f *fleet) apply(t *testing.T, name string, s spec) {
	s.Entry = f.next()
	f.home(t).Apply(manifestOf(ledger, name, s))
	f.tally["specs applied"]++
	if s.Flaw != "" {
		f.tally["specs with a flaw"]++
		f.flawed = append(f.flawed, name)
	}
}

func manifestOf(kind harness.Kind, name string, s spec) string {
	return fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s}, spec: %s}", harness.Group, kind.Name, name, harness.JSON(s))
}

func (f *fleet) remove(t *testing.T) {
	f.tally.count("resources deleted", f.delete(t, f.home(t), "ledger", pick(f.random, f.restless)))
}

// delete reports whether there was such an object.
func (f *fleet) delete(t *testing.T, ns *harness.Namespace, kind, name string) bool {
	o := ns.Get(kind + "/" + name)
	if isGoing(o) {
		return false
	}
	f.witness.ownDeletions[string(o.GetUID())] = true
	return succeeded(t, ns.Resource(kind).Delete(t.Context(), name, *metav1.NewPreconditionDeleteOptions(string(o.GetUID()))))
}

// succeeded passes over the errors that racing with the operator, or a fault, must bring.
func succeeded(t *testing.T, err error) bool {
	t.Helper()
	lostRace := apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	if err != nil && !lostRace && !strings.Contains(err.Error(), "failed calling webhook") {
		t.Fatal(err)
	}
	return err == nil
}

func (f *fleet) patch(t *testing.T, kind, name, patch string, subresource ...string) bool {
	t.Helper()
	_, err := f.home(t).Resource(kind).Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	return succeeded(t, err)
}

// tamper edits or deletes an object of a release.
func (f *fleet) tamper(t *testing.T) {
	name := pick(f.random, f.restless)
	var done bool
	switch kind := pick(f.random, []string{"cm", "deploy", "clusterrole"}); {
	case kind == "clusterrole", f.random.IntN(4) == 0:
		done = f.delete(t, f.home(t), kind, name)
	case kind == "cm":
		done = f.patch(t, kind, name, `{"data": {"books": "cooked"}}`)
	default:
		done = f.patch(t, kind, name, `{"spec": {"minReadySeconds": 599}}`)
	}
	f.tally.count("objects tampered with", done)
}

// meddle has a person make, keep, take or delete one of the claims that the releases contend for.
func (f *fleet) meddle(t *testing.T) {
	ns, name := f.home(t), pick(f.random, claimNames)
	claim := ns.Get("pvc/" + name)
	var done bool
	annotation := pick(f.random, []string{`"helm.sh/resource-policy": "keep"`, `"` + releaseName + `": "stranger"`})
	switch {
	case claim == nil:
		made := harness.Decode(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "+name+
			", labels: {witnessed: 'true'}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")[0]
		_, err := ns.Resource("pvc").Create(t.Context(), made, metav1.CreateOptions{})
		done = succeeded(t, err)
	case isKept(claim), !f.isWanted(t, claim.GetAnnotations()[releaseName]):
		// It is too late to mark one whose release is being uninstalled.
		done = f.delete(t, ns, "pvc", name)
	default:
		done = f.patch(t, "pvc", name, fmt.Sprintf(`{"metadata": {"resourceVersion": %q, "annotations": {%s}}}`, claim.GetResourceVersion(), annotation))
	}
	f.tally.count("claims meddled with", done)
}

func (f *fleet) isWanted(t *testing.T, name string) bool {
	return name != "" && !isGoing(f.home(t).Get("ledger/"+name))
}

// impersonate makes or deletes a resource with a steady ledger's name. One of another kind wants
// the same release, and one in another namespace the same ClusterRole.
func (f *fleet) impersonate(t *testing.T) {
	ns, kind, name := f.home(t), twin, pick(f.random, steady)
	if f.random.IntN(2) == 0 {
		ns, kind = f.cluster.In(t, abroad), ledger
	}
	if !f.delete(t, ns, kind.Name, name) {
		ns.Apply(manifestOf(kind, name, spec{Entry: f.next()}))
		f.tally["resources with a name that is taken"]++
	}
}

// runHooks ends the hooks' pods.
func (f *fleet) runHooks(t *testing.T) {
	for _, pod := range f.home(t).List("pod", "outcome") {
		if harness.Field(&pod, "/status/phase") == "Pending" {
			f.tally.count("hooks' pods run", f.report(t, &pod, fmt.Sprintf(`{"phase": %q}`, pod.GetLabels()["outcome"])))
		}
	}
}

// runPods stands in for the kubelets. It ends the hooks' pods, and says of a Receipt whether it works. It
// gets to each with a chance of one in slowness, so that a rollout that does not wait is seen to be too wide.
func (f *fleet) runPods(t *testing.T, slowness int) {
	f.runHooks(t)
	// Amid faults a migration is much slower than that, so that kills find it running.
	migrationSlowness := slowness * slowness * slowness
	vaults{f}.runCluster(t, migrationSlowness)
	receipts, err := f.home(t).Resource("receipt").List(t.Context(), metav1.ListOptions{})
	if !succeeded(t, err) {
		return
	}
	for _, r := range receipts.Items {
		if harness.Field(&r, "/status/observedGeneration") != r.GetGeneration() && rand.IntN(slowness) == 0 {
			f.report(t, &r, fmt.Sprintf(`{"observedGeneration": %d, "crashed": %v}`, r.GetGeneration(), harness.Field(&r, "/spec/crashes")))
		}
	}
}

// report sets the status of just this version of an object.
func (f *fleet) report(t *testing.T, o *unstructured.Unstructured, status string) bool {
	return f.patch(t, o.GetKind(), o.GetName(), fmt.Sprintf(`{"metadata": {"resourceVersion": %q}, "status": %s}`, o.GetResourceVersion(), status), "status")
}
