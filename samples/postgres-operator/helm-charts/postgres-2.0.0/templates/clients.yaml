{{- define "psql" }}
restartPolicy: Never
securityContext: {runAsUser: 999}
containers:
- name: psql
  image: {{ quote .Values.image }}
  command: [sh, -c, 'until pg_isready; do sleep 1; done; psql --command="$SQL"']
  env:
  - {name: PGHOST, value: {{ quote .Release.Name }} }
  - {name: PGUSER, value: postgres}
  - {name: PGDATABASE, value: {{ quote .Values.database }} }
  - name: PGPASSWORD
    valueFrom: {secretKeyRef: {name: {{ quote .Release.Name }}, key: password}}
  - {name: SQL, value: {{ quote .SQL }} }
{{- end }}
{{- $log := printf "CREATE TABLE IF NOT EXISTS migrations (version text); INSERT INTO migrations VALUES ('%s');" .Chart.Version }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations: {helm.sh/hook: "post-install,post-upgrade"}
spec:
  backoffLimit: 2
  template:
    spec: {{- include "psql" (set . "SQL" (print (.Files.Get "migrate.sql") $log)) | nindent 6 }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  annotations: {helm.sh/hook: test}
spec: {{- include "psql" (set . "SQL" "SELECT count(*) FROM notes") | nindent 2 }}
