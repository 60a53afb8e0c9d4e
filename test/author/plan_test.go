package author_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	keptParts = `{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }} }, stringData: {token: {{ randAlphaNum 20 }}, password: hunter2-EDITION}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: {{ .Release.Name }} }, spec: {replicas: 0, selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: web, image: "web:EDITION", imagePullPolicy: {{ .Values.pull | default "Never" }} }]}}}}
---
`
	oldParts = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: {{ .Release.Name }}, labels: {class: "{{ .Values.disk.class }}"}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	newParts = `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}-migrate, annotations: {helm.sh/hook: pre-upgrade}}}`
)

// edition writes an operator whose chart has a version, and some parts beside those that every version has.
func edition(t *testing.T, kind, version, parts string) shell {
	t.Helper()
	sh := project(t, kind, "  rollout: {first: {tier: canary}}\n  health: [{healthy: 'true'}]\n", "")
	harness.WriteFiles(t, sh.dir, map[string]string{
		"chart/Chart.yaml":         "{apiVersion: v2, name: parts, version: " + version + "}",
		"chart/templates/all.yaml": strings.ReplaceAll(keptParts, "EDITION", version) + parts,
	})
	return sh
}

// deploy installs the releases one, two and three, of which the first is a canary.
func deploy(t *testing.T, kind string, sh shell) (*harness.Namespace, *harness.Operator) {
	t.Helper()
	cluster.DefineKind(t, harness.Kind{Name: kind})
	ns := cluster.Namespace(t)
	operator := cluster.NewOperator(t, harness.OperatorOptions{WatchesFile: filepath.Join(sh.dir, "watches.yaml")})
	operator.RunIn(t, ns.Name)
	operator.Start(t)
	for name, tier := range map[string]string{"one": "canary", "two": "main", "three": "main"} {
		ns.Create(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s, labels: {tier: %s}}, spec: {disk: {class: fast}}}", harness.Group, kind, name, tier))
		ns.ExpectCondition(kind+"/"+name, "Ready", "True", "")
	}
	operator.AwaitIdle(t)
	return ns, operator
}

func TestPlan(t *testing.T) {
	t.Parallel()
	current, _ := edition(t, "Mill", "1.0.0", oldParts).as(t, "*")
	ns, _ := deploy(t, "Mill", current)
	current.skeg(t, 0, "plan", "-A").says("Planned 3 releases: 0 would change")

	next, user := edition(t, "Mill", "2.0.0", newParts).as(t, "*")
	next.skeg(t, 1, "plan", "-A").says(
		"upgrade from chart version 1.0.0 to 2.0.0", "The same for 3 releases in all", "+ create ConfigMap/one", "image: web:2.0.0",
		"= retain PersistentVolumeClaim/one", "Rolls: Deployment/one", "Hook: ConfigMap/one-migrate (pre-upgrade)",
		"Warning:", "disk.class", "password: '*** (after)'", "3 objects would be retained",
	).omits("hunter2", "Random:", "token: '*** (after)'", "Deployment/two")
	next.skeg(t, 1, "plan", "mill/two", "-n", ns.Name, "-o", "json").reports(harness.Fields{
		"/changing": 1, "/items/0/to": "2.0.0", "/items/0/objects/[kind=PersistentVolumeClaim]/action": "retain", "/items/0/rolling/0/name": "two",
	})
	harness.WriteFiles(t, next.dir, map[string]string{"policy.yaml": "- {group: " + harness.Group + ", kind: Mill, data: {whenDropped: delete}}"})
	next.skeg(t, 1, "plan", "-A", "--policy-file", "policy.yaml").says("- delete PersistentVolumeClaim/one DATA LOSS", "DATA WOULD BE LOST with 3 objects")
	next.skeg(t, 1, "plan", "mill/two", "-n", ns.Name, "--policy-file", "policy.yaml", "-o", "json").reports(harness.Fields{
		"/items/0/objects/[kind=PersistentVolumeClaim]/losesData": true,
	})
	expectNoWrites(t, user)

	resource := "{apiVersion: " + harness.Group + "/v1, kind: Mill, metadata: {name: %s}, spec: {disk: {class: fast}, pull: %s}}"
	current.stdin = fmt.Sprintf(resource, "one", "Sometimes")
	current.skeg(t, 2, "plan", "-f", "-", "-n", ns.Name).says("Refused:", `Unsupported value: "Sometimes"`, "1 would fail")
	current.stdin = strings.Replace(fmt.Sprintf(resource, "one", "Never"), "name: one", "name: one, annotations: {skeg.dev/regenerate: now}", 1)
	current.skeg(t, 1, "plan", "-f", "-", "-n", ns.Name).says("Random: Secret/one gets new values at /data/token")
	current.stdin = fmt.Sprintf(resource, "four", "Always")
	current.skeg(t, 1, "plan", "-f", "-", "-n", ns.Name).says("install, chart version 1.0.0", "+ create Deployment/four")
	ns.ExpectGone("mill/four")

	policy := "- {group: " + harness.Group + ", kind: Mill, selector: {matchLabels: {tier: canary}}, patches: [{match: {kind: Deployment}, patch: {spec: {minReadySeconds: 7}}}]}"
	harness.WriteFiles(t, current.dir, map[string]string{"policy.yaml": policy})
	current.skeg(t, 1, "plan", "-A", "--policy-file", "policy.yaml").says("minReadySeconds: 7", "Policy: policy.yaml:1", "1 would change")
	ns.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: rules}, data: {policy.yaml: " + harness.JSON(policy) + "}}")
	current.skeg(t, 1, "plan", "-A", "--policy-configmap", "rules", "--operator-namespace", ns.Name).says("minReadySeconds: 7", "1 would change")
}

func TestRolloutStatus(t *testing.T) {
	t.Parallel()
	first, _ := edition(t, "Kiln", "1.0.0", oldParts).as(t, "get", "list", "watch")
	_, operator := deploy(t, "Kiln", first)
	first.skeg(t, 0, "rollout", "status").says("Kiln 1.0.0 Current 3 3", "The rollout is done")
	offer := func(version, parts string) shell {
		sh := edition(t, "Kiln", version, parts)
		operator.Stop(t)
		sh.env, operator.WatchesFile = first.env, filepath.Join(sh.dir, "watches.yaml")
		operator.Launch(t)
		return sh
	}
	follow := []string{"rollout", "status", "--watch", "--timeout", harness.Patience.String()}

	offer("2.0.0", `{{ fail "it cracked" }}`).skeg(t, 1, follow...).says("The rollout is halted", "one has failed", "it cracked")
	good := offer("2.0.1", oldParts)
	// Until the operator has seen its new chart, the statuses still tell of the halt.
	operator.ExpectMetric(t, 1, "skeg_resources", "chart_version=2.0.1")
	operator.AwaitIdle(t)
	good.skeg(t, 0, follow...).says("Kiln 2.0.1 Current 3")
	shell{dir: t.TempDir(), env: first.env}.skeg(t, 0, "rollout", "status", "kilns", "-o", "json").reports(harness.Fields{"/items/0/phase": "Done"})
	good.skeg(t, 2, "rollout", "status", "ovens")
}

func TestPlanShowsEachStop(t *testing.T) {
	t.Parallel()
	ns, _ := deploy(t, "Lock", edition(t, "Lock", "1.0.0", oldParts))
	stop := filepath.Join(edition(t, "Lock", "2.0.0", newParts).dir, "chart")
	next, _ := edition(t, "Lock", "3.0.0", newParts).as(t, "*")
	watches := "- {group: " + harness.Group + ", version: v1, kind: Lock, chart: chart, upgrade: {from: 2.x}%s}"

	harness.WriteFiles(t, next.dir, map[string]string{"watches.yaml": fmt.Sprintf(watches, ", olderCharts: [{chart: "+stop+"}]")})
	next.skeg(t, 1, "plan", "lock/one", "-n", ns.Name).says("from chart version 1.0.0 to 2.0.0", "3.0.0")
	harness.WriteFiles(t, next.dir, map[string]string{"watches.yaml": fmt.Sprintf(watches, "")})
	next.skeg(t, 2, "plan", "lock/one", "-n", ns.Name).says("no way leads there from 1.0.0")
}

func TestPlanTellsOfTheClaimsThatANewSetWouldGrow(t *testing.T) {
	t.Parallel()
	const claim = `spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}`
	current, _ := edition(t, "Silo", "1.0.0", "").as(t, "*")
	ns, _ := deploy(t, "Silo", current)
	ns.Create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: silo}, provisioner: disk.test, allowVolumeExpansion: true}")
	ns.Create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: silo},
		spec: {storageClassName: silo, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.test, volumeHandle: silo}}}`)
	for name, class := range map[string]string{"data-one-0": "silo", "data-one-1": "gone"} {
		ns.Create("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + ", labels: {app: a}}, " + fmt.Sprintf(claim, class, "1Gi") + "}")
	}
	ns.Expect("pvc/data-one-0", harness.Fields{"/status/phase": "Bound"})

	next := edition(t, "Silo", "2.0.0", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: {{ .Release.Name }} }, spec: {selector: {matchLabels: {app: a}},
		template: {metadata: {labels: {app: a}}, spec: {containers: [{name: db, image: db}]}},
		volumeClaimTemplates: [{metadata: {name: data}, `+fmt.Sprintf(claim, "silo", "2Gi")+"}]}}")
	next.env = current.env
	next.skeg(t, 1, "plan", "silo/one", "-n", ns.Name).says(
		"+ create StatefulSet/one: its claim data-one-0 grows from 1Gi to 2Gi; its claim data-one-1 cannot grow to 2Gi: its storage class gone does not exist")
	harness.Must(t, ns.Check("pvc/data-one-0", harness.Fields{"/spec/resources/requests/storage": "1Gi"}))
}
