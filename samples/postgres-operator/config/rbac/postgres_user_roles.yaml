# Roles for the people who use Postgres resources; the operator does not need them.
# Their labels give them to whoever has admin, edit or view in a namespace.
# An editor sets the chart's values, which the operator then installs with its own permissions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postgres-editor-role
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [db.example.com]
  resources: [postgreses]
  verbs: [create, delete, get, list, patch, update, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postgres-viewer-role
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [db.example.com]
  resources: [postgreses]
  verbs: [get, list, watch]
