apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: skeg-website-viewer-role
rules:
- apiGroups:
  - demo.skeg.dev
  resources:
  - websites
  verbs:
  - get
  - list
  - watch
