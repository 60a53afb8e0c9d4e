# For someone who may run `skeg history`, `diff`, `explain` and `plan`, and change nothing.
# It reads Secrets, since Helm's records and the operator's charts are Secrets.
# Bind it for the whole cluster, or in the operator's namespace and in those of the resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reader-role
rules:
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list]
# skeg-sdk:begin postgreses.db.example.com
# The custom resource, and what its chart renders and looks up.
- apiGroups: [""]
  resources: [persistentvolumeclaims, pods, secrets, services]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list]
- apiGroups: [db.example.com]
  resources: [postgreses]
  verbs: [get, list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [get, list]
# skeg-sdk:end postgreses.db.example.com
