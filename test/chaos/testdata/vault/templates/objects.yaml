{{- $name := .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}}
stringData: {password: {{ randAlphaNum 20 | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
data: {version: {{ quote .Chart.Version }}, entry: {{ quote .Values.entry }}, crashes: {{ quote .Values.crashes }}, lock: intact}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}, labels: {admitted: "true"}}
spec:
  serviceName: {{ $name }}
  selector: {matchLabels: {vault: {{ $name }}}}
  template:
    metadata: {labels: {vault: {{ $name }}}}
    spec:
      containers: [{name: server, image: vault}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: growing, accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ int .Values.size }}Gi}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-migrate
  labels: {migrates: {{ $name }}}
  annotations:
    helm.sh/hook: post-install,{{ eq (mod .Values.entry 2) 0 | ternary "pre" "post" }}-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  containers: [{name: migrate, image: vault}]
