apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "website.name" . }}
  labels:
    {{- include "website.labels" . | nindent 4 }}
automountServiceAccountToken: false
