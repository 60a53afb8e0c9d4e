package e2e

import (
	"fmt"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// A courtesy is a field that a well-known controller sets. It must stay where the controller's
// sign is present, and be drift where it is not.
type courtesy struct {
	name, ref, path string
	// template takes more metadata. Unsigned replaces it if the sign is in the chart.
	template, unsigned func(metadata string) string
	// manager sends patch. Sign is more for the patch to hold, if that is where the sign is.
	manager, patch, sign, subresource string
	value, declared                   any
}

func spelt(kind, name string, keys ...string) func(string) string {
	return func(metadata string) string { return object(kind, name+metadata, keys...) }
}

func deployment(annotations string) func(string) string {
	return func(metadata string) string {
		return workload("Deployment", "api"+metadata+", annotations: {"+annotations+"}", "replicas: 0,", serverContainer)
	}
}

const (
	podAnnotations = "/spec/template/metadata/annotations/"
	imageTrigger   = `image.openshift.io/triggers: '[{"from": {"name": "app:latest"}, "fieldPath": "spec.template.spec.containers[?(@.name==\"%s\")].image"}]'`
)

var courtesies = []courtesy{
	{name: "Argo Rollouts' hash", ref: "svc/door", template: spelt("Service", "door", "spec: {selector: {run: api}, ports: [{port: 80}]}"),
		manager: "rollouts-controller", patch: "spec: {selector: {rollouts-pod-template-hash: abc}}",
		sign: "metadata: {annotations: {argo-rollouts.argoproj.io/managed-by-rollouts: api}}", path: "/spec/selector/rollouts-pod-template-hash", value: "abc"},
	{name: "KEDA's replicas", ref: "deploy/api", template: deployment(""),
		manager: "keda", subresource: "scale", patch: "spec: {replicas: 1}", path: "/spec/replicas", value: 1, declared: 0},
	{name: "Reloader's variable", ref: "deploy/api", template: deployment(""), manager: "Reloader",
		patch: "spec: {template: {spec: {containers: [{name: server, env: [{name: STAKATER_TUNING_CONFIGMAP, value: abc}]}]}}}",
		path:  server + "/env/[name=STAKATER_TUNING_CONFIGMAP]/value", value: "abc"},
	{name: "Reloader's annotation", ref: "deploy/api", template: deployment(""), manager: "Reloader",
		patch: "spec: {template: {metadata: {annotations: {reloader.stakater.com/last-reloaded-from: abc}}}}",
		path:  podAnnotations + "reloader.stakater.com~1last-reloaded-from", value: "abc"},
	{name: "Rancher's restart", ref: "deploy/api", template: deployment(""), manager: "rancher",
		unsigned: func(metadata string) string {
			return strings.Replace(deployment("")(metadata), "template: {metadata: {", "template: {metadata: {annotations: {cattle.io/timestamp: then}, ", 1)
		},
		patch: "spec: {template: {metadata: {annotations: {cattle.io/timestamp: now}}}}", path: podAnnotations + "cattle.io~1timestamp", value: "now", declared: "then"},
	{name: "an image from a trigger", ref: "deploy/api", template: deployment(fmt.Sprintf(imageTrigger, "server")), unsigned: deployment(fmt.Sprintf(imageTrigger, "other")),
		manager: "openshift-controller-manager", patch: "spec: {template: {spec: {containers: [{name: server, image: streamed}]}}}",
		path: server + "/image", value: "streamed", declared: "app:v1"},
	{name: "a certificate", ref: "secret/tls", template: spelt("Secret", "tls", "type: kubernetes.io/tls", `data: {tls.crt: "", tls.key: ""}`),
		unsigned: spelt("Secret", "tls", "type: kubernetes.io/tls", "data: {tls.crt: b3du, tls.key: b3du}"),
		manager:  "issuer", patch: "data: {tls.crt: bmV3, tls.key: bmV3}", path: "/data/tls.crt", value: "bmV3", declared: "b3du"},
	{name: "a leader's endpoints", ref: "endpoints/db", template: spelt("Endpoints", "db", "subsets: []"),
		unsigned: spelt("Endpoints", "db", "subsets: [{addresses: [{ip: 192.0.2.1}]}]"),
		manager:  "patroni", patch: "subsets: [{addresses: [{ip: 192.0.2.2}]}]", path: "/subsets/0/addresses/0/ip", value: "192.0.2.2", declared: "192.0.2.1"},
	{name: "a load balancer's address", ref: "svc/door", template: spelt("Service", "door", `spec: {type: LoadBalancer, loadBalancerIP: "", ports: [{port: 80}]}`),
		unsigned: spelt("Service", "door", "spec: {type: LoadBalancer, ports: [{port: 80}]}"),
		manager:  "kube-vip", patch: "spec: {loadBalancerIP: 127.0.0.9}", path: "/spec/loadBalancerIP", value: "127.0.0.9"},
	{name: "AKS's selector", ref: "mutatingwebhookconfiguration/$NS", manager: "admissionsenforcer",
		template: func(metadata string) string { return strings.Replace(admissionHook(""), scoped, scoped+metadata, 1) },
		patch:    `webhooks: [{name: inert.test.skeg.dev, namespaceSelector: {matchExpressions: [{key: control-plane, operator: NotIn, values: ["true"]}]}}]`,
		path:     "/webhooks/0/namespaceSelector/matchExpressions/0/key", value: "control-plane"},
}

func (c courtesy) scenarios() []scenario {
	const metadata, label = `, labels: {region: "{{ .Values.region }}"}`, "/metadata/labels/region"
	send := func(r *release, manager, sign string) string {
		ref, patch := strings.ReplaceAll(c.ref, "$NS", r.Name), "{"+c.patch+", "+sign+"}"
		if c.subresource != "" {
			r.As(manager).Patch(ref, patch, c.subresource)
		} else {
			r.As(manager).Edit(ref, patch)
		}
		return ref
	}
	stays := scenario{name: c.name + " stays", objects: objects(c.template(metadata)), revision: 2, steps: steps(func(r *release) {
		ref := send(r, c.manager, c.sign)
		r.always(ref, fields{c.path: c.value})
		r.Patch(ref, "{metadata: {labels: {region: scribbled}}}")
		r.Expect(ref, fields{label: "nowhere"})
		r.set("region: west")
		r.want(ref, fields{label: "west"})
	})}
	template, manager := c.template, "someone"
	if c.unsigned != nil {
		template, manager = c.unsigned, c.manager
	}
	return []scenario{stays, {name: c.name + " is drift without its sign", under: []string{"dry-run-hash"}, objects: objects(template(metadata)), steps: steps(func(r *release) {
		r.want(send(r, manager, ""), fields{c.path: c.declared})
	})}}
}

func ecosystemScenarios() []scenario {
	all := []scenario{
		{name: "KEDA holds a workload at zero", objects: objects(api), revision: 2, noDrift: true, steps: steps(func(r *release) {
			r.Create(strings.Replace(autoscaler("Deployment", "api", 1), "name: scaler", "name: keda-hpa-api", 1))
			r.Expect(r.cr, fields{"/status/eventScaled/#": 1})
			r.Delete("hpa/keda-hpa-api")
			r.As("keda").Patch("deploy/api", "{spec: {replicas: 0}}", "scale")
			r.always("deploy/api", fields{"/spec/replicas": 0})
		}, func(r *release) {
			r.set("version: v2")
			r.want("deploy/api", fields{server + "/image": "app:v2"})
		})},
		{name: "a zero by hand is drift", under: once, objects: objects(api), steps: steps(func(r *release) {
			r.scale("deploy/api", 0)
			r.want("deploy/api", fields{"/spec/replicas": 1})
		})},
		{name: "a chart has the deployment controller's count", objects: objects(deployment(`deployment.kubernetes.io/revision: "7"`)("")), noDrift: true,
			steps: steps(func(r *release) { r.want("deploy/api", fields{rollouts: "1"}) })},
		{name: "a Job that a policy expires is not run again", objects: objects(object("Job", "chore", oneShot(""))), noDrift: true, steps: steps(func(r *release) {
			r.As("policy").Patch("job/chore", "{spec: {ttlSecondsAfterFinished: 0}}")
			r.Expect(r.cr, fields{"/status/expiring/#": 1})
			r.finishHooks("job/chore", nil)
			r.wantGone("job/chore")
		})},
	}
	for _, c := range courtesies {
		all = append(all, c.scenarios()...)
	}
	return all
}

// managerScenarios: the rules of managedFields that are easy to miss.
var managerScenarios = []scenario{
	{name: "an addition through another API version is no injection", under: []string{"dry-run-hash"},
		objects: objects(autoscaler("Deployment", "absent", 1)), steps: steps(func(r *release) {
			r.Kubectl("patch", "hpa.v1.autoscaling", "scaler", "--type=merge", "-p", `{"spec": {"targetCPUUtilizationPercentage": 50}}`)
			r.want("hpa/scaler", fields{"/spec/metrics/0/resource/target/averageUtilization": 80})
		})},
	{name: "an ignore by manager outlasts the merging of old managers", under: []string{"dry-run-hash"}, objects: objects(note("page")),
		rules: []string{rule("kind: ConfigMap", "ignore: [{manager: tuner}]")}, steps: steps(func(r *release) {
			r.As("tuner").Patch("cm/page", "{data: {tuned: high}}")
			r.always("cm/page", fields{"/data/tuned": "high"})
			// Managers are aged in whole seconds.
			harness.Sleep(r.t, time.Second)
			for i := range 9 {
				r.As(fmt.Sprint("writer-", i)).Patch("cm/page", fmt.Sprintf("{metadata: {labels: {mark-%d: x}}}", i))
			}
			r.Expect("cm/page", fields{"/metadata/managedFields": harness.Containing("ancient-changes")})
			// Otherwise the scribbler could count among the oldest, and be merged with the tuner.
			harness.Sleep(r.t, time.Second)
			r.scribbleOn("cm/page", "text", "original")
		})},
	{name: "a server-side apply mends the wiped managedFields of a Job", under: []string{"dry-run-hash"}, objects: objects(object("Job", "chore", oneShot("suspend: true,"))),
		steps: steps(func(r *release) {
			r.Patch("job/chore", "{metadata: {managedFields: [{}]}}")
			r.ExpectCondition(r.cr, "Drifted", "Unknown", "CheckFailed")
			r.Apply(object("Job", "chore, labels: {applied: today}"))
			r.wantDrifted("False", "InSync")
		})},
	{name: "wiping managedFields hides no addition", under: []string{"spec-hash", "dry-run-hash"}, objects: objects(note("page")), steps: steps(func(r *release) {
		r.Patch("cm/page", "{metadata: {managedFields: [{}]}, data: {margin: scribbled}}")
		r.want("cm/page", fields{"/data/margin": nil})
		// Until it has managers again, dry-run-hash goes on trying to check it.
		r.Apply(object("ConfigMap", "page, labels: {applied: today}"))
		r.wantDrifted("False", "InSync")
	})},
}
