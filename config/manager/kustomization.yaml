apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- manager.yaml
images:
- name: controller
  newName: skeg-operator/skeg-sample
  newTag: v0.3.0
