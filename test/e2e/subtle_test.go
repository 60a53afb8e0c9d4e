package e2e

import "fmt"

// An editGroup is several edits of one sort, each to an object of its own in a single release.
type editGroup struct {
	name  string
	edits []edit
}

// daemonEdit is an edit to a DaemonSet, given the keys of its pod and of its container.
func daemonEdit(name, podKeys, serverKeys, patch string) edit {
	return edit{ref: "ds/" + name, patch: patch,
		object: workload("DaemonSet", name, "", fmt.Sprintf("containers: [{name: server, image: app, %s}], %s", serverKeys, podKeys))}
}

func objectEdit(kind, name, keys, patch string) edit {
	return edit{object: object(kind, name, keys), ref: kind + "/" + name, patch: patch}
}

// changeGroups alter what the chart declares, in ways that a comparison could take for no change.
var changeGroups = []editGroup{
	{"a declared zero, false or empty text gets a value", []edit{
		daemonEdit("host", "hostPID: false", "", podPatch("hostPID: true")),
		daemonEdit("policy", "", `imagePullPolicy: ""`, serverPatch("imagePullPolicy: Never")),
		daemonEdit("delay", "", "readinessProbe: {initialDelaySeconds: 0, tcpSocket: {port: 1}}", serverPatch("readinessProbe: {initialDelaySeconds: 300}")),
		daemonEdit("user", "securityContext: {runAsUser: 0}", "", podPatch("securityContext: {runAsUser: 7}")),
		objectEdit("ConfigMap", "blank", `data: {text: ""}`, "{data: {text: filled}}"),
	}},
	{"a declared zero, false or empty text is removed", []edit{
		daemonEdit("grace", "terminationGracePeriodSeconds: 0", "", podPatch("terminationGracePeriodSeconds: null")),
		daemonEdit("links", "enableServiceLinks: false", "", podPatch("enableServiceLinks: null")),
		objectEdit("ConfigMap", "blank", `data: {text: "", other: x}`, "{data: {text: null}}"),
		objectEdit("Secret", "blank", `stringData: {text: ""}`, "{data: null}"),
		objectEdit("Gadget", "dark", "spec: {watts: 0, bulbs: [{dimmable: false}]}", "[{op: remove, path: /spec/watts}]"),
		objectEdit("Gadget", "fixed", "spec: {bulbs: [{dimmable: false}]}", "[{op: remove, path: /spec/bulbs/0/dimmable}]"),
		{object: object("ServiceAccount", `marked, labels: {marker: ""}`), ref: "sa/marked", patch: "{metadata: {labels: {marker: null}}}"},
	}},
	{"a declared empty list or selector is filled", []edit{
		daemonEdit("args", "", "args: []", serverPatch("args: [--unsafe]")),
		daemonEdit("tolerant", "tolerations: []", "", podPatch("tolerations: [{operator: Exists}]")),
		objectEdit("Role", "powerless", "rules: []", `{rules: [{apiGroups: [""], resources: [secrets], verbs: [list]}]}`),
		objectEdit("RoleBinding", "nobody", "roleRef: {kind: Role, name: powerless}\nsubjects: []", "{subjects: [{kind: User, name: stranger}]}"),
		objectEdit("NetworkPolicy", "all", "spec: {podSelector: {}}", "{spec: {podSelector: {matchLabels: {only: some}}}}"),
		objectEdit("Gadget", "bare", "spec: {bulbs: []}", "{spec: {bulbs: [{socket: e27}]}}"),
	}},
	{"an item of an atomic list gets another field", []edit{
		objectEdit("Role", "narrowed", `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`, "[{op: add, path: /rules/0/resourceNames, value: [one]}]"),
		objectEdit("NetworkPolicy", "range", "spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}", "[{op: add, path: /spec/ingress/0/ports/0/endPort, value: 9000}]"),
		objectEdit("NetworkPolicy", "udp", "spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}", "[{op: add, path: /spec/ingress/0/ports/0/protocol, value: UDP}]"),
	}},
	{"text that looks like a quantity or a number is respelt", []edit{
		objectEdit("ConfigMap", "sizes", "data: {memory: 1Gi}", "{data: {memory: 1024Mi}}"),
		daemonEdit("variable", "", "env: [{name: CPU, value: 1000m}]", serverPatch(`env: [{name: CPU, value: "1"}]`)),
		daemonEdit("limit", "", "resources: {limits: {memory: 1G}}", serverPatch("resources: {limits: {memory: 1Gi}}")),
		objectEdit("Gadget", "precise", "spec: {watts: 9007199254740993}", "{spec: {watts: 9007199254740992}}"),
	}},
	{"a repair keeps what the server allocated or injected", []edit{
		objectEdit("Service", "outside", "spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 443, targetPort: 8443}]}",
			"[{op: replace, path: /spec/ports/0/targetPort, value: 22}]"),
		objectEdit("Service", "inside", "spec: {type: ClusterIP, ports: [{port: 80}]}", "{spec: {type: NodePort}}"),
		objectEdit("Job", "chore", oneShot("suspend: true, parallelism: 1,"), "{spec: {parallelism: 9}}"),
		objectEdit("Pod", "single", "spec: {containers: [{name: server, image: app}]}", "{spec: {containers: [{name: server, image: intruder}]}}"),
		{object: workload("DaemonSet", "born, labels: {meshed: at-birth}", "", "containers: [{name: worker, image: app}]"),
			ref: "ds/born", patch: podPatch("containers: [{name: worker, image: intruder}]")},
	}},
	{"one of two like items is changed or removed", []edit{
		daemonEdit("twice", "", "env: [{name: A, value: first}, {name: A, value: last}]", "[{op: replace, path: "+containerZero+"/env/0/value, value: other}]"),
		daemonEdit("once", "", "env: [{name: A, value: first}, {name: A, value: last}]", "[{op: remove, path: "+containerZero+"/env/1}]"),
		daemonEdit("shadowed", "", "env: [{name: A, value: first}]", "[{op: add, path: "+containerZero+"/env/-, value: {name: A, value: last}}]"),
		objectEdit("Service", "logs", "spec: {ports: [{name: stream, port: 514}, {name: packets, port: 514, protocol: UDP}]}", "[{op: remove, path: /spec/ports/1}]"),
	}},
}
