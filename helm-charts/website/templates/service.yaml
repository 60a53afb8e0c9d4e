apiVersion: v1
kind: Service
metadata:
  name: {{ include "website.name" . }}
  labels:
    {{- include "website.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type | quote }}
  selector:
    {{- include "website.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.service.port }}
      targetPort: http
