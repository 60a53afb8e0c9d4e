# What `make bundle` turns into an OLM bundle.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/postgres-operator.clusterserviceversion.yaml
- ../default
- ../samples
- ../scorecard
patches:
# With a RoleBinding, role.yaml goes into the CSV's `permissions`, which OLM grants only in the
# namespaces that the operator watches.
- target: {kind: ClusterRoleBinding, name: postgres-operator-manager-rolebinding}
  options: {allowKindChange: true}
  patch: |
    - {op: replace, path: /kind, value: RoleBinding}
    - {op: add, path: /metadata/namespace, value: postgres-operator-system}
