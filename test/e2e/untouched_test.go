package e2e

import (
	"github.com/skeg-operator/skeg/test/harness"
)

// untouchedScenarios leave the objects alone. Whatever the server made of them, none of it is drift.
func untouchedScenarios() []scenario {
	all := []scenario{
		{name: "everyday objects", objects: objects(api, queue, door, tuning, login, leases, budget, gate, viewer),
			dryRuns: map[string]int{"semantic": 0, "spec-hash": 0, "dry-run-hash": 9}},
		{name: "quantities that the server respells", objects: objects(
			object("ResourceQuota", "quota", "spec: {hard: {requests.storage: 10240Mi, pods: 1000, limits.ephemeral-storage: 0.25Ti}}"),
			object("LimitRange", "range", "spec: {limits: [{type: Container, max: {cpu: 4000m, memory: 2.5Gi}, min: {cpu: 0.01}}]}"),
			workload("DaemonSet", "agent", "", "containers: [{name: server, image: app}], volumes: [{name: tmp, emptyDir: {sizeLimit: 0.5Gi}}]"))},
		{name: "a Secret with data and stringData for the same key", objects: objects(
			object("Secret", "mixed", "data: {a: b2xk, b: a2VwdA==}", `stringData: {a: new, blank: "", lines: "one\ntwo\n"}`))},
		{name: "nulls, empty values and zeros", objects: objects(
			object("CronJob", "report, labels: {}, finalizers: []", `spec: {schedule: "0 4 29 2 *", concurrencyPolicy: "", timeZone: null,
				successfulJobsHistoryLimit: 0, jobTemplate: {metadata: {creationTimestamp: null}, spec: {backoffLimit: 0, template: {spec: {
				restartPolicy: Never, dnsPolicy: "", hostIPC: false, affinity: {}, securityContext: {}, imagePullSecrets: [], initContainers: null,
				containers: [{name: server, image: app, workingDir: "", stdin: false, resources: {}, ports: [], envFrom: [], command: null}]}}}}}`,
				"status: {active: []}"))},
		{name: "claim templates", objects: objects(workload("StatefulSet", "queue", `replicas: 0, volumeClaimTemplates: [
			{metadata: {name: journal, labels: {speed: fast}}, spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 0.5Gi}}}},
			{metadata: {name: spool}, spec: {accessModes: [ReadWriteMany], storageClassName: "", resources: {requests: {storage: 3Gi}}}}],`, serverContainer))},
		{name: "a container port for two protocols", objects: objects(workload("DaemonSet", "agent", "",
			"containers: [{name: server, image: app, ports: [{containerPort: 514}, {containerPort: 514, protocol: UDP}, {containerPort: 514, protocol: SCTP}]}]"))},
		{name: "list keys that repeat", objects: objects(workload("DaemonSet", "agent", "", `
			hostAliases: [{ip: 127.0.0.9, hostnames: [one]}, {ip: 127.0.0.9, hostnames: [two]}], imagePullSecrets: [{name: pull}, {name: pull}],
			containers: [{name: server, image: app, env: [{name: PATH, value: /bin}, {name: PATH, value: "$(PATH):/opt"}]}]`))},
		{name: "allocated ports and addresses", objects: objects(
			object("Service", "outside", "spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {run: api}, ports: [{port: 443, nodePort: 0}]}"),
			object("Service", "headless", "spec: {clusterIP: None, ipFamilyPolicy: PreferDualStack, selector: {run: api}}"))},
		{name: "defaults inside atomic lists", objects: objects(
			object("ClusterRoleBinding", scoped, "roleRef: {kind: ClusterRole, name: view}", "subjects: [{kind: Group, name: readers}]"),
			object("NetworkPolicy", "out", "spec: {podSelector: {}, egress: [{to: [{namespaceSelector: {}}], ports: [{port: 53}]}]}"),
			workload("DaemonSet", "agent", "", `containers: [{name: server, image: app}], volumes: [{name: facts, projected: {sources: [
				{downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}, {serviceAccountToken: {path: token}}]}}]`))},
		{name: "a Job and a Pod that the server completes",
			given: awaitServiceAccount,
			objects: objects(
				object("Job", "batches", oneShot("completionMode: Indexed, completions: 3, suspend: true,")),
				object("Pod", "single", "spec: {tolerations: [{key: spot, operator: Exists}], containers: [{name: server, image: app}]}"))},
		{name: "an autoscaler with half of its behaviour stated", objects: objects(
			object("HorizontalPodAutoscaler", "scaler", `spec: {maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none},
				behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}`))},
		{name: "a custom resource that is defaulted and pruned", objects: objects(
			object("Gadget", "lamp", "spec: {watts: 9007199254740993, efficiency: 2.0, misspelt: 1, bulbs: [{socket: e14, stray: {a: b}}]}"))},
		{name: "objects with no content", objects: objects(
			object("ClusterRole", scoped, "rules: []"), object("ConfigMap", "void", "data: {}", "binaryData: null"),
			object("NetworkPolicy", "shut", "spec: {podSelector: {matchLabels: {}}, ingress: []}"), "# Only a comment.")},
		{name: "a deprecated field that the server mirrors", objects: objects(
			workload("DaemonSet", "agent", "", "serviceAccount: default, containers: [{name: server, image: app}]"))},
		{name: "cluster-scoped and rarer kinds", objects: objects(
			object("Namespace", scoped+"-annex, labels: {team: blue}"),
			object("StorageClass", scoped+", namespace: ignored", "provisioner: disks.test"),
			object("PersistentVolume", scoped, "spec: {storageClassName: spare, accessModes: [ReadWriteOnce], capacity: {storage: 1024Mi}, hostPath: {path: /nowhere}}"),
			object("ReplicationController", "legacy", "spec: {replicas: 0, template: {metadata: {labels: {run: legacy}}, spec: {containers: [{name: server, image: app}]}}}"),
			object("Endpoints", "manual", "subsets: [{addresses: [{ip: 192.0.2.9}, {ip: 192.0.2.1}], ports: [{port: 80}]}]"),
			object("Secret", "wrapped", `data: {key: "bG9uZyBl\nbm91Z2g=\n"}`),
			"apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {name: old}\nspec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}")},
		{name: "metadata that Helm or the server overrules", objects: objects(
			note(`page, labels: {app.kubernetes.io/managed-by: hand, unset: null}, annotations: {unset: null, meta.helm.sh/release-name: other}, generation: 7`))},
		{name: "a large whole number in the spec", values: "large: 12345678, half: 0.5",
			objects: objects(object("ConfigMap", "numbers", `data: {text: "{{ .Values.large }} {{ .Values.half }}"}`)),
			steps:   steps(func(r *release) { r.want("cm/numbers", fields{"/data/text": "12345678 0.5"}) })},
		{name: "a workload that a service mesh rewrites",
			objects: objects(workload("DaemonSet", "agent, labels: {meshed: always}", "", serverContainer)),
			steps: steps(func(r *release) {
				r.want("ds/agent", fields{pod + "/containers/0/name": "envoy", server + "/image": "app:v1-pinned", "/metadata/generation": 1})
			})},
		{name: "a workload that a webhook stamps on each write",
			objects: objects(workload("Deployment", "api, labels: {stamped: always}", "", serverContainer)),
			steps: steps(func(r *release) {
				r.keep("deploy/api", stampPath)
				r.want("deploy/api", fields{rollouts: "1"})
			})},
		{name: "random values, the clock and a generated authority", objects: objects(token,
			object("ConfigMap", "build", `data: {id: "{{ uuidv4 }}", at: "{{ now.UnixNano }}", pick: "{{ randInt 0 1000000 }}"}`),
			authority),
			steps: steps(func(r *release) { r.keep("secret/authority", "/data") })},
		{name: "a chart that cannot render an upgrade", objects: objects(tuning,
			`{{ if not .Release.IsInstall }}{{ required "state the old password" .Values.oldPassword }}{{ end }}`)},
	}
	for i := range all {
		all[i].noDrift = true
		if all[i].dryRuns == nil && all[i].name != "a workload that a webhook stamps on each write" {
			all[i].dryRuns = map[string]int{"spec-hash": 0}
		}
	}
	return append(all, scenario{
		name: "a new default in a CRD", noDrift: true,
		given:   func(r *release) { cluster.DefineKind(r.t, gizmo(r, "")) },
		objects: objects("apiVersion: " + harness.Group + "/v1\nkind: Gizmo" + scoped + "x\nmetadata: {name: toy}\nspec: {wheels: 4}"),
		steps: steps(func(r *release) {
			toy := gizmo(r, "").Name + "/toy"
			cluster.DefineKind(r.t, gizmo(r, "paint: {type: string, default: green}"))
			r.Expect(toy, fields{"/spec/paint": "green"})
			r.annotate("skeg.dev/reconcile-now: after-the-default")
			r.want(toy, fields{"/metadata/generation": 1, "/spec": harness.YAML("{wheels: 4, paint: green}")})
		}),
		// An informer sees the default only when it lists again, so a record may be renewed after the restart.
		offline: func(r *release) { r.keep(gizmo(r, "").Name+"/toy", "/metadata/generation", "/spec") },
	})
}

var authority = `{{ $ca := genCA "test" 1 }}` + object("Secret", "authority", `data: {ca.crt: "{{ b64enc $ca.Cert }}", ca.key: "{{ b64enc $ca.Key }}"}`)

// gizmo is a kind for one release alone.
func gizmo(r *release, moreProperties string) harness.Kind {
	return harness.Kind{Name: "Gizmo" + r.Name + "x",
		Schema: "{type: object, properties: {spec: {type: object, properties: {wheels: {type: integer}, " + moreProperties + "}}}}"}
}
