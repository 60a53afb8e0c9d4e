apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "website.pagesName" . }}
  labels:
    {{- include "website.labels" . | nindent 4 }}
data:
  {{- range $file, $text := .Values.pages }}
  {{ quote $file }}: {{ quote $text }}
  {{- end }}
