apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/demo.skeg.dev_websites.yaml
