apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  name: skeg-website-editor-role
rules:
- apiGroups:
  - demo.skeg.dev
  resources:
  - websites
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
