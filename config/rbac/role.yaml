# What the operator needs in each namespace that it watches.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  - apiGroups: [demo.skeg.dev]
    resources: [websites]
    verbs: [get, list, watch, patch]
  - apiGroups: [demo.skeg.dev]
    resources: [websites/status]
    verbs: [patch]
  # To set owner references where the OwnerReferencesPermissionEnforcement admission plugin runs.
  - apiGroups: [demo.skeg.dev]
    resources: [websites/finalizers]
    verbs: [update]
  # Helm's release records, and the hash key and the kept recipes in the operator's own namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To leave replicas to an autoscaler.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  # To say why a Deployment is unhealthy.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]

  # The kinds that the chart renders.
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
