apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- db_v1alpha1_postgres.yaml
