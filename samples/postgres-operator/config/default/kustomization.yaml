apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: postgres-operator-system
namePrefix: postgres-operator-
resources:
- ../crd
- ../rbac
- ../manager
