{{/* A release name has at most 53 characters, so this fits a Service's name. */}}
{{- define "website.name" -}}
{{ printf "%s-web" .Release.Name | quote }}
{{- end }}

{{- define "website.pagesName" -}}
{{ printf "%s-pages" .Release.Name | quote }}
{{- end }}

{{- define "website.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Kept out of the pod template, where a new chart version would restart the pods. */}}
{{- define "website.labels" -}}
{{ include "website.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
