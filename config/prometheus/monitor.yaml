# Prometheus's service account needs the ClusterRole skeg-metrics-reader.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: skeg
  labels:
    app.kubernetes.io/name: skeg
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: skeg
      control-plane: controller-manager
  # The job is "skeg", which the alert rules select.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # The operator signs its own certificate at each start.
        insecureSkipVerify: true
