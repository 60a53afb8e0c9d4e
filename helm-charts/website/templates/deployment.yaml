apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "website.name" . }}
  labels:
    {{- include "website.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  selector:
    matchLabels:
      {{- include "website.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "website.selector" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "website.name" . }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: web
          image: {{ .Values.image | quote }}
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            tcpSocket:
              port: http
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: pages
              mountPath: /usr/share/nginx/html
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: pages
          configMap:
            name: {{ include "website.pagesName" . }}
        - name: tmp
          emptyDir: {}
