# Grafana's sidecar loads the dashboards of ConfigMaps with this label. Without it, import skeg.json by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: skeg-dashboard
    files: [skeg.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
