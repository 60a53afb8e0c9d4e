{{- range $part, $port := .Values.services }}
{{- $metadata := include "newsroom.metadata" (list $ $part) }}
{{- $identity := include "newsroom.identity" (list $ $part) }}
---
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  replicas: 1
  selector: {matchLabels: {{ $identity }}}
  template:
    metadata: {labels: {{ $identity }}}
    spec:
      serviceAccountName: {{ $.Release.Name }}-staff
      securityContext: {runAsUser: 2000, fsGroup: 2000}
      containers:
        - name: server
          image: newsroom/{{ $part }}:{{ $.Chart.AppVersion }}
          args: [serve, "--listen=:{{ $port }}", --settings=/etc/newsroom]
          envFrom:
            - secretRef: {name: {{ $.Release.Name }}-staff}
          ports:
            - {name: rpc, containerPort: {{ $port }}}
          startupProbe:
            tcpSocket: {port: rpc}
          readinessProbe:
            httpGet: {port: rpc, path: /status}
          resources: {{ toJson $.Values.resources }}
          volumeMounts:
            - {name: settings, mountPath: /etc/newsroom, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: {{ $.Release.Name }}-{{ $part }}}
---
apiVersion: v1
kind: Service
{{ $metadata }}
spec:
  ports:
    - {name: rpc, port: {{ $port }}}
  selector: {{ $identity }}
---
apiVersion: v1
kind: ConfigMap
{{ $metadata }}
data:
  edition: {{ quote $.Values.edition }}
  peers.json: {{ toJson $.Values.services | quote }}
{{- end }}
