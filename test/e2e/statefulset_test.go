package e2e

import (
	"fmt"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	claimSize    = "/spec/resources/requests/storage"
	templateSize = "/spec/volumeClaimTemplates/0" + claimSize
	memberImage  = "/spec/containers/0/image"
	// growingSet has no count of its own, and an image that cannot be pulled while the version is "bad".
	growingSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {serviceName: db, selector: {matchLabels: {app: db}},
		persistentVolumeClaimRetentionPolicy: {whenDeleted: {{ .Values.whenDeleted | default "Retain" }} },
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: server,
			image: "{{ if eq .Values.version "bad" }}` + harness.Unpullable + `{{ end }}db:{{ .Values.version }}"}]}},
		volumeClaimTemplates: [{metadata: {name: {{ .Values.template | default "data" }}, labels: {region: {{ .Values.region }} }},
			spec: {storageClassName: {{ .Release.Namespace }}, accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.disk }} }}}}]}}`
)

// installDatabase returns a release of [growingSet] whose two members run on bound claims of 1Gi.
func (r *release) installDatabase(values string, expandable bool, more ...string) *release {
	r.t.Helper()
	r.Create(fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: disk.test, allowVolumeExpansion: %t}", r.Name, expandable))
	for i := range 2 {
		r.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]d},
			spec: {storageClassName: %[1]s, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.test, volumeHandle: v%[2]d}}}`, r.Name, i))
	}
	r.KeepRunningPods()
	r.install("disk: 1Gi, "+values, append([]string{growingSet}, more...)...)
	r.scale("sts/db", 2)
	r.Expect("sts/db", fields{"/status/readyReplicas": 2})
	for _, claim := range databaseClaims {
		r.Expect(claim, fields{"/status/phase": "Bound"})
		r.keep(claim, uid)
		r.always(claim, fields{"/metadata/deletionTimestamp": nil})
	}
	r.ExpectCondition(r.cr, "Ready", "True", "")
	return r
}

var databaseClaims = []string{"pvc/data-db-0", "pvc/data-db-1"}

func (r *release) keepMembers() {
	r.t.Helper()
	for _, pod := range []string{"pod/db-0", "pod/db-1"} {
		r.keep(pod, uid)
	}
}

// finishGrowing does what a resizer would.
func (r *release) finishGrowing(size string) {
	r.t.Helper()
	for _, claim := range databaseClaims {
		r.Expect(claim, fields{claimSize: size})
		r.Patch(claim, "{status: {capacity: {storage: "+size+"}}}", "status")
	}
}

func databaseRole(w watch, without string) []rbacv1.PolicyRule {
	needs := []rbacv1.PolicyRule{
		allow("get list watch patch", "", "persistentvolumeclaims"), allow("list watch delete", "", "pods"), allow("get list watch", "storage.k8s.io", "storageclasses"),
	}
	return append(scaffoldedRole(w), slices.DeleteFunc(needs, func(rule rbacv1.PolicyRule) bool { return rule.Resources[0] == without })...)
}

func TestALargerClaimTemplateGrowsTheClaimsUnderRunningPods(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), User: cluster.User(t, databaseRole(w, "")...), Args: []string{withoutTimer}})
	for _, whenDeleted := range []string{"Retain", "Delete"} {
		t.Run(whenDeleted, func(t *testing.T) {
			t.Parallel()
			r := w.release(t).installDatabase("whenDeleted: "+whenDeleted, true)
			r.keepMembers()
			r.set("disk: 2Gi")
			r.want("sts/db", fields{templateSize: "2Gi", "/spec/replicas": 2, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted": whenDeleted})
			r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", "data-db-0 is growing")
			r.finishGrowing("2Gi")
			r.ExpectCondition(r.cr, "Ready", "True", "")

			r.set("disk: 1Gi")
			r.wantComplaint("StatefulSet")
			r.verify()
		})
	}
}

func TestAClaimThatCannotGrowRefusesTheUpgradeBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	for without, cause := range map[string]string{
		"nothing": "allowVolumeExpansion", "storageclasses": `"storageclasses"`, "persistentvolumeclaims": `"persistentvolumeclaims"`, "pods": `"pods"`,
	} {
		t.Run("without "+without, func(t *testing.T) {
			t.Parallel()
			w := newWatch(t, "drift: {onImmutable: recreate}")
			cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), User: cluster.User(t, databaseRole(w, without)...), Args: []string{withoutTimer}})
			r := w.release(t).installDatabase("", without != "nothing", countedHook("pre-upgrade"))
			r.keep("sts/db", uid)
			r.keep("pvc/data-db-0", claimSize)
			r.set("disk: 2Gi")
			r.wantComplaint(cause)
			r.expectHookRuns(0)
			r.verify()
		})
	}
}

func TestAKillBetweenTheDeletionAndTheCreationOfASetCostsNoPod(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).installDatabase("whenDeleted: Delete", true)
	r.keepMembers()
	// This keeps the old set in the way of the new one.
	r.Patch("sts/db", "{metadata: {finalizers: [test.skeg.dev/hold]}}")
	r.set("disk: 2Gi")
	r.Expect("sts/db", fields{"/metadata/deletionTimestamp": harness.Present, "/metadata/finalizers/#": 1})
	operator.Kill()
	r.Patch("sts/db", "{metadata: {finalizers: null}}")
	r.ExpectGone("sts/db")

	operator.Start(t)
	r.want("sts/db", fields{templateSize: "2Gi", "/spec/replicas": 2, "/status/readyReplicas": 2})
	r.finishGrowing("2Gi")
	r.ExpectCondition(r.cr, "Ready", "True", "")
	r.wantRevision(2)
	r.verify()
}

func TestARollbackBringsAStuckPodBackOverClaimsThatHaveGrown(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "upgrade: {healthTimeout: 15s, onUnhealthy: rollback}")
	cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), User: cluster.User(t, databaseRole(w, "")...), Args: []string{withoutTimer}})
	r := w.release(t).installDatabase("", true)
	r.keep("pod/db-0", uid)
	r.set("disk: 2Gi, version: bad")
	r.finishGrowing("2Gi")
	r.Expect("pod/db-1", fields{memberImage: harness.Unpullable + "db:bad"})

	r.ExpectEvent("PodReplaced", "db-1")
	r.want("pod/db-1", fields{memberImage: "db:v1"})
	r.want("sts/db", fields{templateSize: "1Gi", "/status/readyReplicas": 2})
	r.want("pvc/data-db-1", fields{claimSize: "2Gi"})
	r.verify()
}

func TestANewRevisionReplacesAPodThatHasNeverWorked(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	r := w.release(t)
	r.KeepRunningPods()
	r.install("disk: 1Gi, version: bad", growingSet)
	r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", "cannot pull")
	r.set("version: v2")
	r.Expect("pod/db-0", fields{memberImage: "db:v2"})
	r.ExpectCondition(r.cr, "Ready", "True", "")
}

func TestASetThatIsRecreatedForALabelKeepsItsPods(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {onImmutable: recreate}")
	w.operate(t, withoutTimer)
	r := w.release(t).installDatabase("", false)
	r.keepMembers()
	r.set("region: west")
	r.Expect("sts/db", fields{"/spec/volumeClaimTemplates/0/metadata/labels/region": "west", "/status/readyReplicas": 2})
	r.ExpectCondition(r.cr, "Ready", "True", "")
	r.verify()
}

// An install that is interrupted twice has no record of the size that it wrote either.
func TestClaimsGrowWithNoRecordOfTheirSize(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).installDatabase("", true)
	r.keepMembers()
	operator.Stop(t)
	r.Delete("secret/sh.helm.release.v1.main.v1")
	r.set("disk: 2Gi")
	operator.Start(t)
	r.finishGrowing("2Gi")
	r.want("sts/db", fields{templateSize: "2Gi"})
	r.wantDrifted("False", "InSync")
	r.verify()
}

func TestANewSetGrowsTheClaimsThatAnEarlierOneHasLeft(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), User: cluster.User(t, databaseRole(w, "")...), Args: []string{withoutTimer}})
	makeAgainLarger := func(t *testing.T, expandable bool) *release {
		r := w.release(t).installDatabase("", expandable)
		r.Delete(r.cr)
		r.ExpectGone(r.cr)
		r.install("disk: 2Gi", growingSet)
		return r
	}
	t.Run("that can grow", func(t *testing.T) {
		t.Parallel()
		r := makeAgainLarger(t, true)
		r.finishGrowing("2Gi")
		r.ExpectCondition(r.cr, "Ready", "True", "")
		r.verify()
	})
	t.Run("that cannot", func(t *testing.T) {
		t.Parallel()
		r := makeAgainLarger(t, false)
		r.ExpectEvent("ClaimNotGrown", "data-db-0 cannot grow to 2Gi", "allowVolumeExpansion")
		r.want("pvc/data-db-0", fields{claimSize: "1Gi", "/metadata/labels/skeg.dev~1retained": nil})
		r.ExpectCondition(r.cr, "Ready", "True", "")
		r.verify()
	})
}

func TestASetThatIsMadeAnewGrowsTheClaimsThatItTakesBack(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {onImmutable: recreate}")
	w.operate(t, withoutTimer)
	r := w.release(t).installDatabase("", true)
	r.set("template: other")
	r.Expect(r.cr, fields{"/status/deployedRelease/revision": 2})
	r.set("template: data, disk: 2Gi")
	r.finishGrowing("2Gi")
	r.verify()
}

// Growing cannot be undone, and nobody has asked for it.
func TestAdoptingASetGrowsNoClaim(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "adopt: true")
	operator := w.operate(t, withoutTimer)
	r := w.release(t).installDatabase("", true)
	r.keepMembers()
	r.keep("sts/db", uid)
	operator.Stop(t)
	r.Delete("secret/sh.helm.release.v1.main.v1")
	r.Patch("sts/db", "{metadata: {labels: null, annotations: null, ownerReferences: null}}")
	r.set("disk: 2Gi")
	operator.Start(t)
	r.wantDrifted("True", "ImmutableField")
	for _, claim := range databaseClaims {
		r.want(claim, fields{claimSize: "1Gi"})
	}
	r.verify()
}
