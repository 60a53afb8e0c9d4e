package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/test/harness"
)

// The vaults are a second fleet, of databases. They have the default settings for data, versions that cannot be skipped,
// claims that grow, long hooks, holds and pins. This file has their users, and vaultjudge_test.go what the witness wants of them.
const bank = "bank"

var vault = harness.Kind{Name: "Vault"}

const (
	canaryVault = "gold"
	// pinnedVault stays at firstVersion.
	pinnedVault  = "lead"
	firstVersion = "3.0.1"

	vaultsAtOnce  = 2
	vaultFailures = 2
)

var (
	// followers change only by rollouts, after the canary.
	followers      = []string{"iron", "tin", "zinc"}
	restlessVaults = []string{"jade", "opal"}
	allVaults      = slices.Concat([]string{canaryVault, pinnedVault}, followers, restlessVaults)
)

// vaultWatch writes three versions of the vaults' chart. The last has the number and the flaw of the ledgers' chart.
func (c chart) vaultWatch(t *testing.T, cluster *harness.Cluster) string {
	write := func(version string, crashes bool) string {
		dir := cluster.TempDir(t)
		harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/vault")))
		return harness.WriteFiles(t, dir, map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: vault, version: " + version + "}", "values.yaml": fmt.Sprint("crashes: ", crashes),
		})
	}
	return fmt.Sprintf(`
- group: %s
  version: v1
  kind: Vault
  chart: %q
  versionFrom: spec.version
  values: {entry: "${spec.entry}", size: "${spec.size}"}
  olderCharts: [{chart: %q, upgrade: {from: 1.x}}, {chart: %q, upgrade: {from: "1.x || 2.x"}}]
  upgrade: {from: "2.x || 3.x", healthTimeout: 1h, hookTimeout: 1h, onUnhealthy: rollback}
  rollout: {first: {tier: canary}, maxConcurrent: %d, maxFailures: %d}
  drift: {maxHold: 2h}
  health:
    - {healthy: "true"}
    - {match: {kind: ConfigMap}, healthy: "object.data.crashes == 'false'", failed: "object.data.crashes == 'true'"}
`, harness.Group, write(vaultVersion(c.number), c.flaw != ""), write("1.0.0", false), write("2.0.0", false), vaultsAtOnce, vaultFailures)
}

func vaultVersion(chart int) string { return fmt.Sprint("3.0.", chart) }

// vaults are the users of the vaults. Like the [fleet], they remember nothing of the cluster.
type vaults struct{ *fleet }

type vaultSpec struct {
	Entry   int    `json:"entry"`
	Version string `json:"version"`
	// Size is in GiB.
	Size int64 `json:"size"`
}

func (v vaults) bank(t *testing.T) *harness.Namespace { return v.cluster.In(t, bank) }

func claimOfVault(name string) string { return "data-" + name + "-0" }

func (v vaults) change(t *testing.T) {
	moves := []func(*testing.T, string){v.changeVersion, v.changeVersion, v.grow, v.grow, v.remove, v.togglePin}
	if v.random.IntN(3) == 0 {
		v.edit(t, pick(v.random, allVaults))
		return
	}
	if name := pick(v.random, restlessVaults); v.bank(t).Get("vault/"+name) == nil {
		v.create(t, name)
	} else {
		moves[v.random.IntN(len(moves))](t, name)
	}
}

// create may first delete the claim that an earlier vault has left, so that the way from version 1 is taken again and again.
func (v vaults) create(t *testing.T, name string) {
	if v.random.IntN(2) == 0 {
		v.delete(t, v.bank(t), "pvc", claimOfVault(name))
	}
	spec := vaultSpec{Entry: v.next(), Size: 1}
	metadata := map[string]string{canaryVault: "labels: {tier: canary}", pinnedVault: "annotations: {skeg.dev/pin: " + firstVersion + "}"}[name]
	if claim := v.bank(t).Get("pvc/" + claimOfVault(name)); !isGoing(claim) {
		spec.Size = sizeOf(claim)
		v.tally["vaults made over retained data"]++
	} else if slices.Contains(restlessVaults, name) {
		spec.Version = "1.x"
	}
	v.bank(t).Create(fmt.Sprintf("{apiVersion: %s/v1, kind: Vault, metadata: {name: %s, %s}, spec: %s}", harness.Group, name, metadata, harness.JSON(spec)))
}

func sizeOf(claim *unstructured.Unstructured) int64 {
	size, _ := strconv.ParseInt(strings.TrimSuffix(fmt.Sprint(harness.Field(claim, "/spec/resources/requests/storage")), "Gi"), 10, 64)
	return size
}

func (v vaults) patch(t *testing.T, kind, name, patch string, subresource ...string) bool {
	t.Helper()
	_, err := v.bank(t).Resource(kind).Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	return succeeded(t, err)
}

// changeVersion may well ask for one that cannot be reached.
func (v vaults) changeVersion(t *testing.T, name string) {
	version := pick(v.random, []string{"", "1.x", "2.x", "3.x"})
	v.tally.count("versions asked for", v.patch(t, "vault", name, fmt.Sprintf(`{"spec": {"entry": %d, "version": %q}}`, v.next(), version)))
}

func (v vaults) grow(t *testing.T, name string) {
	claim := v.bank(t).Get("pvc/" + claimOfVault(name))
	if isGoing(claim) || harness.Field(claim, "/status/phase") != "Bound" {
		return
	}
	asked, _ := harness.Field(v.bank(t).Get("vault/"+name), "/spec/size").(int64)
	v.patch(t, "vault", name, fmt.Sprintf(`{"spec": {"entry": %d, "size": %d}}`, v.next(), max(asked, sizeOf(claim))+1))
}

// remove waits for the claim: one that Kubernetes makes after the uninstall would be no retained one.
func (v vaults) remove(t *testing.T, name string) {
	if !isGoing(v.bank(t).Get("pvc/" + claimOfVault(name))) {
		v.tally.count("vaults deleted", v.delete(t, v.bank(t), "vault", name))
	}
}

const pinAnnotation, holdAnnotation = "skeg.dev/pin", "skeg.dev/hold-until"

func (v vaults) togglePin(t *testing.T, name string) {
	resource := v.bank(t).Get("vault/" + name)
	pin := harness.Field(resource, "/status/versions/running")
	if resource != nil && resource.GetAnnotations()[pinAnnotation] != "" {
		pin = nil
	}
	v.tally.count("pins set", v.patch(t, "vault", name, fmt.Sprintf(`{"metadata": {"annotations": {%q: %s}}}`, pinAnnotation, harness.JSON(pin))) && pin != nil)
}

// edit writes a value that is like no other, now and then under a hold. If there is a hold already, it ends that.
func (v vaults) edit(t *testing.T, name string) {
	if v.endHold(t, name) {
		return
	}
	annotations := "{}"
	if v.random.IntN(3) == 0 {
		annotations = fmt.Sprintf("{%q: %q}", holdAnnotation, time.Now().Add(time.Hour).Format(time.RFC3339))
	}
	v.patch(t, "cm", name, fmt.Sprintf(`{"metadata": {"annotations": %s}, "data": {"lock": "edit-%d-"}}`, annotations, v.next()))
}

// endedHold is written in place of removing the annotation, so that the witness can tell who has ended a hold.
const endedHold = "2000-01-01T00:00:00Z"

func (v vaults) endHold(t *testing.T, name string) bool {
	return isHeld(v.bank(t).Get("cm/"+name)) && v.patch(t, "cm", name, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, holdAnnotation, endedHold))
}

func isHeld(o *unstructured.Unstructured) bool {
	return o != nil && o.GetAnnotations()[holdAnnotation] > endedHold
}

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
	standing := harness.Field(resource, "/status/conditions/[type=UpToDate]/reason")
	switch {
	case resource == nil:
		v.create(t, name)
		return errors.New("it has been made anew")
	case isGoing(resource):
		return fmt.Errorf("it is not gone: %s", harness.JSON(harness.Field(resource, "/status/conditions")))
	case name != pinnedVault && resource.GetAnnotations()[pinAnnotation] != "":
		v.togglePin(t, name)
		return errors.New("its pin has been removed")
	case standing == "NoUpgradePath" && harness.Field(resource, "/spec/version") != "":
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
