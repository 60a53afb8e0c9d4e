package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// This file has what brings the vaults to rest.

// runCluster stands in for a provisioner, and for the kubelets of the migrations. It ends each of those with a chance of one in slowness.
func (v vaults) runCluster(t *testing.T, slowness int) {
	for _, claim := range v.bank(t).List("pvc", "") {
		if harness.Field(&claim, "/status/phase") == "Pending" {
			v.bank(t).Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-%[1]s}, spec: {storageClassName: growing,
				accessModes: [ReadWriteOnce], capacity: {storage: %[2]dGi}, csi: {driver: disk.test, volumeHandle: %[1]q},
				claimRef: {namespace: %[3]s, name: %[4]s, uid: %[1]q}}}`, claim.GetUID(), sizeOf(&claim), bank, claim.GetName()))
		}
	}
	for _, pod := range v.bank(t).List("pod", "migrates") {
		if harness.Field(&pod, "/status/phase") == "Pending" && rand.IntN(slowness) == 0 {
			v.patch(t, "pod", pod.GetName(), fmt.Sprintf(`{"metadata": {"resourceVersion": %q}, "status": {"phase": "Succeeded"}}`, pod.GetResourceVersion()), "status")
		}
	}
}

// settle takes back what keeps a vault from being up to date, and returns how it falls short.
func (v vaults) settle(t *testing.T, name string) error {
	ns := v.bank(t)
	resource := ns.Get("vault/" + name)
	switch {
	case resource == nil:
		v.create(t, name)
		return errors.New("it has been made anew")
	case isGoing(resource):
		return fmt.Errorf("it is not gone: %s", harness.JSON(harness.Field(resource, "/status/conditions")))
	case name != pinnedVault && resource.GetAnnotations()[pinAnnotation] != "":
		v.togglePin(t, name)
		return errors.New("its pin has been removed")
	case reasonOf(resource, "UpToDate") == "NoUpgradePath" && harness.Field(resource, "/spec/version") != "":
		v.patch(t, "vault", name, `{"spec": {"version": ""}}`)
		return errors.New("it has asked for the latest version")
	}
	v.endHold(t, name)
	wantedStanding := "Current"
	if name == pinnedVault && v.witness.past.latest.chart > 1 {
		wantedStanding = "Pinned"
	}
	size := fmt.Sprint(harness.Field(resource, "/spec/size"), "Gi")
	return errors.Join(
		checkStatus(resource, wantedStanding),
		ns.Check("cm/"+name, harness.Fields{"/data/lock": intact, "/data/entry": fmt.Sprint(harness.Field(resource, "/spec/entry"))}),
		ns.Check("sts/"+name, harness.Fields{"/spec/volumeClaimTemplates/0/spec/resources/requests/storage": size}),
		ns.Check("pvc/"+claimOfVault(name), harness.Fields{"/spec/resources/requests/storage": size, "/metadata/labels/skeg.dev~1retained": nil}),
	)
}
