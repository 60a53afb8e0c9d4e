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
  - apiGroups: [demo.skeg.dev]
    resources: [websites]
    verbs: [get, list]
  # The kinds that the chart renders.
  - apiGroups: [""]
    resources: [serviceaccounts, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list]
---
# For someone who may run `skeg history`. It shows no Secret's value. Bind it in the operator's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: history-reader-role
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
