# What the operator needs in the namespaces that it watches. The rest is in cluster_role.yaml.
# In both, `skeg-sdk edit --rbac` rewrites what is between a skeg-sdk:begin and its skeg-sdk:end.
# Rules that you add elsewhere are kept.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
# skeg-sdk:begin skeg
# Helm's release records, the key of Skeg's hashes, and the recipes that it keeps.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create, delete, get, list, patch, update, watch]
# Events on the custom resources.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
# Optional: tell which workloads are autoscaled, and why one is unhealthy.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch]
# skeg-sdk:end skeg
# skeg-sdk:begin postgreses.db.example.com
# The custom resource.
- apiGroups: [db.example.com]
  resources: [postgreses]
  verbs: [get, list, patch, watch]
- apiGroups: [db.example.com]
  resources: [postgreses/finalizers]
  verbs: [update]
- apiGroups: [db.example.com]
  resources: [postgreses/status]
  verbs: [patch]
# The chart's objects.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get, list, patch, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [delete, list, watch]
- apiGroups: [""]
  resources: [secrets, services]
  verbs: [create, delete, get, list, patch, update, watch]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [create, delete, get, list, patch, update, watch]
# Its hooks and crds/.
- apiGroups: [""]
  resources: [pods]
  verbs: [create, get]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create, delete, get, list, watch]
# skeg-sdk:end postgreses.db.example.com
