# For someone who may run `skeg history`. It shows no Secret's value. Bind it in the operator's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: history-reader-role
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list]
