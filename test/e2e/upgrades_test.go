package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

// pinned has a field that cannot be changed.
var pinned = object("ConfigMap", "pinned", "immutable: true", `data: {region: "{{ .Values.region }}"}`)

// nodePort is a Service with a fixed node port. Each test has to use another.
func nodePort(name string, port int) string {
	return object("Service", name, fmt.Sprintf("spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}", port))
}

var upgradeScenarios = []scenario{
	{name: "an invalid upgrade runs no hook and writes nothing", under: once, objects: objects(api, door, countedHook("pre-upgrade")), steps: steps(
		func(r *release) {
			r.keep("deploy/api", "/metadata/generation")
			r.set("version: v2, port: 70000")
			r.want(r.cr, harness.Condition("Stalled", "True", "InvalidRelease", "70000"))
			r.want(r.cr, harness.Condition("ReleaseFailed", "True", "UpgradeError"))
			r.expectHistory("1 deployed")
			r.expectHookRuns(0)
		},
		func(r *release) {
			r.set("version: null, port: null")
			r.want(r.cr, fields{"/status/conditions/[type=Stalled]": nil, "/status/attempts": nil})
			r.want(r.cr, healthy)
		})},
	{name: "deleting what blocks an upgrade lets it through", watchKeys: "upgrade: {retries: 0}", revision: 2,
		objects: objects(pinned, strings.Replace(pinned, "name: pinned", "name: second", 1)), steps: steps(
			func(r *release) {
				r.set("region: west")
				r.want(r.cr, harness.Condition("Stalled", "True", "", "immutable"))
			},
			func(r *release) {
				r.Delete("cm/pinned")
				r.Expect(r.cr, fields{"/status/attempts/count": 2})
				r.Delete("cm/second")
				r.want("cm/pinned", fields{"/data/region": "west"})
				r.want("cm/second", fields{"/data/region": "west"})
			})},
	{name: "drift that cannot be repaired blocks no upgrade", under: once, revision: 2,
		objects: objects(object("ConfigMap", `sealed, labels: {region: "{{ .Values.region }}"}`, "data: {text: original}")), steps: steps(
			func(r *release) {
				r.Patch("cm/sealed", "{immutable: true, data: {text: scribbled}}")
				r.wantDrifted("True", "ImmutableField")
			},
			func(r *release) {
				r.set("region: west")
				r.want("cm/sealed", fields{"/metadata/labels/region": "west"})
			})},
	{name: "a renamed Service gets its node port", under: once, revision: 2, objects: objects(nodePort("{{ .Values.region }}", 30061)), steps: steps(func(r *release) {
		r.set("region: west")
		r.want("svc/west", fields{"/spec/ports/0/nodePort": 30061})
		r.wantGone("svc/nowhere")
	})},
	{name: "recreate works at full quota", under: once, revision: 2,
		objects: objects(object("Service", "headless, annotations: {skeg.dev/on-immutable: recreate}", `spec: {ports: [{port: 80}], clusterIP: "{{ if eq .Values.region "west" }}None{{ end }}"}`)),
		steps: steps(func(r *release) {
			r.Create(object("ResourceQuota", "full", "spec: {hard: {services: 1}}"))
			r.Expect("resourcequota/full", fields{"/status/used/services": "1"})
			r.set("region: west")
			r.want("svc/headless", fields{"/spec/clusterIP": "None"})
		})},
	{name: "a value that becomes empty keeps its key", objects: objects(tuning), revision: 2, noDrift: true, steps: steps(func(r *release) {
		r.set(`region: ""`)
		r.want("cm/tuning", fields{"/data/region": ""})
	})},
	{name: "a hook becomes an ordinary object", under: once, revision: 2,
		objects: objects(note(`page, annotations: { {{ if eq .Values.region "nowhere" }}helm.sh/hook: pre-install{{ end }} }`)), steps: steps(func(r *release) {
			r.set("region: west")
			r.want("cm/page", fields{"/metadata/annotations/meta.helm.sh~1release-name": r.name})
		})},
	{name: "a forced upgrade keeps others' finalizers", under: once, objects: objects(tuning), revision: 2, steps: steps(func(r *release) {
		r.Patch("cm/tuning", "{metadata: {finalizers: [test.skeg.dev/hold]}}")
		r.Patch(r.cr, fmt.Sprintf(`{metadata: {annotations: {%supgrade-force: "true"}}, spec: {region: west}}`, stockPrefix))
		r.want("cm/tuning", fields{"/data/region": "west", "/metadata/finalizers/#": 1})
	})},
	{name: "a hook that is deleted has failed", under: once, revision: anyRevision, watchKeys: "upgrade: {retries: 0}", objects: objects(tuning, hookJob("pre-upgrade")), steps: steps(func(r *release) {
		r.set("region: west")
		r.Expect("job/chore", nil)
		r.ExpectCondition(r.cr, "Reconciling", "True", "Progressing")
		r.Delete("job/chore")
		r.want(r.cr, harness.Condition("Stalled", "True", "RetriesExhausted", "deleted"))
		r.expectHistory("1 deployed, 2 failed")
		r.want("cm/tuning", fields{"/data/region": "nowhere"})
	})},
	{name: "attempts end, and outlast a restart", under: once, watchKeys: "upgrade: {retries: 1}",
		objects: objects(tuning, countedHook("pre-upgrade"), failingHook("post-upgrade")),
		steps: steps(func(r *release) {
			r.set("region: west")
			r.always(r.cr, fields{"/status/attempts/count": 2, "/status/attempts/next": nil})
			r.want(r.cr, harness.Condition("Stalled", "True", "RetriesExhausted"))
			r.expectHistory("1 deployed")
		}),
		restarted: func(r *release) {
			r.scribbleOn("cm/tuning", "threads", "4")
			r.expectHookRuns(2)
		},
		offline: func(*release) {}},
	{name: "a resource that waits for a delete hook is not ready", under: once, objects: objects(hookJob("pre-delete")), revision: uninstalled, steps: steps(func(r *release) {
		r.Delete(r.cr)
		r.Expect("job/chore", nil)
		harness.Must(r.t, r.Check(r.cr, harness.Condition("Ready", "False", "Uninstalling")))
		r.finishHooks(r.cr, nil)
	})},
}

// scribbleOn changes a key of a ConfigMap, and waits until it has its value back.
func (r *release) scribbleOn(ref, key, value string) {
	r.t.Helper()
	r.Patch(ref, "{data: {"+key+": scribbled}}")
	r.Expect(ref, fields{"/data/" + key: value})
}

func TestAChangeFreezeIsNoReasonToRecreate(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {onImmutable: recreate}")
	w.operate(t, withoutTimer)
	r := w.release(t).install("", tuning)
	r.spared("cm/tuning")
	const admission = "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy"
	r.Create(fmt.Sprintf(`%[1]s
metadata: {name: %[2]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
  validations: [{expression: "false", message: no changes this week}]
---
%[1]sBinding
metadata: {name: %[2]s}
spec: {policyName: %[2]s, validationActions: [Deny]}`, admission, r.Name))
	harness.Eventually(t, func() error {
		if _, err := r.Resource("configmap").Update(t.Context(), r.Get("cm/tuning"), metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}); err == nil {
			return fmt.Errorf("the freeze in %s is not in force", r.Name)
		}
		return nil
	})
	r.set("region: west")
	r.wantComplaint("this week")
	r.verify()
}

func TestDefinitionsFollowTheChartOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for mode, updates := range map[string]bool{"create": false, "update": true} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w, kind := newWatch(t, "upgrade: {crds: "+mode+"}"), cluster.Unique("Fossil")
			publish := func(version, field string) {
				schema := "{type: object, properties: {spec: {type: object, properties: {" + field + ": {type: string}}}}}"
				harness.WriteFiles(t, w.chart, map[string]string{
					"Chart.yaml": "{apiVersion: v2, name: " + strings.ToLower(w.kind) + ", version: " + version + "}", "crds/fossil.yaml": harness.Kind{Name: kind, Schema: schema}.CRD(),
				})
			}
			definition, properties := "crd/"+strings.ToLower(kind)+"s."+harness.Group, "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/"
			publish("1.0.0", "age")
			operator := w.operate(t, withoutTimer)
			r := w.release(t).install("", note("page"))
			deploy := func(version, field string) {
				operator.Stop(t)
				publish(version, field)
				operator.Start(t)
				r.Expect(r.cr, fields{"/status/deployedRelease/chartVersion": version})
				operator.AwaitIdle(t)
			}

			deploy("2.0.0", "era")
			if !updates {
				r.ExpectCondition(r.cr, "DefinitionsOutdated", "True", "", strings.ToLower(kind))
				harness.Must(t, r.Check(definition, fields{properties + "era": nil}))
				return
			}
			deploy("1.0.0", "age")
			harness.Must(t, r.Check(definition, fields{properties + "era": harness.Present}))
			r.Expect(r.cr, fields{"/status/conditions/[type=DefinitionsOutdated]": nil})
		})
	}
}

func TestAnObjectIsFoundAfterItsVersionIsGone(t *testing.T) {
	t.Parallel()
	w, kind := newWatch(t), harness.Kind{Name: cluster.Unique("Fossil"), ClusterScoped: true}
	cluster.DefineKind(t, kind)
	w.operate(t, withoutTimer)
	r := w.release(t).install("", "apiVersion: "+harness.Group+"/v1\nkind: "+kind.Name+"\nmetadata: {name: bone}")
	plural := strings.ToLower(kind.Name) + "s"
	r.Patch("crd/"+plural+"."+harness.Group, `[{op: replace, path: /spec/versions/0/served, value: false}, {op: add, path: /spec/versions/-,
		value: {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}]`)
	r.ExpectCondition(r.cr, "Drifted", "Unknown", "")
	r.remove()
	if left := r.Kubectl("get", "--raw", "/apis/"+harness.Group+"/v2/"+plural); strings.Contains(left, "bone") {
		t.Errorf("the uninstall has left %s", left)
	}
}
