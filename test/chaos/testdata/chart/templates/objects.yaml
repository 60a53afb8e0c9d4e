{{- $name := .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}, labels: {precious: "true"}}
data:
  key: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "key" (randAlphaNum 20 | b64enc) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ $name }}, labels: {precious: "true"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, labels: {precious: "true", admitted: "true"}}
spec:
  replicas: 0
  minReadySeconds: {{ .Values.entry }}
  selector: {matchLabels: {ledger: {{ $name }}}}
  template:
    metadata: {labels: {ledger: {{ $name }}}}
    spec:
      containers: [{name: clerk, image: "clerk:1"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}, labels: {admitted: "true"}}
data: {entry: "{{ .Values.entry }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules: [{nonResourceURLs: [/version], verbs: [get]}]
---
apiVersion: test.skeg.dev/v1
kind: Receipt
metadata: {name: {{ $name }}}
spec: {entry: {{ .Values.entry }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-hook
  annotations: {helm.sh/hook: "pre-install,post-upgrade", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
