# What the operator needs in the whole cluster, whichever namespaces it watches. The rest is in role.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-cluster-role
rules:
# skeg-sdk:begin skeg
# Optional: notice new APIs without polling.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [list, watch]
# skeg-sdk:end skeg
# skeg-sdk:begin postgreses.db.example.com
# Storage classes: whether a claim can grow, or waits for its first consumer.
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [get, list, watch]
# skeg-sdk:end postgreses.db.example.com
