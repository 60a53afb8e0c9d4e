apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "wiki.name" . }}
data:
  title: {{ quote .Values.title }}
  language: {{ quote .Values.language }}
