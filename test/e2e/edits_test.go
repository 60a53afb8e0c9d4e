package e2e

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// content is all of an object that a repair must put back, and nothing else may differ.
func content(object *unstructured.Unstructured) fields {
	f := fields{"/metadata/labels": harness.Field(object, "/metadata/labels"), "/metadata/ownerReferences": harness.Field(object, "/metadata/ownerReferences")}
	for key, value := range object.Object {
		if key != "metadata" && key != "status" {
			f["/"+key] = value
		}
	}
	for key, value := range object.GetAnnotations() {
		path := "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
		if path != hashRecord && path != rollouts && key != "deprecated.daemonset.template.generation" {
			f[path] = value
		}
	}
	return f
}

// An edit is a JSON patch or a strategic merge patch to the one object of a chart. $NS is the namespace.
type edit struct{ name, object, ref, patch string }

// make makes the edit, and returns the object's content before and after it.
func (e edit) make(r *release) (ref string, before, after fields) {
	r.t.Helper()
	ref = strings.ReplaceAll(e.ref, "$NS", r.Name)
	original := r.Get(ref)
	var edited *unstructured.Unstructured
	if strings.HasPrefix(e.patch, "[") || original.GetKind() == gadgetKind.Name {
		edited = r.Patch(ref, e.patch)
	} else {
		edited = r.Edit(ref, e.patch)
	}
	before, after = content(original), content(edited)
	if harness.JSON(before) == harness.JSON(after) {
		r.t.Fatalf("the edit changed nothing in %s", ref)
	}
	for path := range after {
		before[path] = harness.Field(original, path)
	}
	return ref, before, after
}

const containerZero = pod + "/containers/0"

// changes alter or remove something that the chart declares.
var changes = []edit{
	{"an image is swapped", queue, "sts/queue", serverPatch("image: intruder")},
	{"a command gets another word", api, "deploy/api", "[{op: add, path: " + containerZero + "/command/-, value: --as-root}]"},
	{"arguments change places", agent, "ds/agent", serverPatch("args: [--region=nowhere, --listen=8000]")},
	{"variables change places", agent, "ds/agent", "[{op: move, from: " + containerZero + "/env/1, path: " + containerZero + "/env/0}]"},
	{"init containers change places", agent, "ds/agent", "[{op: move, from: " + pod + "/initContainers/1, path: " + pod + "/initContainers/0}]"},
	{"a variable's value gives way to a reference", agent, "ds/agent", serverPatch("env: [{name: COLOUR, value: null, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]")},
	{"a probe is removed", agent, "ds/agent", serverPatch("livenessProbe: null")},
	{"a probe gets another kind of handler", agent, "ds/agent", serverPatch("livenessProbe: {httpGet: null, exec: {command: [exit]}}")},
	{"a volume gets another kind of source", agent, "ds/agent", podPatch("volumes: [{name: scratch, emptyDir: null, hostPath: {path: /}}]")},
	{"a toleration is appended", agent, "ds/agent", "[{op: add, path: " + pod + "/tolerations/-, value: {operator: Exists}}]"},
	{"a false pointer is removed", agent, "ds/agent", serverPatch("securityContext: {allowPrivilegeEscalation: null}")},
	{"a port's number is changed", agent, "ds/agent", "[{op: replace, path: " + containerZero + "/ports/0/containerPort, value: 22}]"},
	{"an update strategy is switched", queue, "sts/queue", "{spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}}}"},
	{"a CronJob is suspended and rescheduled", report, "cronjob/report", `{spec: {suspend: true, schedule: "@yearly"}}`},
	{"an annotation is removed", door, "svc/door", "{metadata: {annotations: {team: null}}}"},
	{"a Service port's protocol is changed", door, "svc/door", "[{op: replace, path: /spec/ports/0/protocol, value: UDP}]"},
	{"every label and annotation is stripped", leases, "role/leases", "{metadata: {labels: null, annotations: null}}"},
	{"a Secret loses one key and has another changed", login, "secret/login", "{data: {user: null}, stringData: {password: guessed}}"},
	{"a selector is narrowed", budget, "pdb/budget", "[{op: add, path: /spec/selector/matchLabels/never, value: matches}]"},
	{"a Role gets another verb", leases, "role/leases", "[{op: add, path: /rules/0/verbs/-, value: delete}]"},
	{"a cluster-scoped binding gets another subject",
		object("ClusterRoleBinding", scoped, "roleRef: {kind: ClusterRole, name: view}", "subjects: [{kind: Group, name: readers}]"),
		"clusterrolebinding/$NS", "[{op: add, path: /subjects/0, value: {kind: Group, name: passers-by}}]"},
	{"an empty list of rules gets one", object("NetworkPolicy", "shut", "spec: {podSelector: {}, ingress: []}"), "netpol/shut", "{spec: {ingress: [{}]}}"},
	{"an empty selector is removed",
		object("NetworkPolicy", "peers", "spec: {podSelector: {}, ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {run: api}}}]}]}"),
		"netpol/peers", "[{op: remove, path: /spec/ingress/0/from/0/namespaceSelector}]"},
	{"a custom resource's list is replaced", lamp, "gadget/lamp", "{spec: {watts: 100, bulbs: [{socket: gu10}, {socket: e27}]}}"},
	{"a meshed workload loses an argument", workload("DaemonSet", "agent, labels: {meshed: always}", "", serverContainer), "ds/agent", serverPatch("args: [--listen=8000]")},
	{"an item of a List is changed", "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}, data: {a: b}}]", "cm/listed", "{data: {a: c}}"},
}

// changedScenarios: every strategy puts back what the chart declares, exactly, and without an upgrade.
func changedScenarios() []scenario {
	all := []scenario{
		{name: "objects are deleted", objects: objects(queue, login, viewer, lamp), steps: steps(func(r *release) {
			for _, ref := range []string{"sts/queue", "secret/login", "clusterrole/" + r.Name, "gadget/lamp"} {
				before := content(r.Get(ref))
				r.Delete(ref)
				r.want(ref, before)
			}
		})},
		{name: "a rollout is undone after an upgrade", objects: objects(agent), revision: 2, steps: steps(
			func(r *release) {
				r.set("version: v2")
				r.want("ds/agent", fields{server + "/image": "app:v2", "/status/observedGeneration": 2})
			},
			func(r *release) {
				r.Kubectl("rollout", "undo", "ds/agent")
				r.want("ds/agent", fields{server + "/image": "app:v2", "/metadata/generation": 4})
			})},
		{name: "a stamped workload is repaired once",
			objects: objects(workload("DaemonSet", "agent, labels: {stamped: always}", "", serverContainer)),
			steps: steps(func(r *release) {
				edited := r.Edit("ds/agent", serverPatch("image: intruder"))
				r.want("ds/agent", fields{server + "/image": "app:v1", "/metadata/generation": edited.GetGeneration() + 1})
				r.wantDrifted("False", "InSync")
			})},
		{name: "objects are changed and deleted while the operator is down", objects: objects(tuning, leases, login),
			offline: func(r *release) {
				r.Patch("secret/login", "{data: {user: null}}")
				r.Patch("cm/tuning", "{metadata: {labels: null}, data: {cache: none}}")
				r.Delete("role/leases")
			},
			restarted: func(r *release) {
				r.want("cm/tuning", fields{"/data/cache": "small", "/metadata/labels": harness.Containing(chartLabel)})
				r.want("role/leases", fields{"/rules/#": 1})
				// Nobody owns a removed field, and it is drift all the same.
				r.ExpectEvent("DriftCorrected", "login", "/data/user")
			}},
	}
	for _, e := range changes {
		all = append(all, editGroup{e.name, []edit{e}}.undone())
	}
	for _, group := range changeGroups {
		all = append(all, group.undone())
	}
	return all
}

func (g editGroup) undone() scenario {
	s := scenario{name: g.name, given: awaitServiceAccount, dryRuns: map[string]int{"spec-hash": 0}, steps: steps(func(r *release) {
		for _, e := range g.edits {
			ref, before, _ := e.make(r)
			r.want(ref, before)
			r.ExpectEvent("DriftCorrected", ref[strings.Index(ref, "/")+1:])
		}
		r.wantDrifted("False", "InSync")
	})}
	for _, e := range g.edits {
		s.objects = append(s.objects, e.object)
	}
	return s
}

// awaitServiceAccount is for charts with a Pod, which is refused until its namespace has that account.
func awaitServiceAccount(r *release) { r.Expect("sa/default", nil) }

// additions set something that the chart does not declare.
var additions = []edit{
	{"a Secret is loaded into the environment", queue, "sts/queue", serverPatch("envFrom: [{secretRef: {name: loot}}]")},
	{"a variable is put first", agent, "ds/agent", "[{op: add, path: " + containerZero + "/env/0, value: {name: LD_PRELOAD, value: /x.so}}]"},
	{"an init container is added", api, "deploy/api", podPatch("initContainers: [{name: miner, image: miner}]")},
	{"the host's disk is mounted", agent, "ds/agent", podPatch("volumes: [{name: host, hostPath: {path: /}}], containers: [{name: server, volumeMounts: [{name: host, mountPath: /host}]}]")},
	{"a capability is added", agent, "ds/agent", serverPatch("securityContext: {capabilities: {add: [NET_ADMIN]}}")},
	{"the pod template is annotated", agent, "ds/agent", "{spec: {template: {metadata: {annotations: {scrape: please}}}}}"},
	{"a default is overridden", agent, "ds/agent", podPatch("terminationGracePeriodSeconds: 1")},
	{"an injected container is edited", workload("DaemonSet", "agent, labels: {meshed: always}", "", serverContainer), "ds/agent", podPatch("containers: [{name: envoy, image: intruder}]")},
	{"a Secret gets another key", login, "secret/login", "{stringData: {spare: key}}"},
	{"a Service becomes a load balancer", door, "svc/door", "{spec: {type: LoadBalancer}}"},
	{"a Service gets another port", door, "svc/door", "{spec: {ports: [{name: debug, port: 6060}]}}"},
	{"an Ingress gets a rule", gate, "ingress/gate", "{spec: {rules: [{host: other.test}]}}"},
	{"a custom resource gets a field and another default", lamp, "gadget/lamp", "{spec: {engraving: mine, finish: gloss}}"},
}

// ifSemantic picks the outcome of an addition: semantic leaves it, and the hash strategies remove it.
func ifSemantic[V any](r *release, left, removed V) V {
	if r.strategy == "semantic" {
		return left
	}
	return removed
}

func addedScenarios() []scenario {
	all := []scenario{
		{name: "a field is added by server-side apply", objects: objects(budget), steps: steps(func(r *release) {
			r.As("pipeline").Apply(object("PodDisruptionBudget", "budget", "spec: {unhealthyPodEvictionPolicy: AlwaysAllow}"))
			r.want("pdb/budget", fields{"/spec/unhealthyPodEvictionPolicy": ifSemantic[any](r, "AlwaysAllow", nil)})
		})},
		{name: "a key is added under the operator's own manager name", objects: objects(tuning), steps: steps(func(r *release) {
			r.As("helm-operator").Patch("cm/tuning", "{data: {smuggled: in}}")
			r.want("cm/tuning", fields{"/data/smuggled": ifSemantic[any](r, "in", nil)})
		})},
		{name: "a rollout is paused", objects: objects(api), steps: steps(func(r *release) {
			r.As("kubectl-rollout").Patch("deploy/api", "{spec: {paused: true}}")
			r.want("deploy/api", fields{"/spec/paused": ifSemantic[any](r, true, nil)})
		})},
		{name: "an upgrade does not make an addition legitimate", objects: objects(tuning), revision: 2, steps: steps(func(r *release) {
			r.pause()
			r.Patch("cm/tuning", "{data: {smuggled: in}}")
			r.Patch(r.cr, "{metadata: {annotations: {skeg.dev/paused: null}}, spec: {region: west}}")
			r.want("cm/tuning", fields{"/data/region": "west", "/data/smuggled": ifSemantic[any](r, "in", nil)})
		})},
		{name: "a volume is added while the operator is down", objects: objects(agent),
			offline: func(r *release) {
				r.Edit("ds/agent", podPatch("volumes: [{name: host, hostPath: {path: /}}], containers: [{name: server, image: intruder}]"))
			},
			restarted: func(r *release) {
				r.want("ds/agent", fields{server + "/image": "app:v1", pod + "/volumes/#": ifSemantic(r, 2, 1)})
			}},
		{name: "an object without managedFields cannot be checked for additions", under: []string{"dry-run-hash"}, failing: true,
			objects: objects(tuning, leases),
			steps: steps(func(r *release) {
				r.Patch("cm/tuning", "{metadata: {managedFields: [{}]}}")
				r.wantDrifted("Unknown", "CheckFailed", "tuning")
				r.Delete("role/leases")
				r.want("role/leases", nil)
			})},
	}
	for _, e := range additions {
		all = append(all, scenario{name: e.name, objects: objects(e.object), steps: steps(func(r *release) {
			ref, before, after := e.make(r)
			r.want(ref, ifSemantic(r, after, before))
			r.wantDrifted("False", "InSync")
		})})
	}
	return all
}
