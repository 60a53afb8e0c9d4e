{{- $name := .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}}
stringData: {password: {{ randAlphaNum 16 | quote }}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ $name }}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
data: {version: {{ quote .Chart.Version }}, owner: {{ quote .Values.owner }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}-backup, annotations: {helm.sh/hook: pre-upgrade}}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ $name }}-migrate, annotations: {helm.sh/hook: post-upgrade}}
spec: {restartPolicy: Never, containers: [{name: migrate, image: migrate}]}
