package chaos

import (
	"fmt"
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
