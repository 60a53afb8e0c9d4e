{{- $vault := lookup "v1" "Secret" .Release.Namespace "vault" }}
apiVersion: v1
kind: Secret
metadata:
  name: vault
data:
  password: {{ dig "data" "password" (randAlpha 12 | b64enc) $vault }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gateway
data:
  upstream: {{ lookup "v1" "Service" .Release.Namespace "upstream" | dig "spec" "externalName" "none" }}
  generation: {{ .Values.generation }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 0
  selector:
    matchLabels: {run: api}
  template:
    metadata:
      labels: {run: api}
    spec:
      containers:
        - name: server
          image: app:1
          args: ["--region={{ .Values.region }}"]
