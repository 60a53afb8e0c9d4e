apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  name: skeg-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
