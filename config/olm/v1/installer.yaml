apiVersion: v1
kind: Namespace
metadata:
  name: skeg-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Older releases of OLM v1 install the bundle with this account's rights. It may create any role,
# so it is as powerful as a cluster admin. operator-controller v1.11 ignores it: there, remove all
# but the Namespace from this file, and serviceAccount from the ClusterExtension.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: skeg-installer
  namespace: skeg-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skeg-installer
rules:
  - apiGroups: [olm.operatorframework.io]
    resources: [clusterextensions/finalizers]
    resourceNames: [skeg]
    verbs: [update]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [create, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [websites.demo.skeg.dev]
    verbs: [get, update, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [get, list, watch, create, update, patch, delete, bind, escalate]
  - apiGroups: [""]
    resources: [serviceaccounts, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: skeg-installer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: skeg-installer
subjects:
  - kind: ServiceAccount
    name: skeg-installer
    namespace: skeg-system
