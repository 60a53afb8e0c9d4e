package e2e

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skeg-operator/skeg/test/harness"
)

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"Role": rbac, "RoleBinding": rbac, "ClusterRole": rbac, "ClusterRoleBinding": rbac,
	"NetworkPolicy": "networking.k8s.io/v1", "Ingress": "networking.k8s.io/v1", "PodDisruptionBudget": "policy/v1",
	"HorizontalPodAutoscaler": "autoscaling/v2", "MutatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
	"StorageClass": "storage.k8s.io/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
	"Gadget": harness.Group + "/v1",
}

const rbac = "rbac.authorization.k8s.io/v1"

// object spells a manifest or a template. More metadata may follow the name; each other argument is a top-level key.
func object(kind, name string, keys ...string) string {
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", cmp.Or(apiVersions[kind], "v1"), kind, name, strings.Join(keys, "\n"))
	return strings.ReplaceAll(text, "\t", "  ")
}

// workload spells a Deployment, StatefulSet or DaemonSet. Its spec, if not empty, ends with a comma.
func workload(kind, name, spec, podSpec string) string {
	run, _, _ := strings.Cut(name, ",")
	return object(kind, name, fmt.Sprintf(
		"spec: {%s selector: {matchLabels: {run: %s}}, template: {metadata: {labels: {run: %[2]s, zone: inner}}, spec: {%s}}}", spec, run, podSpec))
}

// podPatch and serverPatch are strategic merge patches, to a workload's pods and to their main container.
func podPatch(keys string) string    { return "{spec: {template: {spec: {" + keys + "}}}}" }
func serverPatch(keys string) string { return podPatch("containers: [{name: server, " + keys + "}]") }

// hookJob is a Job that Helm waits for. With no nodes, it runs until a test finishes its pod.
func hookJob(events string) string {
	return object("Job", `chore, annotations: {helm.sh/hook: "`+events+`"}`, oneShot(""))
}

// failingHook is a hook that passes validation, and fails once it is run: its namespace does not exist.
func failingHook(events string) string {
	return object("ConfigMap", `doomed, namespace: nowhere, annotations: {helm.sh/hook: "`+events+`"}`)
}

// countedHook leaves an object behind each time that it is run. See [release.expectHookRuns].
func countedHook(events string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: ran-, labels: {counted: hook}, annotations: {helm.sh/hook: \"" + events + "\"}}\n"
}

// onlyIn renders a template only while the region has some value.
func onlyIn(region, template string) string {
	return `{{ if eq .Values.region "` + region + `" }}` + template + "{{ end }}"
}

func oneShot(spec string) string {
	return "spec: {" + spec + " template: {spec: {restartPolicy: Never, containers: [{name: server, image: chore}]}}}"
}

const (
	pod    = "/spec/template/spec"
	server = pod + "/containers/[name=server]"
	// scoped makes the name of a cluster-scoped object unique.
	scoped     = "{{ .Release.Namespace }}"
	hashRecord = "/metadata/annotations/skeg.dev~1spec-hash"
	rollouts   = "/metadata/annotations/deployment.kubernetes.io~1revision"
	chartLabel = "helm.sdk.operatorframework.io/chart"

	serverContainer = `containers: [{name: server, image: "app:{{ .Values.version }}", command: [run, --quietly],
		args: [--listen=8000, "--region={{ .Values.region }}"], env: [{name: COLOUR, value: teal}, {name: SHAPE, value: round}],
		ports: [{name: rpc, containerPort: 8000}], livenessProbe: {httpGet: {path: /alive, port: rpc}},
		securityContext: {allowPrivilegeEscalation: false}, resources: {requests: {cpu: 250m}}}]`
)

// The everyday objects, each named as its variable.
var (
	api   = workload("Deployment", "api", "replicas: {{ .Values.size }},", serverContainer)
	queue = workload("StatefulSet", "queue", "replicas: {{ .Values.size }}, serviceName: queue, updateStrategy: {type: OnDelete},", serverContainer)
	agent = workload("DaemonSet", "agent", "", serverContainer+`, initContainers: [{name: fetch, image: fetch}, {name: unpack, image: unpack}],
		tolerations: [{key: dedicated, operator: Exists}], volumes: [{name: scratch, emptyDir: {medium: Memory}}]`)
	report = object("CronJob", "report", `spec: {schedule: "0 4 29 2 *", suspend: false, jobTemplate: {`+oneShot("")+"}}")
	door   = object("Service", "door, annotations: {team: platform}", "spec: {selector: {run: api}, ports: [{name: rpc, port: {{ .Values.port }}, targetPort: rpc}]}")
	tuning = object("ConfigMap", "tuning", `data: {threads: "4", cache: small, region: "{{ .Values.region }}"}`)
	login  = object("Secret", "login", `stringData: {user: archivist, password: "{{ .Values.password }}"}`)
	leases = object("Role", "leases, labels: {audit: strict}", "rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update]}]")
	budget = object("PodDisruptionBudget", "budget", "spec: {minAvailable: 50%, selector: {matchLabels: {run: api}}}")
	gate   = object("Ingress", "gate", "spec: {defaultBackend: {service: {name: door, port: {name: rpc}}}}")
	lamp   = object("Gadget", "lamp", "spec: {watts: 40, bulbs: [{socket: e27}]}")
	disk   = object("PersistentVolumeClaim", "disk",
		`spec: {storageClassName: "{{ .Values.region }}", accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}`)
	// viewer is cluster-scoped, and named as the namespace.
	viewer = object("ClusterRole", scoped, "rules: [{apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}]")
	// token is different on every render.
	token = object("Secret", "token", "stringData: {token: {{ randAlphaNum 32 | quote }}}")
)

// gadgetKind has defaults, and prunes unknown fields.
var gadgetKind = harness.Kind{Name: "Gadget", Schema: `{type: object, properties: {spec: {type: object, properties: {
	watts: {type: integer}, efficiency: {type: number}, finish: {type: string, default: matt}, engraving: {type: string},
	bulbs: {type: array, items: {type: object, properties: {socket: {type: string}, dimmable: {type: boolean, default: true}}}}}}}}`}
