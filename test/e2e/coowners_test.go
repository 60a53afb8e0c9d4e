package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// repairThenUpgrade gives the steps that follow a change to a workload which must be left: an edit that is
// repaired, then an upgrade to revision 2.
func repairThenUpgrade(ref string, change step) []step {
	return steps(change,
		func(r *release) {
			r.Edit(ref, serverPatch("image: intruder"))
			r.want(ref, fields{server + "/image": "app:v1"})
		},
		func(r *release) {
			r.set("version: v2")
			r.want(ref, fields{server + "/image": "app:v2"})
		})
}

// always adds to what must hold to the end.
func (r *release) always(ref string, f fields) {
	r.t.Helper()
	r.Expect(ref, f)
	remember(r.kept, ref, maps.Clone(f))
}

func (r *release) scale(ref string, replicas int) {
	r.t.Helper()
	r.Patch(ref, fmt.Sprintf("{spec: {replicas: %d}}", replicas), "scale")
}

func autoscaler(kind, name string, minimum int) string {
	return object("HorizontalPodAutoscaler", "scaler",
		fmt.Sprintf("spec: {minReplicas: %d, maxReplicas: 6, scaleTargetRef: {apiVersion: apps/v1, kind: %s, name: %s}}", minimum, kind, name))
}

func admissionHook(caBundle string) string {
	return object("MutatingWebhookConfiguration", scoped, `webhooks: [{name: inert.test.skeg.dev, sideEffects: None, timeoutSeconds: 3,
		admissionReviewVersions: [v1], clientConfig: {caBundle: "`+caBundle+`", service: {namespace: `+scoped+`, name: door}}}]`)
}

const caBundle = "/webhooks/0/clientConfig/caBundle"

// coOwnerScenarios: what others legitimately write stays, with no configuration.
var coOwnerScenarios = []scenario{
	{name: "labels, annotations, finalizers and owners of others", objects: objects(agent), revision: 2,
		steps: repairThenUpgrade("ds/agent", func(r *release) {
			r.Create(object("ConfigMap", "sponsor"))
			r.Edit("ds/agent", fmt.Sprintf(`{metadata: {labels: {cost-centre: c7}, annotations: {reviewed: today}, finalizers: [test.skeg.dev/hold],
				ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: sponsor, uid: %q}]}}`, r.Get("cm/sponsor").GetUID()))
			r.always("ds/agent", fields{"/metadata/labels/cost-centre": "c7", "/metadata/annotations/reviewed": "today",
				"/metadata/finalizers/#": 1, "/metadata/ownerReferences/#": 2})
		})},
	{name: "a rollout restart", objects: objects(agent), revision: 2,
		steps: repairThenUpgrade("ds/agent", func(r *release) {
			r.Kubectl("rollout", "restart", "ds/agent")
			r.keep("ds/agent", "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt")
		})},
	{name: "a count that the chart has set to zero", under: once, revision: 2,
		objects: objects(workload("Deployment", "api", ` {{ if ne .Values.region "west" }}replicas: 0,{{ end }}`, serverContainer)),
		steps: steps(func(r *release) {
			r.set("region: west")
			r.want("deploy/api", fields{"/spec/replicas": 1})
		})},
	{name: "a challenge's path before the chart's own", revision: 2,
		objects: objects(object("Ingress", "shop", `spec: {rules: [{host: shop.test, http: {paths: [
			{path: "/{{ .Values.version }}", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}`)),
		steps: steps(
			func(r *release) {
				r.Kubectl("patch", "ingress/shop", "--field-manager=cert-manager-challenges", "--type=json", "-p", `[{"op": "add", "path": "/spec/rules/0/http/paths/0",
					"value": {"path": "/.well-known/acme-challenge/a", "pathType": "Exact", "backend": {"service": {"name": "solver", "port": {"number": 8089}}}}}]`)
				r.want("ingress/shop", fields{"/spec/rules/0/http/paths/#": 2})
			},
			func(r *release) {
				r.set("version: v2")
				r.wantRevision(2)
			})},
	{name: "Flagger's target and Service", objects: objects(workload("Deployment", "api", "replicas: 2,", serverContainer), door),
		steps: steps(func(r *release) {
			r.As("flagger").Patch("deploy/api", "{spec: {replicas: 0}}")
			r.As("flagger").Patch("svc/door", "{spec: {selector: {app: api-primary}}}")
			r.always("deploy/api", fields{"/spec/replicas": 0})
			r.always("svc/door", fields{"/spec/selector/app": "api-primary"})
		})},
	{name: "scaling by hand", objects: objects(queue), revision: 2,
		steps: repairThenUpgrade("sts/queue", func(r *release) {
			r.scale("sts/queue", 4)
			r.always("sts/queue", fields{"/spec/replicas": map[string]int{"semantic": 1, "spec-hash": 4, "dry-run-hash": 1}[r.strategy]})
		})},
	{name: "scaling where the chart leaves replicas out", objects: objects(workload("StatefulSet", "queue", "", serverContainer)), revision: 2,
		steps: repairThenUpgrade("sts/queue", func(r *release) {
			r.scale("sts/queue", 0)
			r.always("sts/queue", fields{"/spec/replicas": 0})
		})},
	{name: "scaling by an autoscaler in the chart", objects: objects(queue, autoscaler("StatefulSet", "queue", 1)), revision: 2,
		steps: repairThenUpgrade("sts/queue", func(r *release) {
			r.scale("sts/queue", 5)
			r.always("sts/queue", fields{"/spec/replicas": 5})
		})},
	{name: "an autoscaler comes and goes", under: []string{"semantic", "dry-run-hash"}, objects: objects(queue), steps: steps(
		func(r *release) {
			r.Create(autoscaler("StatefulSet", "queue", 3))
			r.Expect("sts/queue", fields{"/spec/replicas": 3})
			r.Patch("hpa/scaler", "{spec: {minReplicas: 1}}")
			r.scale("sts/queue", 2)
			r.want("sts/queue", fields{"/spec/replicas": 2})
		},
		func(r *release) {
			r.Delete("hpa/scaler")
			r.want("sts/queue", fields{"/spec/replicas": 1})
		})},
	{name: "an autoscaler of another kind with the same name", under: []string{"semantic", "dry-run-hash"},
		objects: objects(queue, autoscaler("Deployment", "queue", 1)),
		steps: steps(func(r *release) {
			r.scale("sts/queue", 2)
			r.want("sts/queue", fields{"/spec/replicas": 1})
		})},
	{name: "a new replica count beats an earlier scaling", objects: objects(queue), revision: 2, steps: steps(
		func(r *release) { r.scale("sts/queue", 4) },
		func(r *release) {
			r.set("size: 0")
			r.want("sts/queue", fields{"/spec/replicas": 0})
		})},
	{name: "an upgrade hands the replicas to an autoscaler", objects: objects(queue), values: "size: 3", revision: 2, steps: steps(func(r *release) {
		r.set("templates: " + harness.JSON(map[string]string{"t0": workload("StatefulSet", "queue", "serviceName: queue,", serverContainer), "t1": autoscaler("StatefulSet", "queue", 1)}))
		r.wantRevision(2)
		r.want("sts/queue", fields{"/spec/replicas": 3})
	})},
	{name: "a copy of the whole object is applied by someone else", noDrift: true,
		objects: objects(object("Service", "outside", "spec: {type: NodePort, ports: [{port: 443}]}"), workload("DaemonSet", "agent, labels: {meshed: always}", "", serverContainer)),
		steps: steps(func(r *release) {
			for _, ref := range []string{"svc/outside", "ds/agent"} {
				r.keep(ref, "/spec")
				live := r.Get(ref)
				live.Object["metadata"] = map[string]any{"name": live.GetName()}
				r.As("backup").Apply(harness.JSON(live.Object))
			}
		})},
	{name: "rules gathered into an aggregated role",
		objects: objects(object("ClusterRole", scoped+", labels: {audit: strict}", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: "+scoped+"}}]}", "rules: []")),
		steps: steps(
			func(r *release) {
				r.Create(object("ClusterRole", r.Name+"-part, labels: {part-of: "+r.Name+"}", "rules: [{nonResourceURLs: [/version], verbs: [get]}]"))
				r.always("clusterrole/"+r.Name, fields{"/rules/0/nonResourceURLs": []string{"/version"}})
			},
			func(r *release) {
				r.expectNoDriftEvent()
				r.Patch("clusterrole/"+r.Name, "{metadata: {labels: {audit: lax}}}")
				r.want("clusterrole/"+r.Name, fields{"/metadata/labels/audit": "strict"})
			})},
	{name: "a claim gets a class and a volume later", noDrift: true,
		objects: objects(object("PersistentVolumeClaim", "disk", "spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Mi}}}")),
		steps: steps(func(r *release) {
			r.Create(object("PersistentVolume", r.Name, `spec: {storageClassName: usual, claimRef: {name: disk, namespace: `+r.Name+`},
				accessModes: [ReadWriteMany], capacity: {storage: 5Mi}, hostPath: {path: /nowhere}}`))
			r.As("kube-controller-manager").Patch("pvc/disk", "{spec: {storageClassName: usual, volumeName: "+r.Name+"}}")
			r.want("pvc/disk", fields{"/spec/volumeName": r.Name, "/spec/storageClassName": "usual", "/status/phase": "Bound"})
		})},
	{name: "claims are bound while they are first checked", noDrift: true,
		objects: objects(`{{ range until 8 }}{{ $name := print $.Release.Namespace "-" . }}` +
			object("PersistentVolume", "{{ $name }}", "spec: {storageClassName: {{ $name }}, accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /nowhere}}") + "---\n" +
			object("PersistentVolumeClaim", "{{ $name }}", "spec: {storageClassName: {{ $name }}, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}") + "---\n{{ end }}"),
		steps: steps(func(r *release) { r.want(r.cr, harness.Condition("Ready", "True", "")) })},
	{name: "a CA bundle that the chart leaves empty", objects: objects(admissionHook("")), steps: steps(
		func(r *release) {
			ref := "mutatingwebhookconfiguration/" + r.Name
			r.As("injector").Patch(ref, "[{op: add, path: "+caBundle+", value: aW5qZWN0ZWQ=}]")
			r.always(ref, fields{caBundle: "aW5qZWN0ZWQ="})
		},
		func(r *release) {
			r.expectNoDriftEvent()
			r.Patch("mutatingwebhookconfiguration/"+r.Name, "[{op: replace, path: /webhooks/0/timeoutSeconds, value: 30}]")
			r.want("mutatingwebhookconfiguration/"+r.Name, fields{"/webhooks/0/timeoutSeconds": 3})
		})},
	{name: "a CA bundle that the chart states is enforced", objects: objects(admissionHook("b3Vycw==")), steps: steps(func(r *release) {
		r.As("injector").Patch("mutatingwebhookconfiguration/"+r.Name, "[{op: add, path: "+caBundle+", value: dGhlaXJz}]")
		r.want("mutatingwebhookconfiguration/"+r.Name, fields{caBundle: "b3Vycw=="})
	})},
	{name: "a CA bundle for a CRD's conversion webhook", noDrift: true,
		objects: objects(object("CustomResourceDefinition", "relics."+scoped+".test", `spec: {group: `+scoped+`.test, scope: Namespaced,
			names: {kind: Relic, plural: relics}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
			conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: door, namespace: `+scoped+`}}}}}`)),
		steps: steps(func(r *release) {
			const path = "/spec/conversion/webhook/clientConfig/caBundle"
			ref, bundle := "crd/relics."+r.Name+".test", base64.StdEncoding.EncodeToString(cluster.CABundle())
			r.As("injector").Patch(ref, "[{op: add, path: "+path+", value: "+bundle+"}]")
			r.want(ref, fields{path: bundle})
		})},
	{name: "a service account's token",
		given:   awaitServiceAccount,
		objects: objects(object("Secret", "pass, annotations: {kubernetes.io/service-account.name: default}", "type: kubernetes.io/service-account-token", "stringData: {purpose: backups}")),
		steps: steps(
			func(r *release) { r.keep("secret/pass", "/data/token", "/data/ca.crt") },
			func(r *release) {
				r.expectNoDriftEvent()
				r.Patch("secret/pass", "{data: {purpose: null}}")
				r.want("secret/pass", fields{"/data/purpose": harness.Present})
			})},
	{name: "pull secrets appended to the declared ones",
		objects: objects(object("ServiceAccount", "runner", "imagePullSecrets: [{name: first}, {name: second}]")),
		steps: steps(
			func(r *release) {
				r.As("registry-operator").Patch("sa/runner", "[{op: add, path: /imagePullSecrets/-, value: {name: platform}}]")
				r.want("sa/runner", fields{"/imagePullSecrets/#": 3})
			},
			func(r *release) {
				r.expectNoDriftEvent()
				r.Patch("sa/runner", "[{op: remove, path: /imagePullSecrets/0}]")
				r.want("sa/runner", fields{"/imagePullSecrets": harness.Containing("first", "second", "platform")})
			})},
	{name: "a finished Job that has been cleared away, also through an upgrade", noDrift: true, revision: 2,
		objects: objects(tuning, object("Job", "chore", oneShot("ttlSecondsAfterFinished: 0,"))),
		steps: steps(func(r *release) {
			r.finishHooks("job/chore", nil)
			r.wantGone("job/chore")
		}, func(r *release) {
			r.set("region: west")
			r.wantRevision(2)
			r.wantGone("job/chore")
		})},
	{name: "a Job with no time to live is brought back", under: once, objects: objects(object("Job", "chore", oneShot("suspend: true,"))),
		steps: steps(func(r *release) {
			r.Delete("job/chore")
			r.want("job/chore", fields{"/spec/suspend": true})
		})},
	{name: "hooks and terminating objects are not checked", noDrift: true,
		objects: objects(tuning, object("ConfigMap", "setup, annotations: {helm.sh/hook: pre-install}", "data: {done: never}")),
		steps: steps(func(r *release) {
			r.Patch("cm/setup", "{data: {done: twice}}")
			r.Patch("cm/tuning", "{metadata: {finalizers: [test.skeg.dev/hold]}}")
			r.Delete("cm/tuning")
			r.Patch("cm/tuning", "{data: {cache: draining}}")
			r.want("cm/setup", fields{"/data/done": "twice"})
			r.want("cm/tuning", fields{"/data/cache": "draining"})
		})},
}

// finishHooks completes each pod that appears, until an object has the fields or, if they are nil, is gone.
func (r *release) finishHooks(ref string, until fields) {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		r.FinishPods()
		if until != nil {
			return r.Check(ref, until)
		}
		if r.Get(ref) != nil {
			return fmt.Errorf("%s in %s is still there", ref, r.Name)
		}
		return nil
	})
}

func TestAFinishedJobThatAPolicyExpiresAtOnceIsNotRunAgain(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t)
	r.install("", object("Job", "chore", oneShot("")))
	r.finishHooks("job/chore", fields{"/status/conditions/[type=Complete]/status": "True"})
	operator.AwaitIdle(t)

	// The operator hears of the time to live and of the deletion together, as it does when it is busy.
	harness.Must(t, syscall.Kill(operator.PID(), syscall.SIGSTOP))
	r.As("policy").Patch("job/chore", "{spec: {ttlSecondsAfterFinished: 0}}")
	r.wantGone("job/chore")
	harness.Must(t, syscall.Kill(operator.PID(), syscall.SIGCONT))
	r.Expect(r.cr, fields{"/status/expiring/#": 1})
	operator.AwaitIdle(t)
	r.verify()
}

func TestAJobThatExpiresDuringAHookIsNotRunAgain(t *testing.T) {
	t.Parallel()
	const label = "short-lived"
	cluster.StartWebhook(t, label, func(job *unstructured.Unstructured, _ bool) error {
		return unstructured.SetNestedField(job.Object, int64(0), "spec", "ttlSecondsAfterFinished")
	})
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	expectOneRun := func(r *release, revision int, jobs ...string) {
		r.t.Helper()
		r.Expect(r.cr, fields{"/status/deployedRelease/revision": revision, "/status/expiring/#": 1})
		operator.AwaitIdle(r.t)
		r.operator = operator
		r.expectCreates("jobs", jobs...)
	}

	t.Run("of its install, by a webhook", func(t *testing.T) {
		const hook = "post-install-1"
		r := w.release(t).create("", object("Job", "chore, labels: {"+label+": x}", oneShot("")), plainHooks.job(hook))
		r.runningJob(hook)
		r.finishHooks("job/chore", nil)
		r.endJob(hook, jobSucceeded)
		expectOneRun(r, 1, "chore", hook)
	})
	t.Run("of an upgrade, by a later edit", func(t *testing.T) {
		const hook = "pre-upgrade-1"
		r := w.release(t)
		r.install("", tuning, object("Job", "chore", oneShot("")), plainHooks.job(hook))
		r.finishHooks("job/chore", fields{"/status/conditions/[type=Complete]/status": "True"})
		r.set("region: west")
		r.runningJob(hook)
		r.As("policy").Patch("job/chore", "{spec: {ttlSecondsAfterFinished: 0}}")
		r.wantGone("job/chore")
		r.endJob(hook, jobSucceeded)
		expectOneRun(r, 2, "chore", hook)
	})
}

func TestAnAutoscalersCountIsFoundThroughScale(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t)
	group := r.Name + ".example.com"
	r.Create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.` + group + `}, spec: {
		group: ` + group + `, scope: Namespaced, names: {kind: Pool, plural: pools}, versions: [{name: v1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
			subresources: {scale: {specReplicasPath: .spec.instances, statusReplicasPath: .status.instances}}}]}}`)
	r.Kubectl("wait", "--for=condition=Established", "crd/pools."+group)
	r.install("", "{apiVersion: "+group+"/v1, kind: Pool, metadata: {name: main}, spec: {instances: 2, colour: red}}", autoscaler("Pool", "main", 1))
	pool := "pools." + group + "/main"
	expect := func(want string) {
		harness.Eventually(t, func() error {
			if got := r.Kubectl("get", pool, "-o", "jsonpath={.spec.instances} {.spec.colour}"); got != want {
				return fmt.Errorf("the pool has %q, want %q", got, want)
			}
			return nil
		})
	}
	operator.AwaitIdle(t)
	// A zero that is set through `scale` has no manager, so only the CRD tells which field it is in.
	for _, count := range []string{"5", "0"} {
		r.Kubectl("scale", pool, "--replicas="+count)
		r.Kubectl("patch", pool, "--type=merge", "-p", `{"spec": {"colour": "blue"}}`)
		expect(count + " red")
	}
}
