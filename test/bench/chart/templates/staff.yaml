{{- $metadata := include "newsroom.metadata" (list . "staff") }}
apiVersion: v1
kind: Secret
{{ $metadata }}
data:
  SIGNING_KEY: {{ b64enc .Values.signingKey }}
---
apiVersion: v1
kind: ServiceAccount
{{ $metadata }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ $metadata }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ $metadata }}
subjects:
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }}-staff}
roleRef: {kind: Role, apiGroup: rbac.authorization.k8s.io, name: {{ .Release.Name }}-staff}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ $metadata }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ $metadata }}
spec:
  minAvailable: 2
  selector:
    matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}
