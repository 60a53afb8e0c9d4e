package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	retainedLabel = "/metadata/labels/skeg.dev~1retained"
	deletesData   = "data: {whenDropped: delete, whenDeleted: delete}"
)

var (
	// ledger is a StatefulSet with a claim for each pod. $POLICY is what its deletion does to those.
	ledger = workload("StatefulSet", "ledger", "serviceName: ledger, persistentVolumeClaimRetentionPolicy: {whenDeleted: $POLICY}, "+
		"volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],",
		serverContainer)
	// credentials uses one generated password in two Secrets, and in a checksum.
	credentials = "{{ $password := randAlphaNum 20 }}" +
		object("Secret", "db", "data: {password: {{ b64enc $password }}}") + "---\n" +
		object("Secret", "client", `stringData: {url: "db://app:{{ $password }}@{{ .Values.region }}/app"}`) + "---\n" +
		object("ConfigMap", "checksum", "data: {sum: {{ sha256sum $password | quote }}}")
)

const ledgerClaim = "pvc/data-ledger-0"

func ledgerThat(policy string) string {
	return strings.Replace(ledger, "$POLICY", policy, 1)
}

func asHook(template, name, annotations string) string {
	return strings.Replace(template, "name: "+name, "name: "+name+", annotations: {"+annotations+"}", 1)
}

// gears is a CRD in a group of the release's own.
const gears = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "gears.{{ .Release.Namespace }}.example.com"}
spec:
  group: "{{ .Release.Namespace }}.example.com"
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

func (r *release) wantRetained(ref string) {
	r.t.Helper()
	r.want(ref, fields{retainedLabel: "true", owners: nil, "/metadata/annotations/skeg.dev~1retained-from": harness.Containing(r.Name + "/" + r.name)})
}

// secretText returns the decoded value of a Secret's key.
func (r *release) secretText(name, key string) string {
	r.t.Helper()
	encoded, _ := r.field("secret/"+name, "/data/"+key).(string)
	text, err := base64.StdEncoding.DecodeString(encoded)
	harness.Must(r.t, err)
	return string(text)
}

// wantOnePassword checks that all that credentials renders goes by one password, and returns that.
func (r *release) wantOnePassword(region string) string {
	r.t.Helper()
	password := r.secretText("db", "password")
	url := base64.StdEncoding.EncodeToString([]byte("db://app:" + password + "@" + region + "/app"))
	r.want("secret/client", fields{"/data/url": url})
	r.want("cm/checksum", fields{"/data/sum": fmt.Sprintf("%x", sha256.Sum256([]byte(password)))})
	return password
}

var dataScenarios = []scenario{
	{name: "dropped data is retained, reported and taken back", objects: objects(note("page"), onlyIn("nowhere", plainDisk+"---\n"+token)), revision: 3, steps: steps(
		func(r *release) {
			r.spared("pvc/disk")
			r.keep("secret/token", uid, "/data")
			r.set("region: west")
			r.wantRetained("pvc/disk")
			r.wantRetained("secret/token")
			r.want(r.cr, fields{"/status/retained": harness.YAML(fmt.Sprintf(
				"[{apiVersion: v1, kind: PersistentVolumeClaim, namespace: %s, name: disk}, {apiVersion: v1, kind: Secret, namespace: %[1]s, name: token}]", r.Name))})
			r.ExpectEvent("DataRetained", "/disk")
			r.operator.ExpectMetric(r.t, 1, "skeg_retained_objects", "object_kind=PersistentVolumeClaim")
		},
		func(r *release) {
			r.set("region: nowhere")
			r.wantRevision(3)
			r.want("pvc/disk", fields{retainedLabel: nil})
			r.want(r.cr, fields{"/status/retained": nil})
		})},
	{name: "retained data that is deleted leaves the status", under: once, objects: objects(note("page"), onlyIn("nowhere", plainDisk)), revision: 2, steps: steps(
		func(r *release) {
			r.set("region: west")
			r.want(r.cr, fields{"/status/retained/0/name": "disk"})
		},
		func(r *release) {
			r.Delete("pvc/disk")
			r.want(r.cr, fields{"/status/retained": nil})
		})},
	{name: "a rollback retains the claim that the upgrade has made", under: once, watchKeys: deletesData, failing: true,
		objects: objects(note("page"), onlyIn("west", plainDisk), failingHook("post-upgrade")),
		steps: steps(func(r *release) {
			r.set("region: west")
			r.ExpectEvent("DataRetained", "/disk")
			r.spared("pvc/disk")
		}, func(r *release) { r.ExpectEvent("RollbackSuccessful") })},
	{name: "a resource that is made again finds its claims and its password", under: once, objects: objects(ledgerThat("Delete"), credentials, countedHook("pre-install")),
		steps: steps(
			func(r *release) {
				r.Expect(ledgerClaim, fields{owners + "/0/kind": "StatefulSet"})
				r.spared(ledgerClaim)
				r.keep("secret/db", uid, "/data")
				r.remove()
				r.wantGone("sts/ledger")
				r.wantGone("cm/checksum")
				r.wantRetained(ledgerClaim)
				r.wantRetained("secret/db")
			},
			func(r *release) {
				r.create("", ledgerThat("Delete"), credentials, countedHook("pre-install"))
				r.wantRevision(1)
				r.wantOnePassword("nowhere")
				r.want(ledgerClaim, fields{retainedLabel: nil})
				r.want(r.cr, fields{"/status/retained": nil})
				r.expectHookRuns(1)
			})},
	{name: "a claim that was restored by hand is the set's too", under: once, objects: objects(ledgerThat("Retain"), token), revision: uninstalled,
		given: func(r *release) { r.Create(strings.Replace(plainDisk, "disk", "data-ledger-0", 1)) },
		steps: steps(func(r *release) {
			r.remove()
			r.wantRetained(ledgerClaim)
			r.wantRetained("secret/token")
		})},
	{name: "a set that is made anew without its claim template leaves the claims retained", under: once, revision: 2,
		rules:   []string{rule("kind: StatefulSet", "onImmutable: recreate")},
		objects: objects(onlyIn("nowhere", ledgerThat("Retain")), onlyIn("west", workload("StatefulSet", "ledger", "serviceName: ledger,", serverContainer))),
		steps: steps(func(r *release) {
			r.spared(ledgerClaim)
			r.set("region: west")
			r.wantRetained(ledgerClaim)
		})},
	{name: "a set that is told to delete its claims loses its owner", under: once, objects: objects(ledgerThat("Retain")), steps: steps(func(r *release) {
		r.pause()
		r.Patch("sts/ledger", "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
		r.want("sts/ledger", fields{owners: nil})
	})},
	{name: "a hook's credentials lose their owner when the release gains a claim", under: once, revision: 2,
		objects: objects(asHook(token, "token", "helm.sh/hook: pre-install"), onlyIn("west", plainDisk)),
		steps: steps(func(r *release) {
			r.Expect("secret/token", fields{owners: harness.Present})
			r.set("region: west")
			r.want("secret/token", fields{owners: nil})
		})},
	{name: "the credentials of a wanted claim are not deleted on request", under: once, watchKeys: deletesData, revision: 2,
		objects: objects(plainDisk, onlyIn("nowhere", token)),
		steps: steps(func(r *release) {
			r.set("region: west")
			r.wantRetained("secret/token")
		})},
	{name: "a claim that a repair adopts is not deleted on request", under: once, watchKeys: deletesData + ", adopt: true", objects: objects(plainDisk), revision: uninstalled,
		steps: steps(func(r *release) {
			r.Patch("pvc/disk", "{metadata: {labels: null, annotations: null}}")
			r.Expect("pvc/disk", fields{"/metadata/annotations/meta.helm.sh~1release-name": r.name})
			r.remove()
			r.wantRetained("pvc/disk")
		})},
	{name: "credentials go with a release that has no claim", under: once, objects: objects(credentials), revision: uninstalled, steps: steps(func(r *release) {
		r.want("secret/db", fields{owners + "/0/name": r.name})
		clear(r.wanted)
		r.remove()
		r.wantGone("secret/db")
	})},
	{name: "a generated password lasts until it is to be drawn anew", objects: objects(credentials), revision: 3, noDrift: true, steps: steps(
		func(r *release) {
			before := r.secretText("db", "password")
			r.set("region: west")
			r.wantRevision(2)
			if r.wantOnePassword("west") != before {
				r.t.Fatalf("an unrelated value has changed the password")
			}
		},
		func(r *release) {
			before := r.secretText("db", "password")
			r.annotate("skeg.dev/regenerate: once")
			r.wantRevision(3)
			if r.wantOnePassword("west") == before {
				r.t.Fatalf("the password was not drawn anew")
			}
			r.keep("secret/db", "/data")
			r.annotate("skeg.dev/regenerate: null")
		})},
	{name: "a hook's generated password lasts too", under: once, revision: 2,
		objects: objects(tuning, asHook(token, "token", "helm.sh/hook: 'pre-install,pre-upgrade'")),
		steps: steps(func(r *release) {
			before := r.field("secret/token", "/data")
			r.set("region: west")
			r.wantRevision(2)
			r.want("secret/token", fields{"/data": before})
		})},
	{name: "a password that is set by hand is never read as YAML", under: once, failing: true, rules: []string{rule("kind: Secret", "mode: disabled")},
		objects: objects(tuning, "{{ $password := randAlphaNum 20 }}"+object("Secret", "db", "data: {password: {{ b64enc $password }}}")+"---\n"+
			object("ConfigMap", "copy", "data:\n  password: x{{ $password }}")),
		steps: steps(func(r *release) {
			r.Patch("secret/db", `{stringData: {password: "open\n  admin: granted"}}`)
			r.keep("cm/copy", "/data")
			r.set("region: west")
			r.wantComplaint("skeg.dev/regenerate")
		})},
	{name: "data is deleted on request, and named", under: once, watchKeys: deletesData, revision: uninstalled,
		objects: objects(token, ledgerThat("Delete"), onlyIn("nowhere", plainDisk)),
		steps: steps(
			func(r *release) {
				r.Expect(ledgerClaim, fields{owners + "/0/kind": "StatefulSet"})
				r.set("region: west")
				r.wantGone("pvc/disk")
				r.ExpectEvent("DataDeleted", "/disk")
				r.expectHistory("2 deployed")
			},
			func(r *release) {
				r.remove()
				r.wantGone(ledgerClaim)
				r.wantGone("secret/token")
			})},
	{name: "what was only adopted is not deleted on request", under: once, watchKeys: deletesData + ", adopt: true", objects: objects(disk), revision: uninstalled,
		given: func(r *release) { r.Create(plainDisk) },
		steps: steps(func(r *release) {
			r.spared("pvc/disk")
			r.remove()
			r.wantRetained("pvc/disk")
		})},
	{name: "a namespace that holds a wanted object is not deleted on request", under: once, watchKeys: deletesData, revision: 2,
		objects: objects(onlyIn("nowhere", object("Namespace", `"{{ .Release.Namespace }}-annex"`)), note(`page, namespace: "{{ .Release.Namespace }}-annex"`)),
		steps: steps(func(r *release) {
			r.spared("ns/" + r.Name + "-annex")
			r.set("region: west")
			r.ExpectEvent("DataRetained", "-annex/page would be deleted with it")
		})},
	{name: "a hook does not take someone else's claim", under: once, notInstalled: true, revision: uninstalled,
		objects: objects(asHook(disk, "disk", "helm.sh/hook: pre-install")),
		given:   func(r *release) { r.Create(plainDisk) },
		steps: steps(func(r *release) {
			r.wantComplaint("/disk has no owner")
			r.spared("pvc/disk")
			r.remove()
			r.want("pvc/disk", fields{retainedLabel: nil})
		})},
	{name: "a hook reuses its claim, and deletes only one that it has just made", under: once, revision: 2,
		objects: objects(tuning, asHook(plainDisk, "disk", "helm.sh/hook: 'pre-install,pre-upgrade'"),
			strings.Replace(asHook(plainDisk, "disk", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded"), "disk", "scratch", 1)),
		steps: steps(func(r *release) {
			r.spared("pvc/disk")
			r.set("region: west")
			r.wantRevision(2)
			r.ExpectEvent("DataDeleted", "/scratch")
			r.wantGone("pvc/scratch")
		})},
	{name: "a CRD that is rendered only while its API is missing stays", under: once, noDrift: true,
		objects: objects(`{{ if not (.Capabilities.APIVersions.Has (print .Release.Namespace ".example.com/v1")) }}` + gears + "{{ end }}"),
		steps:   steps(func(r *release) { r.always("crd/gears."+r.Name+".example.com", fields{retainedLabel: nil}) })},
	{name: "keep takes the owner off under a pause", under: once, objects: objects(note("page")), steps: steps(func(r *release) {
		r.pause()
		r.Patch("cm/page", "{metadata: {annotations: {helm.sh/resource-policy: keep}}}")
		r.want("cm/page", fields{owners: nil})
	})},
}

// TestTheDataOfAnEarlierVersionIsProtected goes from v0.2.0, which put an owner reference on data, to this version.
func TestTheDataOfAnEarlierVersionIsProtected(t *testing.T) {
	old := filepath.Join(harness.Released(t, "v0.2.0"), "skeg")
	t.Parallel()
	w := newWatch(t)
	operator := cluster.NewOperator(t, harness.OperatorOptions{Program: old, Watches: w.String(), Args: []string{withoutTimer}})
	operator.RunIn(t, cluster.Namespace(t).Name)
	operator.Start(t)
	scratch := strings.Replace(asHook(plainDisk, "disk", "helm.sh/hook: pre-install"), "disk", "scratch", 1)
	r := w.release(t).install("", plainDisk, scratch, credentials, login)
	r.Expect("pvc/disk", fields{owners: harness.Present})
	r.pause()
	r.keep("secret/db", uid, "/data")
	r.spared("pvc/disk")
	operator.Stop(t)

	operator.Program = filepath.Join(harness.Bin(t), "skeg")
	operator.Start(t)
	for _, ref := range []string{"pvc/disk", "pvc/scratch", "secret/db"} {
		r.want(ref, fields{owners: nil})
	}

	// Once a render has shown that it holds no generated value, a Secret has its owner again.
	r.resume()
	r.want("secret/login", fields{owners + "/0/name": r.name})
	operator.AwaitIdle(t)
	r.verify()
	r.expectHistory("1 deployed")
	r.expectNoDriftEvent()

	r.set("region: west")
	r.wantRevision(2)
	r.wantOnePassword("west")
	r.verify()
}

// TestDataThatIsMarkedToBeKeptSurvivesGoingBack takes the step that the changelog gives for going back to v0.2.0.
func TestDataThatIsMarkedToBeKeptSurvivesGoingBack(t *testing.T) {
	old := filepath.Join(harness.Released(t, "v0.2.0"), "skeg")
	t.Parallel()
	w := newWatch(t, "maxHistory: 3")
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), Args: []string{withoutTimer}})
	operator.RunIn(t, cluster.Namespace(t).Name)
	operator.Start(t)
	marked, unmarked := w.release(t), w.release(t)
	formerDisk := strings.Replace(plainDisk, "disk", "former", 1)
	for _, r := range []*release{marked, unmarked} {
		r.install("", plainDisk, credentials, formerDisk)
		r.setTemplate(2, "")
		r.Expect("pvc/former", fields{"/metadata/labels/skeg.dev~1retained": "true"})
		r.wantRevision(2)
	}
	operator.AwaitIdle(t)
	operator.Stop(t)

	marked.Kubectl("annotate", "pvc,secret", "--selector=app.kubernetes.io/managed-by=Helm", "helm.sh/resource-policy=keep")
	operator.Program = old
	operator.Start(t)
	for _, r := range []*release{marked, unmarked} {
		r.setTemplate(2, formerDisk)
		r.wantRevision(3)
		r.Delete(r.cr)
		r.ExpectGone(r.cr)
	}
	for _, ref := range []string{"pvc/disk", "pvc/former", "secret/db"} {
		unmarked.ExpectGone(ref)
		harness.Must(t, marked.Check(ref, fields{"/metadata/deletionTimestamp": nil, owners: nil}))
	}
}
