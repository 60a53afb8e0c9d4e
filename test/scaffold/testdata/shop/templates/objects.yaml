apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  theme: {{ .Values.theme }}
  namespace: {{ dig "status" "phase" "unknown" (lookup "v1" "Namespace" "" .Release.Namespace) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
      - {name: web, image: "shop:1"}
---
apiVersion: stock.example.com/v1
kind: Shelf
metadata:
  name: {{ .Release.Name }}
---
apiVersion: v1
kind: LimitRange
metadata:
  name: {{ .Release.Name }}
  annotations: {helm.sh/hook: pre-install}
spec:
  limits: []
{{- if .Values.ingress }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
spec:
  rules: [{host: shop.example.com}]
{{- end }}
{{- if .Values.budget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
spec:
  maxUnavailable: 1
{{- end }}
