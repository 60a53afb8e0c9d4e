package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// converge waits until every release is as it is meant to be. The users take back what can never work. Nobody helps with the rest.
func (f *fleet) converge(t *testing.T) {
	t.Helper()
	if p := f.policy(t); p.holdsUp() {
		f.setPolicy(t, f.mended(p))
	}
	harness.Eventually(t, func() error {
		f.runPods(t, 1)
		f.witness.catchUp(t)
		faults := []error{f.dismissTwins(t), leftovers(f.witness.past), unrecorded(f.witness.past)}
		for _, name := range slices.Concat(steady, f.restless) {
			faults = append(faults, f.settle(t, name))
		}
		for _, name := range allVaults {
			if err := (vaults{f}).settle(t, name); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", name, err))
			}
		}
		return errors.Join(faults...)
	})
	f.flawed = nil
	f.witness.see(t, weather{refusing: false})
}

func (f *fleet) dismissTwins(t *testing.T) (err error) {
	for _, o := range slices.Concat(f.home(t).List("twin", ""), f.cluster.In(t, abroad).List("ledger", "")) {
		f.delete(t, f.cluster.In(t, o.GetNamespace()), o.GetKind(), o.GetName())
		err = fmt.Errorf("the %s %s/%s is still there", o.GetKind(), o.GetNamespace(), o.GetName())
	}
	return err
}

// settle gives a ledger a spec that can work, if it has none, and returns how it falls short.
func (f *fleet) settle(t *testing.T, name string) error {
	release, l := home+"/"+name, f.home(t).Get("ledger/"+name)
	var s spec
	harness.Must(t, json.Unmarshal([]byte(harness.JSON(harness.Field(l, "/spec"))), &s))
	shared, exists := f.witness.past.objects["PersistentVolumeClaim/"+s.SharedClaim]
	switch {
	case l != nil && isGoing(l):
		return fmt.Errorf("%s is not gone: %s", name, harness.JSON(harness.Field(l, "/status/conditions")))
	case l == nil, s.Flaw != "", exists && !shared.gone && shared.holder != release:
		f.apply(t, name, spec{Claim: name + "-old"})
		return fmt.Errorf("%s has a new spec", name)
	case reasonOf(l, "UpToDate") == "RolledBack" && slices.Contains(f.flawed, name):
		// Its own flaw may have failed a good recipe. Mended values alone do not try that again.
		f.patch(t, "ledger", name, fmt.Sprintf(`{"metadata": {"annotations": {"skeg.dev/reconcile-now": "%d"}}}`, s.Entry))
		return fmt.Errorf("%s has been asked to try again", name)
	case reasonOf(l, "UpToDate") == "Waiting" && f.waitsOutItsGate(t, l):
		f.delete(t, f.home(t), "ledger", name)
		return fmt.Errorf("%s has been deleted", name)
	}
	if err := errors.Join(checkStatus(l, "Current"), checkRelease(f.witness.past, release), f.checkRepairs(t, name)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// waitsOutItsGate is true of a ledger that was installed with a patch that crashes, and has got new values since.
// What was unhealthy before an upgrade gets the whole healthTimeout to recover, and that is an hour.
func (f *fleet) waitsOutItsGate(t *testing.T, l *unstructured.Unstructured) bool {
	crashes := harness.Field(f.home(t).Get("receipt/"+l.GetName()), "/spec/crashes") == true
	return crashes && reasonOf(l, "Deployed") == "AwaitingHealth"
}

func reasonOf(resource *unstructured.Unstructured, condition string) string {
	return fmt.Sprint(harness.Field(resource, "/status/conditions/[type="+condition+"]/reason"))
}

func checkStatus(l *unstructured.Unstructured, standing string) error {
	err := harness.Fields{
		"/status/observedGeneration":                l.GetGeneration(),
		"/status/conditions/[type=Ready]/status":    "True",
		"/status/conditions/[type=UpToDate]/reason": standing,
		"/status/conditions/[type=Drifted]/reason":  "InSync",
		"/status/conditions/[type=ReleaseFailed]":   nil,
		"/status/rollout":                           nil,
	}.Check(l)
	if err != nil {
		return fmt.Errorf("%w\nconditions: %s", err, harness.JSON(harness.Field(l, "/status/conditions")))
	}
	return nil
}

func (f *fleet) checkRepairs(t *testing.T, name string) error {
	return errors.Join(
		f.home(t).Check("cm/"+name, harness.Fields{"/data/books": "honest"}),
		f.home(t).Check("deploy/"+name, harness.Fields{"/spec/minReadySeconds": 1}))
}

// checkRelease wants one record, with the latest of everything, and the objects that it lists.
func checkRelease(p past, release string) error {
	revisions, asked := p.revisions[release], p.asked(release)
	if len(revisions) != 1 || revisions[0].state != accepted || revisions[0].edition != asked {
		return fmt.Errorf("the revisions are %+v, want one that is accepted with %s", revisions, asked)
	}
	for _, name := range revisions[0].objects {
		if o := p.objects[name]; o.gone || o.holder != release || o.edition != (edition{}) && o.edition != asked {
			return fmt.Errorf("%s is %+v, want %s", name, o, asked)
		}
	}
	return nil
}

// leftovers names the objects that a release has made and should have deleted or retained.
func leftovers(p past) error {
	var faults []error
	for release := range p.resources {
		if names := p.unlisted(release, p.revisions[release]); len(names) > 0 {
			faults = append(faults, fmt.Errorf("no record of %s lists %q", release, names))
		}
	}
	return errors.Join(faults...)
}
