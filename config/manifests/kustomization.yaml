# The input of `make bundle`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/skeg.clusterserviceversion.yaml
  - ../default
  - ../samples
patches:
  # A RoleBinding puts the rules in the CSV's `permissions`, which OLM grants only in the
  # OperatorGroup's namespaces. As `clusterPermissions` they would open every Secret in the cluster.
  - target: {kind: ClusterRoleBinding, name: skeg-manager-rolebinding}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: add, path: /metadata/namespace, value: skeg-system}
  # The bundle validator takes any rule on autoscalers for a use of their removed beta API. The
  # sample can do without: spec-hash leaves replicas alone, whoever sets them.
  - target: {kind: ClusterRole, name: skeg-manager-role}
    patch: |
      - {op: test, path: /rules/5/resources, value: [horizontalpodautoscalers]}
      - {op: remove, path: /rules/5}
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: WATCH_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.annotations['olm.targetNamespaces']
replacements:
  - source: {kind: Deployment, fieldPath: "spec.template.spec.containers.[name=manager].image"}
    targets:
      - select: {kind: ClusterServiceVersion}
        fieldPaths: [metadata.annotations.containerImage]
