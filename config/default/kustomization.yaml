apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: skeg-system
namePrefix: skeg-
resources:
  - ../crd
  - ../rbac
  - ../manager
  - metrics_service.yaml
  # Where the Prometheus Operator runs, add:
  # - ../prometheus
