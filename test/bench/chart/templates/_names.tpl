{{/* Both take a list: the root context, and the name of a part. */}}
{{- define "newsroom.identity" -}}
{app.kubernetes.io/instance: {{ (first .).Release.Name }}, app.kubernetes.io/component: {{ last . }}}
{{- end }}

{{- define "newsroom.metadata" -}}
metadata:
  name: {{ (first .).Release.Name }}-{{ last . }}
  {{- /* Without this line the stock operator does not notice edits until its timer fires. */}}
  namespace: {{ (first .).Release.Namespace }}
  labels: {{ include "newsroom.identity" . }}
  annotations: {newsroom.example/version: {{ quote (first .).Chart.AppVersion }}}
{{- end }}
