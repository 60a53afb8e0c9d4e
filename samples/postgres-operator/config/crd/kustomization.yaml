apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/db.example.com_postgreses.yaml
