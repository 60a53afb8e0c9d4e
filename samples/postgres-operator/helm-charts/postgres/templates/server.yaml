{{- $name := quote .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }} }
stringData:
  password: {{ randAlphaNum 24 | quote }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }} }
spec:
  selector: {postgres: {{ $name }} }
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }} }
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {postgres: {{ $name }} }
  template:
    metadata:
      labels: {postgres: {{ $name }} }
    spec:
      securityContext: {runAsUser: 999, fsGroup: 999}
      containers:
      - name: postgres
        image: {{ quote .Values.image }}
        args: [-c, "max_connections={{ int .Values.maxConnections }}"]
        env:
        - {name: PGDATA, value: /data/postgres}
        - {name: POSTGRES_DB, value: {{ quote .Values.database }} }
        - name: POSTGRES_PASSWORD
          valueFrom: {secretKeyRef: {name: {{ $name }}, key: password}}
        resources:
          requests: {memory: {{ quote .Values.memory }} }
        readinessProbe:
          exec: {command: [pg_isready, --host=127.0.0.1, --username=postgres]}
          periodSeconds: 2
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: {{ quote .Values.storage }} }
