package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/test/harness"
)

// A ledger is one release, as it is meant to be.
type ledger struct {
	kind, name string
	entry      int
	// edits counts the edits to each kind of object. Too many would be taken for a fight.
	edits map[string]int
}

func (l *ledger) ref() string { return l.kind + "/" + l.name }

// fleet changes releases as their users would, and knows what must come of it.
type fleet struct {
	cluster   *harness.Cluster
	random    *rand.Rand
	namespace string
	witness   *witness
	// The inputs of the settled releases never change, so they must stay at revision 1.
	settled, active, deleted []*ledger
	done                     map[string]int
}

func newFleet(t *testing.T, cluster *harness.Cluster, random *rand.Rand) *fleet {
	f := &fleet{cluster: cluster, random: random, namespace: cluster.Namespace(t).Name, done: map[string]int{}}
	f.witness = startWitness(t, cluster, f.namespace)
	for i := range harness.Strategies {
		f.settled = append(f.settled, f.install(t, kindOf(i)))
		for range scale(1, 3) {
			f.active = append(f.active, f.install(t, kindOf(i)))
		}
	}
	return f
}

func (f *fleet) home(t *testing.T) *harness.Namespace { return f.cluster.In(t, f.namespace) }

func (f *fleet) install(t *testing.T, kind string) *ledger {
	l := &ledger{kind: kind, name: f.cluster.Unique("ledger"), entry: 1, edits: map[string]int{}}
	f.home(t).Create(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s}, spec: {entry: 1}}", harness.Group, kind, l.name))
	f.done["installs"]++
	return l
}

// change upgrades a release, tampers with it, or replaces it by a new one.
func (f *fleet) change(t *testing.T) {
	i := f.random.IntN(len(f.active))
	switch l, choice := f.active[i], f.random.IntN(10); {
	case choice < 4:
		l.entry++
		f.home(t).Patch(l.ref(), fmt.Sprintf("{spec: {entry: %d}}", l.entry))
		f.done["upgrades"]++
	case choice < 8:
		f.tamper(t, l, []string{"cm", "deploy", "clusterrole"}[f.random.IntN(3)])
	default:
		f.witness.release(l.name)
		f.home(t).Delete(l.ref())
		f.deleted, f.active[i] = append(f.deleted, l), f.install(t, l.kind)
		f.done["deletions"]++
	}
}

// editEachKind gives every strategy something to repair.
func (f *fleet) editEachKind(t *testing.T) {
	for _, l := range f.settled {
		f.tamper(t, l, "cm")
	}
}

func (f *fleet) tamper(t *testing.T, l *ledger, kind string) {
	l.edits[kind]++
	if l.edits[kind] > 4 {
		return
	}
	var err error
	if patch, ok := map[string]string{"cm": `{"data": {"entry": "cooked"}}`, "deploy": `{"spec": {"minReadySeconds": 599}}`}[kind]; ok {
		_, err = f.home(t).Resource(kind).Patch(t.Context(), l.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	} else {
		err = f.home(t).Resource(kind).Delete(t.Context(), l.name, metav1.DeleteOptions{})
	}
	switch {
	case err == nil:
		f.done["edits"]++
	case !apierrors.IsNotFound(err) && !strings.Contains(err.Error(), "failed calling webhook"):
		t.Fatal(err)
	}
}

// converge waits, with no help to the operator, until every release is as it is meant to be.
func (f *fleet) converge(t *testing.T) {
	t.Helper()
	home := f.home(t)
	for _, l := range f.settled {
		harness.Eventually(t, func() error {
			return errors.Join(l.check(home), home.Check(l.ref(), harness.Fields{"/status/deployedRelease/revision": 1}))
		})
	}
	for _, l := range f.active {
		harness.Eventually(t, func() error { return l.check(home) })
	}
	for _, l := range f.deleted {
		for _, ref := range []string{l.ref(), "clusterrole/" + l.name} {
			home.ExpectGone(ref)
		}
	}
	f.deleted = nil
	harness.Must(t, f.witness.verdict())
}

func (l *ledger) check(home *harness.Namespace) error {
	if err := home.Check(l.ref(), harness.Fields{
		"/status/observedGeneration":                l.entry,
		"/status/conditions/[type=Deployed]/status": "True",
		"/status/conditions/[type=Drifted]/reason":  "InSync",
		"/status/conditions/[type=ReleaseFailed]":   nil,
		"/status/conditions/[type=Irreconcilable]":  nil,
	}); err != nil {
		return err
	}
	var statuses []string
	for _, record := range home.List("secret", "owner=helm,name="+l.name) {
		statuses = append(statuses, record.GetLabels()["status"])
	}
	if len(statuses) != 1 || statuses[0] != "deployed" {
		return fmt.Errorf("the records of %s are %q, want one that is deployed", l.name, statuses)
	}
	return errors.Join(
		home.Check("cm/"+l.name, harness.Fields{"/data/entry": fmt.Sprint(l.entry)}),
		home.Check("deploy/"+l.name, harness.Fields{"/spec/minReadySeconds": l.entry}),
		home.Check("receipt/"+l.name, harness.Fields{"/spec/entry": l.entry}),
		home.Check("clusterrole/"+l.name, nil), home.Check("secret/"+l.name, nil), home.Check("pvc/"+l.name, nil))
}
