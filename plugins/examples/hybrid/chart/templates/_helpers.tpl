{{- define "wiki.name" -}}
{{ .Release.Name }}-settings
{{- end }}
