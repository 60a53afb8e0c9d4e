{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "website.name" . }}
  labels:
    {{- include "website.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "website.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: http
{{- end }}
